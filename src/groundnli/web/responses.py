"""The shapes of the API's answers. A key that has no value is left out."""

from typing import Literal

from pydantic import BaseModel, Field

from groundnli.core.examples import Source
from groundnli.core.labels import Label


class Answer(BaseModel, extra="forbid"):
    """A key that the schema does not know is an error, so the two cannot drift apart."""


class Probabilities(Answer):
    entailment: float
    neutral: float
    contradiction: float


class Place(Answer):
    passage: int | None = Field(None, description="Its number in the premise's list, from 1.")
    field: str | None = Field(None, description="A path into a record, or a row and a column.")
    print: str | None = Field(None, description="A line that was read in the picture.")
    box: list[float] | None = Field(None, description="Its left, top, right and bottom, 0 to 1.")


class Part(Answer):
    start: int = Field(description="Offsets count code points in the claim.")
    end: int
    kind: Literal["fact", "comment", "refusal"]
    label: Label | None = None
    probabilities: Probabilities | None = None
    evidence: dict[Source, Probabilities] = {}
    conflict: bool = False
    failed: list[tuple[int, int]] = []
    passages: list[tuple[int, int]] = Field([], description="Offsets into the premise's text.")
    rests_on: list[Place] = []


class Finding(Answer):
    claim: str
    label: Label | None = None
    probabilities: Probabilities | None = None
    evidence: dict[Source, Probabilities] = Field({}, description="What each source says alone.")
    failed_words: list[str] = []
    conflict: bool = Field(False, description="One source supports what the other contradicts.")
    start: int | None = Field(None, description="Of a sentence: its offsets in the whole claim.")
    end: int | None = None
    parts: list[Part] = []
    sentences: list["Finding"] = []
    error: str | None = Field(None, description="Stands in place of all that was to be found.")


class Verdict(Finding):
    id: str | None
    image: str | None
    premise: str | None
    question: str | None = None
    coverage: float | None = Field(None, description="The share of the reference that it states.")
    repaired: str | None = Field(None, description="With `repair`, if a sound text is left.")


class Checked(Answer):
    verdicts: list[Verdict]
    warnings: list[str] = []


class Sentence(Answer):
    text: str
    label: Label
    probabilities: Probabilities | None


class Generated(Answer):
    sentences: list[Sentence]


class ExplanationLine(Answer):
    done: int | None = None
    total: int | None = None
    overlay: str | None = Field(None, description="A base64 JPEG, on the last line.")
    matters: bool | None = Field(None, description="False if no region stands out in it.")


class Health(Answer):
    status: Literal["ok"]
    queued: int
    sources: list[Source]
    parts: bool = Field(description="Whether the judge cuts a claim into parts.")


class Refusal(Answer):
    detail: str
