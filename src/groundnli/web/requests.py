"""The API's requests, as JSON or as multipart forms. A photo is only ever the bytes sent."""

from base64 import b64decode
from typing import Annotated, Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, Field, StringConstraints, TypeAdapter, ValidationError
from starlette.datastructures import UploadFile

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.examples import Example
from groundnli.core.labels import Label
from groundnli.core.limits import (
    MAX_CHARACTERS_WITH_THINKING,
    MAX_CLAIMS_A_REQUEST,
    MAX_PREMISE_CHARACTERS,
    MAX_REQUEST_BYTES,
    MAX_SENTENCES,
    MAX_TEXT_CHARACTERS,
)

Claim = Annotated[str, StringConstraints(max_length=MAX_CHARACTERS_WITH_THINKING, pattern=r"\S")]
Question = Annotated[
    str | None, Field(max_length=MAX_TEXT_CHARACTERS, description="What a claim is an answer to.")
]


class Sources(BaseModel, extra="forbid"):
    image: str | None = Field(None, description="A photo in base64, or in a form, a file.")
    premise: str | list[Any] | dict[str, Any] | None = Field(
        None, description="A text, a list of passages or a record. In a form, repeat it for a list."
    )


class CheckRequest(Sources):
    claims: list[Claim] = Field(min_length=1, max_length=MAX_CLAIMS_A_REQUEST)
    question: Question = None
    reference: str | None = Field(
        None, max_length=MAX_TEXT_CHARACTERS, description="A good answer, for `coverage`."
    )
    sentences: bool = Field(False, description="Also give a verdict on each sentence.")
    repair: bool = Field(False, description="Also give each claim without its false parts.")


class GenerateRequest(Sources):
    label: Label = "entailment"
    n: int = Field(1, ge=1, le=MAX_SENTENCES)


class ExplainRequest(Sources):
    claim: Claim
    question: Question = None
    part: int | None = Field(None, description="Explain only the part that has this `start`.")


Asked = TypeVar("Asked", bound=Sources)


async def read_request(request: Request, kind: type[Asked]) -> tuple[Asked, Example]:
    """The fields, and an example that holds the photo and the premise."""
    photo = None
    try:
        if request.headers.get("content-type", "").startswith("multipart/form-data"):
            photo, fields = await _read_form(request)
            asked = kind.model_validate(fields)
        else:
            asked = kind.model_validate_json(await request.body())
    except ValidationError as error:
        raise GroundnliError(first_line(error)) from None
    given: Any = asked.premise
    sources = Example("", premise=given, image=photo or _decoded(asked.image))
    if (length := len(sources.premise or "")) > MAX_PREMISE_CHARACTERS:
        raise GroundnliError(
            f"the premise has {length:,} characters; the limit is {MAX_PREMISE_CHARACTERS:,}"
        )
    return asked, sources


def documented(kind: type[Sources]) -> dict[str, Any]:
    """The OpenAPI description of a body that `read_request` reads."""
    schema = kind.model_json_schema()
    upload = {"image": {"type": "string", "format": "binary"}}
    form = schema | {"properties": schema["properties"] | upload}
    content = {"application/json": {"schema": schema}, "multipart/form-data": {"schema": form}}
    return {"requestBody": {"required": True, "content": content}}


async def _read_form(request: Request) -> tuple[bytes | None, dict[str, Any]]:
    photo, fields = None, dict[str, Any]()
    async with request.form(max_part_size=MAX_REQUEST_BYTES) as form:
        for name, value in form.multi_items():
            if name == "image" and isinstance(value, UploadFile):
                photo = await value.read()
            elif name == "json" and isinstance(value, UploadFile):
                fields |= TypeAdapter(dict[str, Any]).validate_json(await value.read())
            elif name == "claims" or (name == "premise" and len(form.getlist(name)) > 1):
                fields[name] = form.getlist(name)
            else:
                fields[name] = value
    return photo, fields


def _decoded(image: str | None) -> bytes | None:
    if not image:
        return None
    text = image.partition(";base64,")[2] if image.startswith("data:") else image
    try:
        return b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise GroundnliError(
            "image is not base64. Send the photo itself: no path or address is opened."
        ) from None
