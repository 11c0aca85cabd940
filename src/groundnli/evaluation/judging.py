"""Running a judge over examples that are held in memory."""

from collections.abc import Sequence

from more_itertools import flatten, map_reduce

from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.progress import track
from groundnli.core.verdicts import Verdict
from groundnli.data.selection import Skipped


def judge_all(judge: Judge, examples: Sequence[Example], title: str = "Judging") -> list[Verdict]:
    """Verdicts in the examples' order. The judge meets them photo by photo."""
    by_photo = map_reduce(range(len(examples)), lambda place: examples[place].photo_key)
    order = list(flatten(by_photo.values()))
    verdicts = track(judge.check_many(examples[place] for place in order), title, len(order))
    by_place = dict(zip(order, verdicts, strict=True))
    return [by_place[place] for place in range(len(examples))]


def without_failures(runs: Sequence[Sequence[Verdict]], skipped: Skipped) -> list[list[Verdict]]:
    """Runs over the same examples, less those on which any run failed."""
    kept = []
    for row in zip(*runs, strict=True):
        if error := next(filter(None, (verdict.error for verdict in row)), None):
            skipped.add("failed", row[0].example, error)
        else:
            kept.append(row)
    return [[row[place] for row in kept] for place in range(len(runs))]
