"""The routes behind a study. A participant is sent only the screen that they are on."""

import re
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, HTTPException, Request, Response
from pydantic import BaseModel, Field

from groundnli.core.errors import StaleError
from groundnli.research.studies.answers import AnswerStore, Participant
from groundnli.research.studies.design import PHOTO, TEXT, Design
from groundnli.research.studies.folder import StudyFolder
from groundnli.runtime.files import text_hash
from groundnli.web.organiser import organiser_routes
from groundnli.web.site import Access, new_site, photo_response

_MAX_BODY_BYTES = 20_000
_ID_NAMES = ("prolific_pid", "workerid", "participant", "participant_id", "pid", "id")
_UNFILLED = re.compile(r"[{}<>\[\]$%]|^(?:|null|undefined|none|prolific_pid)$", re.IGNORECASE)
"""What stands in a link that a platform has not filled in, such as {{%PROLIFIC_PID%}}."""
_RELATIONS = {
    "entailment": "the sentence must be true",
    "neutral": "the sentence may or may not be true",
    "contradiction": "the sentence cannot be true",
}


class Joining(BaseModel):
    platform_id: str | None = Field(None, max_length=200)
    token: str | None = Field(None, pattern=r"^[0-9a-f]{32,64}$")
    consent_hash: str | None = None
    """Of the text that was agreed to."""


class Skipping(BaseModel):
    position: int = Field(ge=0)


class Answer(Skipping):
    chosen: list[str]


def study_app(study: StudyFolder, access: Access) -> FastAPI:
    app, store = new_site("study.html", access, _MAX_BODY_BYTES), AnswerStore(study)
    app.include_router(organiser_routes(study, store))

    def participant(x_participant: Annotated[str, Header()] = "") -> Participant:
        if found := store.participant(x_participant):
            return found
        raise HTTPException(401, "Join the study first.")

    @app.get("/about")
    def about(request: Request) -> dict[str, Any]:
        """With the page's own query, it also says who the link is for."""
        given = {name.lower(): value for name, value in request.query_params.items()}
        ids = (_filled(given.get(name)) for name in _ID_NAMES)
        texts = study.design.model_dump(include={"kind", "instructions", "consent", "choices"})
        texts |= {"id": study.id, "consent_hash": text_hash(study.design.consent)}
        return texts | {"platform_id": next(filter(None, ids), None)}

    @app.post("/join")
    def join(joining: Joining) -> dict[str, str]:
        if joining.consent_hash not in (None, text_hash(study.design.consent)):
            raise StaleError("The consent text has just changed. Please read it again.")
        return {"token": store.join(_filled(joining.platform_id), joining.token)}

    @app.get("/screen")
    def screen(who: Annotated[Participant, Depends(participant)]) -> dict[str, Any]:
        return _screen(study.design, who)

    @app.get("/photo")
    def photo(
        who: Annotated[Participant, Depends(participant)], position: int | None = None
    ) -> Response:
        if position not in (None, who.answered):
            raise StaleError("You have gone on in another tab.")
        trial, design = who.next_trial, study.design
        is_shown = trial and "image" in design.shows[trial.condition]
        return photo_response(
            study.photo_of(design.items[trial.item]) if trial and is_shown else None
        )

    @app.post("/answer", status_code=204)
    def answer(who: Annotated[Participant, Depends(participant)], given: Answer) -> None:
        store.record(who, given.position, given.chosen)

    @app.post("/skip", status_code=204)
    def skip(who: Annotated[Participant, Depends(participant)], given: Skipping) -> None:
        store.skip(who, given.position)

    return app


def _filled(platform_id: str | None) -> str | None:
    text = (platform_id or "").strip()
    return None if _UNFILLED.search(text) else text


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
        "choices": [choice.model_dump() for choice in design.choices],
    }
