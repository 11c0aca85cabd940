"""Results as a table of numbers, with each row's group."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from groundnli.claims.distinct import telling_facts
from groundnli.claims.overlap import words_in
from groundnli.claims.wording import is_content
from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.core.verdicts import Verdict
from groundnli.curation.reviewing.review import Review
from groundnli.formats.nesting import found
from groundnli.formats.results import read_results

MOST_GROUPS = 50

_EMPTY_WORDS = frozenset("also can each other out seen several them visible s".split())
_COUNTS = """group photo one unsupported contradicted cant_tell refused facts false_facts
contradicted_facts cant_tell_facts supported_facts has_coverage label""".split()
_ROW = np.dtype([*((name, "i4") for name in _COUNTS), ("coverage", "f8"), ("doubt", "f8")])
"""`label` is from a review's sample: 1 for wrong, 0 for right, and -1 for none."""


class Rows:
    """With several files, each is a group, or has groups of its own."""

    def __init__(self, files: Sequence[Path], by: str | None) -> None:
        self._by, self.errors = by, 0
        self.groups: dict[str, int] = {}
        self.failed_words: dict[str, Counter[str]] = defaultdict(Counter)
        self._photos: dict[Hashable, int] = {}
        stems = [Path(file.name.removesuffix(".gz")).stem for file in files]
        names = stems if len(set(stems)) == len(files) else list(map(str, files))
        names = names if len(files) > 1 else [""]
        self.table = np.concatenate(list(map(self._read, files, names)))

    def _read(self, file: Path, name: str) -> Any:
        self._has_column, self._columns = False, list[str]()
        table = np.fromiter(self._rows(file, name), _ROW)
        if not len(table):
            raise GroundnliError(f"{file} has no row that could be judged.")
        if self._by and not self._has_column:
            columns = ", ".join(self._columns)[:200] or "none"
            raise GroundnliError(
                f'{file} has no column "{self._by}". Its other columns are {columns}.'
            )
        return table

    def _rows(self, file: Path, file_name: str) -> Iterator[tuple[float, ...]]:
        review = Review.if_begun(file)
        is_wrong = review.sample_labels() if review else {}
        for number, verdict in enumerate(read_results(file), 1):
            if verdict.error is not None:
                self.errors += 1
                continue
            name = ": ".join(filter(None, [file_name, self._value_of(verdict)])) or "all"
            group = self.groups.setdefault(name, len(self.groups))
            if len(self.groups) > MOST_GROUPS:
                cause = option("by", self._by) if self._by else "That"
                raise GroundnliError(f"{cause} makes more than {MOST_GROUPS} groups.")
            failed = dict.fromkeys(words_in(" ".join(verdict.failed_words)))
            self.failed_words[name].update(
                w for w in failed if is_content(w) and w not in _EMPTY_WORDS
            )
            source = hash(verdict.example.photo_name or verdict.example.premise or number)
            place = {"group": group, "photo": self._photos.setdefault(source, len(self._photos))}
            row = _counts(verdict) | place | {"label": is_wrong.get(number, -1)}
            yield tuple(row[column] for column in _ROW.names or ())

    def _value_of(self, verdict: Verdict) -> str:
        if not self._by:
            return ""
        example = verdict.example
        cells = {"image": example.photo_name, "question": example.question, **example.extra}
        values = [cells[self._by]] if self._by in cells else [v for _, v in found(cells, self._by)]
        self._columns, self._has_column = (
            self._columns or list(example.extra),
            self._has_column or bool(values),
        )
        if not values or values[0] in (None, ""):
            return "(none)"
        return values[0] if isinstance(values[0], str) else json.dumps(values[0])


def _counts(verdict: Verdict) -> dict[str, float]:
    """A claim that was judged whole is one fact."""
    facts = verdict.facts if verdict.parts else verdict.sentences or [verdict]
    labels = Counter(fact.label for fact in facts)
    return {
        "one": 1,
        "unsupported": verdict.label != "entailment",
        "contradicted": verdict.label == "contradiction",
        "cant_tell": verdict.label == "neutral",
        "refused": any(part.is_refusal for part in verdict.parts) and not labels["entailment"],
        "facts": labels.total(),
        "false_facts": labels.total() - labels["entailment"],
        "contradicted_facts": labels["contradiction"],
        "cant_tell_facts": labels["neutral"],
        "supported_facts": len(telling_facts(verdict)),
        "has_coverage": verdict.coverage is not None,
        "coverage": verdict.coverage or 0,
        "doubt": 1 - verdict.support,
    }
