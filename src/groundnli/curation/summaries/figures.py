"""How much of a checked data set is unsupported, by group, with no gold labels."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from groundnli.claims.overlap import words_in
from groundnli.claims.wording import is_content
from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.core.verdicts import Verdict
from groundnli.curation.reviewing.review import Review
from groundnli.evaluation.statistics.assisted import FEWEST_LABELS, assisted_rate
from groundnli.evaluation.statistics.bootstrap import RESAMPLES, Floats, Interval, interval_of
from groundnli.formats.nesting import found
from groundnli.formats.results import read_results

MOST_GROUPS = 50
_MOST_GROUPS_IN_PAIRS = 8
_WORDS_SHOWN = 10
_EMPTY_WORDS = frozenset("also can each other out seen several them visible s".split())

_ROW = np.dtype(
    [
        (name, "i8")
        for name in ("number", "group", "photo", "one", "unsupported", "facts", "false_facts")
    ]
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
    """Reads results as rows of numbers, and collects their groups and failed words."""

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
                1,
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
    """The unsupported share of a group's rows and of its facts, each with its interval."""
    photos, facts = np.unique(rows["photo"]), int(rows["facts"].sum())
    share, interval = _estimate(_by_photo(rows, photos, "unsupported", "one"), seed)
    figures = {"rows": len(rows), "unsupported": share, "interval": interval, "facts": facts}
    if facts:
        totals = _by_photo(rows, photos, "false_facts", "facts")
        figures["unsupported_facts"], figures["facts_interval"] = _estimate(totals, seed)
    return figures


def _difference(a: Any, b: Any, seed: int) -> dict[str, Any]:
    """The difference in unsupported rows, on the photos that both groups have, or else on all."""
    photos = np.intersect1d(a["photo"], b["photo"])
    if not (is_paired := len(photos) > 1):
        photos = np.union1d(a["photo"], b["photo"])
    totals = np.hstack([_by_photo(own, photos, "unsupported", "one") for own in (a, b)])
    difference, interval = _estimate(totals, seed)
    return {
        "difference": difference,
        "interval": interval,
        "paired": is_paired,
        "photos": len(photos),
    }


def _by_photo(rows: Any, photos: Any, *columns: str) -> Floats:
    """(photos, columns): each column's sum."""
    rows = rows[np.isin(rows["photo"], photos)]
    places = np.searchsorted(photos, rows["photo"])
    return np.column_stack([np.bincount(places, rows[name], len(photos)) for name in columns])


def _estimate(totals: Floats, seed: int) -> tuple[float, Interval | None]:
    """A share, or the difference of two, with a 95% interval from a Bayesian bootstrap of photos.

    totals: (photos, 2 or 4), the unsupported and all items of each share. Resampling alone gives no
    width where a few photos agree. So half a photo of each extreme is added, all unsupported or
    none, which for one row a photo is Jeffreys' interval.
    """

    def statistic(sums: Floats) -> Any:
        shares = sums[..., 0::2] / sums[..., 1::2]
        return shares[..., 0] - shares[..., 1:].sum(-1)

    estimate = float(statistic(totals.sum(0)))
    if len(totals) < 2:
        return estimate, None
    sizes = [column[column > 0].mean() for column in totals[:, 1::2].T]
    extremes = [np.ravel(own) for own in product(*([(0, size), (size, size)] for size in sizes))]
    # Photos with the same totals share one weight, which keeps a million of them quick.
    kinds, counts = np.unique(totals, axis=0, return_counts=True)
    prior = np.concatenate([counts, np.full(len(extremes), 0.5)])
    weights = np.random.default_rng(seed).dirichlet(prior, RESAMPLES)
    low, high = interval_of(statistic(weights @ np.vstack([kinds, extremes])))
    return estimate, (min(low, estimate), max(high, estimate))


def _corrected(rows: Any, labels: Mapping[int, bool]) -> dict[str, Any]:
    """The true rate, estimated from a reviewer's sample. Empty with too few labels."""
    sample = rows[np.isin(rows["number"], list(labels))]
    if len(sample) < FEWEST_LABELS:
        return {}
    wrong = np.array([labels[number] for number in sample["number"].tolist()], float)
    rate, interval = assisted_rate(wrong, sample["doubt"], rows["doubt"])
    return {"corrected": {"rate": rate, "interval": interval, "labelled": len(sample)}}
