"""How much of a checked data set is unsupported, by group, with no gold labels."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from groundnli.claims.overlap import words_in
from groundnli.claims.wording import is_content
from groundnli.core.errors import GroundnliError
from groundnli.core.spelling import option
from groundnli.core.verdicts import Verdict
from groundnli.curation.reviewing.review import Review
from groundnli.evaluation.statistics.assisted import FEWEST_LABELS, assisted_rate
from groundnli.evaluation.statistics.bootstrap import Floats, Interval, interval_of
from groundnli.formats.nesting import found
from groundnli.formats.results import read_results

MOST_GROUPS = 50
_MOST_GROUPS_IN_PAIRS = 8
_WORDS_SHOWN = 10
_RESAMPLES = 2000
_EMPTY_WORDS = frozenset("also can each other out seen several them visible s".split())

_ROW = np.dtype(
    [(name, "i8") for name in ("number", "group", "photo", "unsupported", "facts", "false_facts")]
    + [("doubt", "f8")]
)


def summary_of(results: Path, by: str | None = None, seed: int = 0) -> dict[str, Any]:
    reader = _Reader(by)
    rows = np.fromiter(reader.rows(results), _ROW)
    if not len(rows):
        raise GroundnliError(f"{results} has no row that could be judged.")
    if by and not reader.has_column:
        columns = ", ".join(reader.columns)[:200] or "none"
        raise GroundnliError(f'{results} has no column "{by}". Its other columns are {columns}.')
    review = Review.if_begun(results)
    labels = review.sample_labels() if review else {}
    groups = {name: rows[rows["group"] == reader.groups[name]] for name in sorted(reader.groups)}
    pairs = list(combinations(groups, 2))
    pairs = pairs if len(groups) <= _MOST_GROUPS_IN_PAIRS else pairs[: len(groups) - 1]
    return {
        "rows": len(rows),
        "errors": reader.errors,
        **_corrected(rows, labels),
        "groups": [
            {"name": name, **_shares(own, seed), **_corrected(own, labels)}
            | {"failed_words": dict(reader.words[name].most_common(_WORDS_SHOWN))}
            for name, own in groups.items()
        ],
        "differences": [
            {"a": a, "b": b, **_difference(groups[a], groups[b], seed)} for a, b in pairs
        ],
    }


class _Reader:
    def __init__(self, by: str | None) -> None:
        self._by, self.has_column, self.errors = by, False, 0
        self.columns: dict[str, Any] = {}
        self.groups: dict[str, int] = {}
        self.words: dict[str, Counter[str]] = defaultdict(Counter)

    def rows(self, results: Path) -> Iterator[tuple[float, ...]]:
        photos: dict[Hashable, int] = {}
        for number, verdict in enumerate(read_results(results), 1):
            if verdict.error is not None:
                self.errors += 1
                continue
            example, name = verdict.example, self._group_of(verdict)
            photo = photos.setdefault(
                hash(example.photo_name or example.premise or number), len(photos)
            )
            facts = [part.label for part in verdict.parts if part.label]
            failed = dict.fromkeys(words_in(" ".join(verdict.failed_words)))
            self.words[name].update(
                word for word in failed if is_content(word) and word not in _EMPTY_WORDS
            )
            fails, false_facts = (
                verdict.label != "entailment",
                len(facts) - facts.count("entailment"),
            )
            yield (
                number,
                self.groups[name],
                photo,
                fails,
                len(facts),
                false_facts,
                1 - verdict.support,
            )

    def _group_of(self, verdict: Verdict) -> str:
        name, example = "all", verdict.example
        if self._by:
            cells = {"image": example.photo_name, "question": example.question, **example.extra}
            self.columns = self.columns or dict(example.extra)
            values = (
                [cells[self._by]] if self._by in cells else [v for _, v in found(cells, self._by)]
            )
            self.has_column |= bool(values)
            value = values[0] if values else None
            name = (
                "(none)"
                if value in (None, "")
                else value
                if isinstance(value, str)
                else json.dumps(value)
            )
        self.groups.setdefault(name, len(self.groups))
        if len(self.groups) > MOST_GROUPS:
            raise GroundnliError(f"{option('by', self._by)} makes more than {MOST_GROUPS} groups.")
        return name


def _shares(rows: Any, seed: int) -> dict[str, Any]:
    shares = {"rows": len(rows), "unsupported": float(rows["unsupported"].mean())}
    totals = _by_photo(rows, np.unique(rows["photo"]), "unsupported", "false_facts", "facts")
    drawn = _resampled(totals, seed)
    figures = {
        **shares,
        "interval": _ratio_interval(drawn, 1, 0),
        "facts": int(rows["facts"].sum()),
    }
    if figures["facts"]:
        figures["unsupported_facts"] = float(rows["false_facts"].sum() / rows["facts"].sum())
        figures["facts_interval"] = _ratio_interval(drawn, 2, 3)
    return figures


def _difference(a: Any, b: Any, seed: int) -> dict[str, Any]:
    """Of the unsupported shares, on the photos that both have. With none in common, on all."""
    photos = np.intersect1d(a["photo"], b["photo"])
    if not (is_paired := len(photos) > 1):
        photos = np.union1d(a["photo"], b["photo"])
    totals = np.hstack([_by_photo(own, photos, "unsupported") for own in (a, b)])
    whole, drawn = totals.sum(0), _resampled(totals, seed)
    drawn = drawn[(drawn[:, [0, 2]] > 0).all(1)]
    changes = drawn[:, 1] / drawn[:, 0] - drawn[:, 3] / drawn[:, 2]
    return {
        "difference": float(whole[1] / whole[0] - whole[3] / whole[2]),
        "interval": interval_of(changes) if len(changes) else None,
        "paired": is_paired,
        "photos": len(photos),
    }


def _by_photo(rows: Any, photos: Any, *columns: str) -> Floats:
    """(photos, 1 + columns): the number of rows, and each column's sum."""
    rows = rows[np.isin(rows["photo"], photos)]
    places = np.searchsorted(photos, rows["photo"])
    weights = (np.ones(len(rows)), *(rows[column] for column in columns))
    return np.column_stack([np.bincount(places, own, len(photos)) for own in weights])


def _resampled(totals: Floats, seed: int) -> Floats:
    """Photos with the same totals are drawn together, which keeps a million of them quick."""
    kinds, counts = np.unique(totals, axis=0, return_counts=True)
    draws = _RESAMPLES if len(totals) > 1 else 0
    return np.random.default_rng(seed).multinomial(len(totals), counts / len(totals), draws) @ kinds


def _ratio_interval(drawn: Floats, above: int, below: int) -> Interval | None:
    drawn = drawn[drawn[:, below] > 0]
    return interval_of(drawn[:, above] / drawn[:, below]) if len(drawn) else None


def _corrected(rows: Any, labels: Mapping[int, bool]) -> dict[str, Any]:
    sample = rows[np.isin(rows["number"], list(labels))]
    if len(sample) < FEWEST_LABELS:
        return {}
    wrong = np.array([labels[number] for number in sample["number"].tolist()], float)
    rate, interval = assisted_rate(wrong, sample["doubt"], rows["doubt"])
    return {"corrected": {"rate": rate, "interval": interval, "labelled": len(sample)}}
