"""The routes behind the review page."""

from threading import Lock
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, FastAPI, Header, HTTPException, Path, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from groundnli.claims.tagging import tagged
from groundnli.core.errors import PhotoError
from groundnli.core.limits import MAX_TEXT_CHARACTERS
from groundnli.curation.cleaning.exporting import export_review, exports_of, free_names
from groundnli.curation.reviewing.browsing import MOST_ROWS, Browser, Count, View
from groundnli.curation.reviewing.review import Action, Decision, Review
from groundnli.formats.photos import as_jpeg
from groundnli.runtime.files import text_hash
from groundnli.web.site import Access, new_site, refuse

Number = Annotated[int, Path(ge=1, le=MOST_ROWS)]
CutOff = Annotated[float, Field(ge=0, le=1)]


class FromTab(BaseModel):
    tab: str = Field("", max_length=100, pattern=r"^[\w-]*$")
    sample: Count | None = None


class Deciding(FromTab):
    action: Action | None
    text: str | None = Field(None, max_length=MAX_TEXT_CHARACTERS)
    seen: Decision | None = None


class Exporting(BaseModel):
    cut_off: CutOff = 0
    repair: bool = False


def review_app(review: Review, access: Access, sample: int | None = None) -> FastAPI:
    """A photo goes by its row, and no file but an export can be asked for by name."""
    app, browser = new_site("review.html", access, 100 * MAX_TEXT_CHARACTERS), Browser(review)
    exporting = Lock()
    identity = text_hash(ascii([review.results.resolve(), review.facts["results"]]))

    def is_for_this_review(x_review: Annotated[str, Header()] = identity) -> None:
        if x_review != identity:
            raise HTTPException(
                412, "This tab shows other results than are now served here. Reload the page."
            )

    app.router.dependencies.append(Depends(is_for_this_review))
    # Both take a moment the first time, which should not fall between two decisions.
    review.sample(sample or 0)
    tagged("A repair needs the tagger.")

    @app.get("/about")
    def about() -> dict[str, Any]:
        return {"id": identity, "name": review.results.name, "columns": browser.columns}

    @app.get("/rows")
    def rows(view: Annotated[View, Query()]) -> dict[str, Any]:
        view.sample = sample if view.sample is None else view.sample
        return browser.page(view)

    @app.put("/rows/{number}")
    def decide(number: Number, asked: Deciding) -> dict[str, Any]:
        saved = review.decide(number, asked.action, asked.text, tab=asked.tab, seen=asked.seen)
        return browser.progress(asked.tab, asked.sample) | {"saved": saved._asdict()}

    @app.delete("/steps/{number}", status_code=204)
    def undo(number: Number) -> None:
        review.undo(number)

    @app.get("/rows/{number}/photo")
    def photo(number: Number, large: bool = False) -> Response:
        try:
            content = as_jpeg(review.photos.shown(review.row(number)), 2400 if large else 900)
        except PhotoError as error:
            return refuse(404, str(error))
        return Response(content, media_type="image/jpeg")

    @app.get("/scores")
    def scores(cut_off: CutOff = 0, repair: bool = False) -> dict[str, Any]:
        return browser.scores(cut_off, repair=repair)

    @app.get("/guarantee")
    def guarantee(max_wrong: CutOff) -> dict[str, Any]:
        return browser.guarantee(max_wrong)

    @app.post("/exports")
    def export(asked: Exporting) -> dict[str, Any]:
        with exporting:
            written = free_names(review.results)
            try:
                summary, warning = export_review(review, *written, **asked.model_dump())
            except OSError as error:
                raise HTTPException(507, f"The export failed: {error.strerror}.") from None
        files = {file.name: f"exports/{quote(file.name)}" for file in written if file.is_file()}
        return {"summary": summary, "warning": warning, "files": files}

    @app.get("/exports/{name}")
    def download(name: str) -> Response:
        if not (file := exports_of(review.results).get(name)):
            return refuse(404, "There is no such export.")
        return FileResponse(file, filename=file.name)

    return app
