"""How much a checked data set says, and how much of that is unsupported, by group."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np

from groundnli.curation.summaries.rows import Rows
from groundnli.evaluation.statistics.assisted import FEWEST_LABELS, assisted_rate
from groundnli.evaluation.statistics.bootstrap import RESAMPLES, Floats, Interval, interval_of

_MOST_GROUPS_IN_PAIRS = 8
_WORDS_SHOWN = 10


def summary_of(results: Sequence[Path], by: str | None = None, seed: int = 0) -> dict[str, Any]:
    read = Rows(results, by)
    rows, names = read.table, list(read.groups) if len(results) > 1 else sorted(read.groups)
    groups = {name: rows[rows["group"] == read.groups[name]] for name in names}
    pairs = list(combinations(groups, 2))
    pairs = pairs if len(groups) <= _MOST_GROUPS_IN_PAIRS else pairs[: len(groups) - 1]
    return {
        "rows": len(rows),
        "errors": read.errors,
        # Each file has a sample of its own, so together they are no random sample.
        **(_corrected(rows) if len(results) == 1 else {}),
        "groups": [
            {"name": name, **_shares(own, seed), **_corrected(own)}
            | {"failed_words": dict(read.failed_words[name].most_common(_WORDS_SHOWN))}
            for name, own in groups.items()
        ],
        "differences": [
            {"a": a, "b": b, **_difference(groups[a], groups[b], seed)} for a, b in pairs
        ],
    }


def failures(figures: Mapping[str, Any], highest: float) -> list[str]:
    """Why each group fails a gate on its share of unsupported facts, if it does."""
    return [
        f"{g['unsupported_facts']:.1%} of the facts of {g['name']} are unsupported"
        if g["facts"]
        else f"{g['name']} has no facts"
        for g in figures["groups"]
        if not g["facts"] or g["unsupported_facts"] > highest
    ]


def _shares(rows: Any, seed: int) -> dict[str, Any]:
    photos, facts = np.unique(rows["photo"]), int(rows["facts"].sum())
    share, interval = _estimate(_by_photo(rows, photos, "unsupported", "one"), seed)
    figures = {"rows": len(rows), "unsupported": share, "interval": interval, "facts": facts}
    for name in ("contradicted", "cant_tell", "refused", "supported_facts"):
        figures[name] = float(rows[name].mean())
    if facts:
        totals = _by_photo(rows, photos, "false_facts", "facts")
        figures["unsupported_facts"], figures["facts_interval"] = _estimate(totals, seed)
        for name in ("contradicted_facts", "cant_tell_facts"):
            figures[name] = int(rows[name].sum()) / facts
    if rows["has_coverage"].any():
        totals = _by_photo(rows, photos, "coverage", "has_coverage")
        figures["coverage"], figures["coverage_interval"] = _estimate(totals, seed)
    return figures


def _difference(a: Any, b: Any, seed: int) -> dict[str, Any]:
    """In unsupported rows and facts, on the photos that both groups have, or else on all."""
    photos = np.intersect1d(a["photo"], b["photo"])
    if not (is_paired := len(photos) > 1):
        photos = np.union1d(a["photo"], b["photo"])
    figures: dict[str, Any] = {"paired": is_paired, "photos": len(photos)}
    for prefix, columns in {"": ("unsupported", "one"), "facts_": ("false_facts", "facts")}.items():
        totals = np.hstack([_by_photo(own, photos, *columns) for own in (a, b)])
        if totals[:, 1::2].any(axis=0).all():
            figures[f"{prefix}difference"], figures[f"{prefix}interval"] = _estimate(totals, seed)
    return figures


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


def _corrected(rows: Any) -> dict[str, Any]:
    """The true rate, estimated from a reviewer's sample. Empty with too few labels."""
    sample = rows[rows["label"] >= 0]
    if len(sample) < FEWEST_LABELS:
        return {}
    rate, interval = assisted_rate(sample["label"].astype(float), sample["doubt"], rows["doubt"])
    return {"corrected": {"rate": rate, "interval": interval, "labelled": len(sample)}}
