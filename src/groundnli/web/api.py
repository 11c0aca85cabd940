"""The HTTP API, and the page that uses it."""

import json
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import ExitStack
from dataclasses import replace
from importlib.resources import files
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse

from groundnli.claims.language import NOT_ENGLISH, is_foreign
from groundnli.claims.repairing import proposed_repair
from groundnli.claims.sentences import layout_of
from groundnli.claims.splitting import split_claim
from groundnli.core import limits
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.generators import Generator
from groundnli.core.judges import Judge
from groundnli.core.validation import Requirements
from groundnli.core.verdicts import Verdict
from groundnli.curation.explaining import Occlusion
from groundnli.formats.photos import as_jpeg
from groundnli.judging.sentences import SentenceJudge, split_sentences
from groundnli.web import responses
from groundnli.web.queueing import ModelQueue
from groundnli.web.requests import (
    Asked,
    CheckRequest,
    ExplainRequest,
    GenerateRequest,
    Sources,
    documented,
    read_request,
)
from groundnli.web.site import Access, new_site, photo_response, rendered

_DESCRIPTION = (
    "Does this claim follow from this photo, this text, or both? Limits: "
    f"{limits.MAX_REQUEST_BYTES:,} bytes a request, {limits.MAX_PHOTO_PIXELS:,} pixels, "
    f"{limits.MAX_CLAIMS_A_REQUEST} claims or sentences, {limits.MAX_TEXT_CHARACTERS:,} characters "
    f"a claim, {limits.MAX_PREMISE_CHARACTERS:,} a premise."
)
_REFUSALS = {
    400: "The form is malformed.",
    401: "The server has a token, and it was not sent.",
    403: "The Host or Origin is foreign.",
    408: "The body stopped arriving.",
    413: "The body is past its limit.",
    422: "Bad input. `detail` names the cause.",
    429: "The queue is full. Retry-After says when to try again.",
    502: "The endpoint that the server was started with has failed.",
}


class _JsonLines(StreamingResponse, JSONResponse):
    """FastAPI describes the content of a JSONResponse alone."""

    media_type = "application/jsonl"


def _route(request: type[Sources], answer: type[responses.Answer]) -> dict[str, Any]:
    refusal = {"application/json": {"schema": responses.Refusal.model_json_schema()}}
    return {
        "openapi_extra": documented(request),
        "response_model": answer,
        "response_model_exclude_unset": True,
        "responses": {s: {"description": why, "content": refusal} for s, why in _REFUSALS.items()},
    }


def api_app(judge: Judge, generator: Generator, access: Access, queue_places: int = 32) -> FastAPI:
    app = new_site("check.html", access, limits.MAX_REQUEST_BYTES, _DESCRIPTION)
    queue, requirements = ModelQueue(queue_places), Requirements.of(judge)

    @app.get("/v1/health", response_model=responses.Health)
    async def health() -> dict[str, Any]:
        """Answers at once, even while the model is busy."""
        return {
            "status": "ok",
            "queued": queue.taken,
            "sources": sorted(judge.sources),
            "parts": judge.gives_parts,
        }

    async def received(request: Request, kind: type[Asked]) -> tuple[Asked, Example]:
        async with queue.arriving(request) as arriving:
            return await read_request(arriving, kind)

    @app.post("/v1/check", **_route(CheckRequest, responses.Checked))
    async def check(request: Request) -> dict[str, Any]:
        """Gives `verdicts`: for each claim, the object that `groundnli check --json` prints."""
        asked, sources = await received(request, CheckRequest)
        if lack := requirements.lack(sources):
            raise GroundnliError(lack)
        for claim in asked.claims:
            if fault := requirements.fault(replace(sources, claim=claim)):
                raise GroundnliError(fault)
        if asked.sentences:
            _refuse_too_many_sentences(asked.claims)
        chosen = SentenceJudge(judge) if asked.sentences else judge
        examples = [
            replace(sources, claim=claim, question=asked.question, reference=asked.reference)
            for claim in asked.claims
        ]
        with queue.place():
            verdicts = await queue.run_for(
                request, lambda: (_as_answer(v, asked.repair) for v in chosen.check_many(examples))
            )
        if all("error" in verdict for verdict in verdicts):
            raise GroundnliError(verdicts[0]["error"])
        is_english = not any(is_foreign(layout_of(claim).visible) for claim in asked.claims)
        return {"verdicts": verdicts} | ({} if is_english else {"warnings": [NOT_ENGLISH]})

    @app.post("/v1/generate", **_route(GenerateRequest, responses.Generated))
    async def generate(request: Request) -> dict[str, Any]:
        """Gives `sentences`: up to `n` of the objects that `groundnli generate --json` prints."""
        asked, given = await received(request, GenerateRequest)
        with queue.place():
            sentences = await queue.run_for(
                request,
                lambda: generator.generate(given.image, given.premise, asked.label, asked.n),
            )
        return {"sentences": [sentence.to_dict() for sentence in sentences]}

    @app.post(
        "/v1/explain",
        response_class=_JsonLines,
        **_route(ExplainRequest, responses.ExplanationLine),
    )
    async def explain(request: Request) -> Response:
        """Streams JSON Lines: `done` and `total` while it works, then `overlay`, a base64 JPEG."""
        asked, sources = await received(request, ExplainRequest)
        with ExitStack() as held:
            held.enter_context(queue.place())
            (occlusion,) = await queue.run_for(
                request, lambda: [Occlusion(judge, _to_explain(asked, sources))]
            )
            lines = _explanation(occlusion, queue, held.pop_all())
            await anext(lines)  # Once started, it gives its place back however the request ends.
            return _JsonLines(lines)

    @app.get("/examples/{name}.jpg", include_in_schema=False)
    def example_photo(name: Literal["china", "flower"]) -> Response:
        """The two photos that come with scikit-learn."""
        return photo_response((files("sklearn.datasets.images") / f"{name}.jpg").read_bytes())

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return rendered("docs.html", spec=app.openapi())

    return app


def _as_answer(verdict: Verdict, repair: bool) -> dict[str, Any]:
    text = proposed_repair(verdict.example.claim, verdict.parts) if repair else None
    return verdict.to_dict() | ({"repaired": text} if text else {})


def _to_explain(asked: ExplainRequest, sources: Example) -> Example:
    if asked.part is None:
        return replace(sources, claim=asked.claim, question=asked.question)
    for piece in split_claim(asked.claim, asked.question):
        if piece.start == asked.part:
            return replace(sources, claim=piece.statement)
    raise GroundnliError(f"No part of the claim starts at {asked.part}.")


def _refuse_too_many_sentences(claims: list[str]) -> None:
    count = sum(len(split_sentences(claim)) for claim in claims)
    if count > limits.MAX_CLAIMS_A_REQUEST:
        raise GroundnliError(
            f"there are {count} sentences; the limit is {limits.MAX_CLAIMS_A_REQUEST}"
        )


async def _explanation(
    occlusion: Occlusion, queue: ModelQueue, place: ExitStack
) -> AsyncIterator[str]:
    """One region at a time, so that other requests get their turns between."""
    with place:
        yield ""
        steps = occlusion.steps()
        while done := await queue.run(lambda: next(steps, None)):
            yield json.dumps({"done": done, "total": occlusion.STEPS}) + "\n"
        picture = await queue.run(lambda: as_jpeg(occlusion.overlay(), 1024))
        yield (
            json.dumps({"overlay": b64encode(picture).decode(), "matters": occlusion.matters})
            + "\n"
        )
