"""A cut-off that bounds the share of wrong rows among those kept: Learn then Test.

Angelopoulos et al. 2021, with fixed-sequence testing from two starts. The labelled rows are drawn
without replacement, so each test is an exact hypergeometric one.
"""

import numpy as np
from scipy.stats import hypergeom

from groundnli.evaluation.statistics.bootstrap import Floats

CONFIDENCE = 0.95
STARTS = (0.2, 0.5)
"""Shares of the rows. From each, ever more rows are kept, until a test fails."""

_LEVEL = (1 - CONFIDENCE) / len(STARTS)
_STEPS = 100


def safe_cut_off(
    supports: Floats, labelled: Floats, is_wrong: Floats, bound: float
) -> float | None:
    """The lowest support to keep, or None. `labelled` are the supports of the random sample."""
    cut_offs, kept = _candidates(supports)
    sizes, wrong = (_at_least(own, cut_offs) for own in (labelled, labelled[is_wrong > 0]))
    passed = _last_passed(kept, sizes, wrong, bound)
    return None if passed is None else float(cut_offs[passed])


def labels_needed(supports: Floats, labelled: Floats, is_wrong: Floats, bound: float) -> int | None:
    """About how many labels in all would do, if further ones are like these. None if none would."""
    cut_offs, kept = _candidates(supports)
    sizes, wrong = (_at_least(own, cut_offs) for own in (labelled, labelled[is_wrong > 0]))
    rates = wrong / sizes.clip(min=1)
    totals = np.geomspace(min(len(labelled) + 1, len(supports)), len(supports), 2 * _STEPS)
    for total in np.unique(totals.round()):
        expected = (kept * total / len(supports)).round()
        if _last_passed(kept, expected, (rates * expected).round(), bound) is not None:
            return int(total)
    return None


def _candidates(supports: Floats) -> tuple[Floats, Floats]:
    """Cut-offs from the strictest down, and the rows that each keeps. They depend on no label."""
    cut_offs = np.quantile(supports, 1 - np.arange(1, _STEPS + 1) / _STEPS, method="lower")
    return cut_offs, _at_least(supports, cut_offs)


def _at_least(supports: Floats, cut_offs: Floats) -> Floats:
    return (len(supports) - np.searchsorted(np.sort(supports), cut_offs)).astype(float)


def _last_passed(kept: Floats, sizes: Floats, wrong: Floats, bound: float) -> int | None:
    too_many = np.floor(bound * kept + 1e-9) + 1

    def passes(errors: Floats) -> Floats:
        """Whether so few errors would be unlikely, if too many of the kept rows were wrong."""
        chance = hypergeom.cdf(errors, kept, np.minimum(too_many, kept), sizes)
        return np.asarray((chance <= _LEVEL) | (too_many > kept))

    has_passed, could_pass, ends = passes(wrong), passes(np.zeros(_STEPS)), []
    for share in STARTS:
        # Where even no error would prove nothing, it starts later. That depends on no label.
        start = max(round(share * _STEPS) - 1, int(np.argmax(could_pass)))
        if run := int(np.argmin([*has_passed[start:], False])):
            ends.append(start + run - 1)
    return max(ends, default=None)
