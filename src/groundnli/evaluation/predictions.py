"""Another system's output, lined up with the rows that it is about."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, Generic, NamedTuple, TypeVar

from more_itertools import first, map_reduce, take

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.labels import LABELS, Label, Probabilities, parse_gold
from groundnli.core.verdicts import Verdict
from groundnli.formats.conversations import PHOTO_MARK
from groundnli.formats.examples import FIELDS
from groundnli.formats.rows import read_lines, table_format
from groundnli.formats.tables import FieldRow, read_fields

Answer = TypeVar("Answer")

_FIELDS = {
    "prediction": ("prediction", "predicted", "predicted_label", "pred", "verdict", "label"),
    "error": ("error",),
    "probabilities": ("probabilities",),
    **{str(label): (f"probabilities.{label}", f"p_{label}", label) for label in LABELS},
    **{field: FIELDS[field] for field in ("id", "premise", "question", "claim")},
    "image": ("image", "photo"),
}
_SENTENCE_FIELDS = {
    "prediction": (
        *("prediction", "predicted", "generated", "generation", "output"),
        *("sentence", "text", "hypothesis", "caption", "claim"),
    ),
    **{field: _FIELDS[field] for field in ("id", "premise", "question", "image")},
}


@dataclass(frozen=True)
class Prediction(Generic[Answer]):
    about: Example
    """As much of its example as the file repeats, and its own place in the file."""
    answer: Answer


class _Said(NamedTuple):
    label: Label | None
    probabilities: Probabilities | None = None
    error: str | None = None


def predicted_verdicts(
    path: Path, rows: Sequence[Example], wanted: Sequence[Example], numbered: Sequence[str] = ()
) -> list[Verdict]:
    """A verdict for each of the `wanted` among the data's `rows`."""
    answers = _line_up(path, list(_read_labels(path, numbered)), rows, wanted)
    return [
        Verdict(example, said.label, said.probabilities, error=said.error)
        for example, said in zip(wanted, answers, strict=True)
    ]


def predicted_sentences(
    path: Path, rows: Sequence[Example], wanted: Sequence[Example]
) -> list[str]:
    if _is_plain_list(path):
        predictions = [
            Prediction(Example("", origin=origin), line) for origin, line in _lines(path)
        ]
    else:
        found = read_fields(path, _SENTENCE_FIELDS, ["prediction"], can_choose=False)
        predictions = [Prediction(_told_by(row), row.text("prediction") or "") for row in found]
    return _line_up(path, predictions, rows, wanted)


def holds_sentences(path: Path) -> bool:
    """Whether a file's predictions are sentences, and not labels."""
    if _is_plain_list(path):
        return " " in next(_lines(path))[1]
    rows = take(20, read_fields(path, _FIELDS | {"sentence": _SENTENCE_FIELDS["prediction"]}, []))
    field = "prediction" if any("prediction" in row.columns for row in rows) else "sentence"
    with_spaces = sum(" " in (row.text(field) or "") for row in rows if not row.text("error"))
    return with_spaces > len(rows) / 2


def _line_up(
    path: Path,
    predictions: Sequence[Prediction[Answer]],
    rows: Sequence[Example],
    wanted: Sequence[Example],
) -> list[Answer]:
    """Join by id, else by text, else by order. What does not line up is an error."""
    told = [prediction.about for prediction in predictions]
    shared = [
        field
        for field in ("id", "premise", "claim", "photo_name")
        if all(any(getattr(example, field) for example in side) for side in (told, rows))
    ]
    if "id" in shared:
        joined = _join(predictions, rows, lambda example: example.id, "id")
    elif {"premise", "claim"}.intersection(shared):
        # Only where it is needed, since programs write a prompt in many ways.
        is_ambiguous = len({_texts(row, shared) for row in rows}) < len(rows)
        if is_ambiguous and all(any(e.question for e in side) for side in (told, rows)):
            shared.append("question")
        joined = _join(predictions, rows, lambda example: _texts(example, shared), "text")
    else:
        joined = _in_order(path, predictions, rows, wanted)
    for example in wanted:
        prediction = joined.get(example.origin)
        if prediction is None:
            raise GroundnliError(example.locate(f"{path} has no prediction for this row."))
        if prediction.about.claim and _letters(prediction.about.claim) != _letters(example.claim):
            raise GroundnliError(
                prediction.about.locate(f"its claim is not that of {example.origin}, with its id.")
            )
    return [joined[example.origin].answer for example in wanted]


