"""The organiser's side of a study: progress, the items and the results."""

import io
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Path, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from more_itertools import nth

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import counted
from groundnli.formats.writing import write_table
from groundnli.research.studies.answers import AnswerStore
from groundnli.research.studies.folder import StudyFolder
from groundnli.research.studies.responses import choices_of, read_responses
from groundnli.web.site import has_token, photo_response, rendered


def organiser_routes(study: StudyFolder, store: AnswerStore) -> APIRouter:
    def organiser(request: Request) -> None:
        if not has_token(request, study.organiser_token):
            raise HTTPException(
                401,
                "This page is the organiser's. Open the second link that `study serve` printed.",
            )

    routes = APIRouter(prefix="/organiser", dependencies=[Depends(organiser)])

    def page(request: Request, error: str = "") -> Response:
        people = store.progress()
        finished = [person for person in people if person["answered"] == person["total"]]
        return rendered(
            "organiser.html",
            study=study,
            people=people,
            finished=len(finished),
            waiting=len(study.design.groups) - len({person["group"] for person in finished}),
            counted=counted,
            error=error,
            link=request.base_url,
        )

    @routes.get("")
    def progress(request: Request) -> Response:
        return page(request)

    @routes.post("")
    def replace_item(
        request: Request, item: Annotated[str, Form()], place: Annotated[int, Form()]
    ) -> Response:
        try:
            store.replace_item(item)
        except GroundnliError as error:
            return page(request, str(error))
        # With another query the browser loads the page again, and does not only scroll.
        left = len(study.design.spares)
        return RedirectResponse(f"?token={study.organiser_token}&spares={left}#item{place}", 303)

    @routes.get("/photos/{place}")
    def photo(place: Annotated[int, Path(ge=1, le=10**9)]) -> Response:
        item = nth(study.design.items, place - 1)
        return photo_response(study.photo_of(item) if item else None)

    @routes.get("/results")
    def results() -> Response:
        from groundnli.research.studies.analysis import analyze
        from groundnli.research.studies.report import study_report

        figures = analyze(*read_responses(study.path), choices_of(study.path))
        return HTMLResponse(study_report(study.path.name, figures).html())

    @routes.get("/answers.csv")
    def answers() -> Response:
        table, rows = io.StringIO(), store.tidy_rows()
        write_table(table, lambda: rows, ",")
        return Response(table.getvalue(), media_type="text/csv")

    return routes
