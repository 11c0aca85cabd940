"""The routes behind the review page."""

from typing import Annotated, Any, Literal

from fastapi import FastAPI, Path, Query, Response
from pydantic import BaseModel, Field

from groundnli.core.labels import Label
from groundnli.core.limits import MAX_TEXT_CHARACTERS
from groundnli.curation.reviewing import Action, Review
from groundnli.web.site import Access, new_site, photo_response

_MAX_ROWS = 10**12
Number = Annotated[int, Path(ge=1, le=_MAX_ROWS)]


class Decision(BaseModel):
    action: Action | None
    text: str | None = Field(None, max_length=MAX_TEXT_CHARACTERS)


def review_app(review: Review, access: Access) -> FastAPI:
    app = new_site("review.html", access, 100 * MAX_TEXT_CHARACTERS)

    @app.get("/rows")
    def rows(
        label: Label | Literal["error"] | None = None,
        start: Annotated[int | None, Query(ge=0, le=_MAX_ROWS)] = None,
    ) -> dict[str, Any]:
        return review.page(label, start) | {"progress": review.progress()}

    @app.put("/rows/{number}")
    def decide(number: Number, decision: Decision) -> dict[str, Any]:
        review.decide(number, decision.action, decision.text)
        return review.progress()

    @app.get("/rows/{number}/photo")
    def photo(number: Number) -> Response:
        """By row, so that no request can name a file."""
        return photo_response(review.photo(number))

    return app
