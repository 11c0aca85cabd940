"""Answers as the analyses take them: from a study, or from another tool's table."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.formats.tables import read_fields
from groundnli.research.studies.answers import AnswerStore
from groundnli.research.studies.design import PHOTO, TAGS, TEXT, Kind
from groundnli.research.studies.folder import StudyFolder

SCALE = ("totally", "partly", "not clear", "not at all")

_FIELDS = {
    "participant": ("participant", "subject", "worker_id", "annotator"),
    "item": ("item", "item_id", "pair_id"),
    "condition": ("condition",),
    "answer": ("answer", "response", "tags"),
    "label": ("label", "gold_label"),
}


class Response(NamedTuple):
    participant: str
    item: str
    condition: str
    answer: str
    label: str | None = None


def read_responses(
    path: Path, kind: Kind | None = None, encoding: str = "utf-8"
) -> tuple[Kind, list[Response]]:
    if path.is_dir():
        study = StudyFolder(path)
        rows = [row for row in AnswerStore(study).tidy_rows() if row["answer"]]
        return study.design.kind, [Response(*(row[name] for name in _FIELDS)) for row in rows]
    located = {}
    for row in read_fields(
        path, _FIELDS, ["participant", "item", "answer"], encoding=encoding, can_choose=False
    ):
        participant, item, condition, answer, label = map(row.text, _FIELDS)
        if row.problem or not (participant and item):
            raise GroundnliError(f"{row.origin}: {row.problem or 'no participant or no item'}.")
        if answer and answer != "NA":  # R's mark for a missing value.
            located[row.origin] = Response(participant, item, condition or TAGS, answer, label)
    kind = kind or _kind_of(list(located.values()))
    responses: dict[tuple[str, ...], Response] = {}
    for origin, response in located.items():
        response = _on_its_scale(origin, response, kind)
        if responses.setdefault(response[:3], response) is not response:
            raise GroundnliError(f"{origin}: this participant already answered this item.")
    return kind, list(responses.values())


def choices_of(path: Path) -> list[str] | None:
    """A study's own names for its answers. An organiser may have changed them."""
    return [choice.name for choice in StudyFolder(path).design.choices] if path.is_dir() else None


def _kind_of(responses: Sequence[Response]) -> Kind:
    conditions = {response.condition.lower() for response in responses}
    if conditions == {TAGS} and not any(_plain(r.answer) in SCALE for r in responses):
        return "tagging"
    says_yes_or_no = all(_plain(response.answer) in ("yes", "no") for response in responses)
    return "mismatch" if says_yes_or_no and conditions <= {TEXT, PHOTO} else "rating"


def _on_its_scale(origin: str, response: Response, kind: Kind) -> Response:
    if kind == "tagging":
        return response
    scale = SCALE if kind == "rating" else ("yes", "no")
    if _plain(response.answer) not in scale:
        raise GroundnliError(
            f'{origin}: the answer "{response.answer}" is not one of {", ".join(scale)}. '
            f"For tags, pass {option('kind', 'tagging')}."
        )
    condition = response.condition if kind == "rating" else response.condition.lower()
    return response._replace(answer=_plain(response.answer), condition=condition)


def _plain(answer: str) -> str:
    return re.sub(r"[\s_.-]+", " ", answer.lower())
