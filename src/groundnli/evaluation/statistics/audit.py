"""From verdicts on true and on wrong sources to a conclusion."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from groundnli.core.verdicts import Verdict
from groundnli.evaluation.foils import WRONG_PHOTOS
from groundnli.evaluation.statistics.bootstrap import (
    Ints,
    clusters_of,
    mean_interval,
    resampled_means,
)
from groundnli.evaluation.statistics.metrics import correctness, gold_class, measure

MIN_PHOTOS = 30


def audit_figures(
    verdicts: Mapping[str, Sequence[Verdict]], *, reads_photos: bool, seed: int = 0
) -> dict[str, Any]:
    """verdicts: those on the "true" sources, and those in each condition, in the same order."""
    true = verdicts["true"]
    clusters = clusters_of([verdict.example for verdict in true])
    photos = len({verdict.example.photo_key for verdict in true} - {None})
    return {
        **_conclude(verdicts, clusters, photos, reads_photos, seed),
        "photos": photos,
        **measure(true, seed),
        "conditions": {
            name: _condition(true, foiled, clusters, seed)
            for name, foiled in verdicts.items()
            if name != "true"
        },
    }


def _condition(
    true: Sequence[Verdict], foiled: Sequence[Verdict], clusters: Ints, seed: int
) -> dict[str, Any]:
    right = correctness(foiled)
    change = right - correctness(true)
    changed = np.array([a.label != b.label for a, b in zip(true, foiled, strict=True)])
    gold = np.array([gold_class(verdict.example) for verdict in true])

    def among(chosen: Any) -> dict[str, Any]:
        return {
            "accuracy": float(right[chosen].mean()),
            "change": float(change[chosen].mean()),
            "interval": mean_interval(change[chosen], clusters[chosen], seed),
            "changed": int(changed[chosen].sum()),
        }

    confusion = measure(foiled, seed)["confusion"]
    per_class = {name: among(gold == name) for name in confusion if name in gold}
    return among(slice(None)) | {"per_class": per_class, "confusion": confusion}


def _conclude(
    verdicts: Mapping[str, Sequence[Verdict]],
    clusters: Ints,
    photos: int,
    reads_photos: bool,
    seed: int,
) -> dict[str, Any]:
    """One test, on the wrong photos together, so that four conditions are not four chances.

    The blank is left out: a model can stumble on a blank and still learn nothing from a photo.
    """
    if not reads_photos:
        summary = "No evidence that it uses the photo: this judge reads none."
        return {"conclusion": "no_evidence", "summary": summary}
    if photos < MIN_PHOTOS:
        summary = f"Too few examples to say: it takes {MIN_PHOTOS} photos, and there are {photos}."
        return {"conclusion": "too_few", "summary": summary}
    foiled = np.mean([correctness(verdicts[kind]) for kind in WRONG_PHOTOS], axis=0)
    change = foiled - correctness(verdicts["true"])
    low, high = np.percentile(resampled_means(change, clusters, seed), [0.5, 99.5]).round(12)
    finding = "It uses the photo" if high < 0 else "No evidence that it uses the photo"
    return {
        "conclusion": "uses_image" if high < 0 else "no_evidence",
        "summary": f"{finding}: with a wrong one, accuracy changes by {100 * change.mean():+z.1f} "
        f"points (mean of three foils; 99% interval {100 * low:+z.1f} to {100 * high:+z.1f}).",
        "wrong_photo": {"change": float(change.mean()), "interval_99": (float(low), float(high))},
    }