def _told_by(row: FieldRow) -> Example:
    return Example(
        row.text("claim") or "",
        premise=row.text("premise"),
        question=PHOTO_MARK.sub("", row.text("question") or ""),
        image_name=row.text("image"),
        id=row.text("id"),
        origin=row.origin,
    )


def _join(
    predictions: Sequence[Prediction[Answer]],
    rows: Sequence[Example],
    key_of: Callable[[Example], Hashable],
    joined_by: str,
) -> dict[str | None, Prediction[Answer]]:
    """Rows that share a key take their predictions in order."""
    by_key = map_reduce(rows, key_of)
    taken: Counter[Hashable] = Counter()
    joined = {}
    for prediction in predictions:
        told, key = prediction.about, key_of(prediction.about)
        if taken[key] == len(by_key.get(key, ())):
            shown = told.id if joined_by == "id" else told.claim or told.premise
            fault = "is repeated" if taken[key] else "is not in the data"
            raise GroundnliError(told.locate(f'the {joined_by} "{shown or ""}" {fault}.'))
        joined[by_key[key][taken[key]].origin] = prediction
        taken[key] += 1
    return joined


def _in_order(
    path: Path,
    predictions: Sequence[Prediction[Answer]],
    rows: Sequence[Example],
    wanted: Sequence[Example],
) -> dict[str | None, Prediction[Answer]]:
    for run_on in (rows, [row for row in rows if row.label is not None], wanted):
        if len(run_on) == len(predictions):
            return {row.origin: told for row, told in zip(run_on, predictions, strict=True)}
    too_few = len(predictions) < len(rows)
    unmatched = rows[len(predictions)] if too_few else predictions[len(rows)].about
    raise GroundnliError(
        unmatched.locate(
            f"nothing lines up with this row: {path} has {len(predictions):,} predictions for "
            f"{len(rows):,} rows, and no id or text to join them by."
        )
    )


def _texts(example: Example, fields: Sequence[str]) -> tuple[str, ...]:
    photo = PurePath(example.photo_name or "").stem
    texts = {"premise": example.premise or "", "claim": example.claim, "photo_name": photo}
    texts["question"] = example.question or ""
    return tuple(_letters(texts[field]) for field in fields)


def _letters(text: str) -> str:
    """Equal for a sentence and its tokenised copy."""
    return "".join(filter(str.isalnum, text.lower()))


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    return ((f"{path}, row {n}", line.strip()) for n, line in read_lines(path) if line.strip())


def _is_plain_list(path: Path) -> bool:
    """One prediction a line, with no header."""
    if table_format(path) in (".xlsx", ".parquet", ".json"):
        return False
    line = first(_lines(path), ("", ""))[1].lower()
    is_sentence = table_format(path) == ".txt" and " " in line and "\t" not in line
    return is_sentence or line.isdecimal() or line in (*LABELS, "true", "false")


def _read_labels(path: Path, numbered: Sequence[str]) -> Iterator[Prediction[_Said]]:
    if _is_plain_list(path):
        for origin, line in _lines(path):
            yield Prediction(Example("", origin=origin), _Said(_label(origin, line, numbered)))
        return
    for row in read_fields(path, _FIELDS, ["prediction"], can_choose=False):
        if row.problem:
            raise GroundnliError(f"{row.origin}: {row.problem}.")
        if error := row.text("error"):
            yield Prediction(_told_by(row), _Said(None, error=error))
        else:
            label = _label(row.origin, row.text("prediction") or "", numbered)
            yield Prediction(_told_by(row), _Said(label, _probabilities(row)))


def _label(origin: str, text: str, numbered: Sequence[str]) -> Label:
    try:
        label = parse_gold(text, numbered)
    except GroundnliError as error:
        raise GroundnliError(f"{origin}: {error}") from None
    if label is None:
        raise GroundnliError(f"{origin}: there is no prediction.")
    return label if isinstance(label, str) else "entailment" if label else "contradiction"


def _probabilities(row: FieldRow) -> Probabilities | None:
    cells: Any = row.cells.get(row.columns.get("probabilities", ""))
    if not isinstance(cells, Mapping):
        cells = {label: row.text(label) for label in LABELS}
    if not any(cells.values()):
        return None
    try:
        probabilities = {label: float(cells[label]) for label in LABELS}
        if min(probabilities.values()) >= 0 and abs(sum(probabilities.values()) - 1) < 0.03:
            return probabilities
    except (KeyError, TypeError, ValueError):
        pass
    raise GroundnliError(f"{row.origin}: its probabilities are not three numbers that sum to 1.")
