"""`filter --max-wrong`: the cut-off that a review's random sample vouches for."""

from collections.abc import Mapping

import numpy as np

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import counted, option
from groundnli.evaluation.statistics.bootstrap import Floats
from groundnli.evaluation.statistics.guarantee import CONFIDENCE, labels_needed, safe_cut_off


def guaranteed_cut_off(supports: Floats, labels: Mapping[int, bool], bound: float) -> float:
    """`supports` has NaN for a row that cannot be kept, and `labels` whether a row is wrong."""
    rows = _rows(supports, labels)
    if not len(rows[0]):
        raise GroundnliError("There is no judged row to keep, so nothing was written.")
    if (cut_off := safe_cut_off(*rows, bound)) is not None:
        return cut_off
    promise = (
        f"{CONFIDENCE:.0%} confidence that at most {100 * bound:g}% of the kept rows are wrong"
    )
    if (more := more_labels(supports, labels, bound)) is None:
        raise GroundnliError(
            f"By your {counted(len(labels), 'label')}, even the best rows are wrong too often for "
            f"{promise}, so more labels would not help. Nothing was written."
        )
    raise GroundnliError(
        f"With {counted(len(labels), 'label')}, no cut-off gives {promise}, so nothing was "
        f"written. Label about {more:,} more, in `groundnli review` with "
        f"{option('sample', len(labels) + more)}."
    )


def more_labels(supports: Floats, labels: Mapping[int, bool], bound: float) -> int | None:
    """0 if there are enough, and None if no number would be."""
    rows = _rows(supports, labels)
    if not len(rows[0]):
        return None
    if safe_cut_off(*rows, bound) is not None:
        return 0
    needed = labels_needed(*rows, bound)
    # The sample is drawn from all the rows, also those that cannot be kept.
    return needed and max(1, round(needed * len(supports) / len(rows[0])) - len(labels))


def _rows(supports: Floats, labels: Mapping[int, bool]) -> tuple[Floats, Floats, Floats]:
    labelled, is_wrong = supports[np.array(list(labels), int) - 1], np.array(list(labels.values()))
    is_candidate = ~np.isnan(labelled)
    return supports[~np.isnan(supports)], labelled[is_candidate], is_wrong[is_candidate]
