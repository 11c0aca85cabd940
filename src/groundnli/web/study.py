"""The routes behind a study. A participant is sent only the screen that they are on."""

import io
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from groundnli.formats.writing import write_table
from groundnli.reports.html import Report
from groundnli.reports.tables import Table
from groundnli.research.studies.analysis import analyze
from groundnli.research.studies.answers import AnswerStore, Participant
from groundnli.research.studies.design import PHOTO, TEXT, Design
from groundnli.research.studies.folder import StudyFolder
from groundnli.research.studies.report import study_report
from groundnli.research.studies.responses import read_responses
from groundnli.web.site import Access, has_token, new_site, photo_response

_MAX_BODY_BYTES = 20_000
_RELATIONS = {
    "entailment": "the sentence must be true",
    "neutral": "the sentence may or may not be true",
    "contradiction": "the sentence cannot be true",
}


class Joining(BaseModel):
    platform_id: str | None = Field(None, min_length=1, max_length=200)


class Answer(BaseModel):
    position: int = Field(ge=0)
    chosen: list[str]


def study_app(study: StudyFolder, access: Access) -> FastAPI:
    app, design, store = (
        new_site("study.html", access, _MAX_BODY_BYTES),
        study.design,
        AnswerStore(study),
    )

    def participant(x_participant: Annotated[str, Header()] = "") -> Participant:
        if found := store.participant(x_participant):
            return found
        raise HTTPException(401, "Join the study first.")

    def organiser(request: Request) -> None:
        if not has_token(request, study.organiser_token):
            raise HTTPException(401, "This needs the organiser's token.")

    @app.get("/about")
    def about() -> dict[str, Any]:
        return design.model_dump(include={"kind", "instructions", "consent", "choices"})

    @app.post("/join")
    def join(joining: Joining) -> dict[str, str]:
        return {"token": store.join(joining.platform_id)}

    @app.get("/screen")
    def screen(who: Annotated[Participant, Depends(participant)]) -> dict[str, Any]:
        return _screen(design, who)

    @app.get("/photo")
    def photo(who: Annotated[Participant, Depends(participant)]) -> Response:
        trial = who.next_trial
        is_shown = trial and "image" in design.shows[trial.condition]
        return photo_response(
            study.photo_of(design.items[trial.item]) if trial and is_shown else None
        )

    @app.post("/answer", status_code=204)
    def answer(who: Annotated[Participant, Depends(participant)], given: Answer) -> None:
        store.record(who, given.position, given.chosen)

    @app.get("/organiser", dependencies=[Depends(organiser)])
    def progress() -> Response:
        return HTMLResponse(_progress_report(design, store.progress()).html())

    @app.get("/organiser/results", dependencies=[Depends(organiser)])
    def results() -> Response:
        return HTMLResponse(
            study_report(study.path.name, analyze(*read_responses(study.path))).html()
        )

    @app.get("/organiser/answers.csv", dependencies=[Depends(organiser)])
    def answers() -> Response:
        table, rows = io.StringIO(), store.tidy_rows()
        write_table(table, lambda: rows, ",")
        return Response(table.getvalue(), media_type="text/csv")

    return app


def _screen(design: Design, who: Participant) -> dict[str, Any]:
    progress = {"position": who.answered, "total": len(who.trials)}
    if who.next_trial is None:
        return progress | {"code": who.code}
    item, condition = design.items[who.next_trial.item], who.next_trial.condition
    relation = _RELATIONS.get(item.label or "", f"the sentence is {item.label}")
    question = {
        "rating": "Does the sentence follow from what is shown?",
        "tagging": "Which tags apply?",
        "mismatch": {
            TEXT: f"The label says: given the description, {relation}. Is that right?",
            PHOTO: f"The label says that {relation}. Does the photo change that?",
        }.get(condition),
    }[design.kind]
    return progress | {
        "premise": item.premise if "premise" in design.shows[condition] else None,
        "has_photo": "image" in design.shows[condition],
        "sentence": item.sentences[condition],
        "question": question,
    }


def _progress_report(design: Design, people: list[dict[str, Any]]) -> Report:
    finished = [person for person in people if person["answered"] == person["total"]]
    waiting = len(design.groups) - len({person["group"] for person in finished})
    summary = (
        f"{len(people)} joined and {len(finished)} finished. {waiting} groups have no finisher yet."
    )
    header = ["participant", "platform_id", "code", "group", "answered", "total"]
    rows = [
        [str(person[key] if person[key] is not None else "") for key in header] for person in people
    ]
    note = "With the same token: /organiser/results and /organiser/answers.csv"
    return Report("Progress", summary, [Table("People", header, rows, [note], text_columns=3)])
