"""Running a judge over examples that are held in memory."""

from collections.abc import Sequence

from more_itertools import flatten, map_reduce

from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.progress import track
from groundnli.core.verdicts import Verdict


def judge_all(judge: Judge, examples: Sequence[Example], title: str = "Judging") -> list[Verdict]:
    """Verdicts in the examples' order. The judge meets them photo by photo."""
    by_photo = map_reduce(range(len(examples)), lambda place: examples[place].photo_key)
    order = list(flatten(by_photo.values()))
    verdicts = track(judge.check_many(examples[place] for place in order), title, len(order))
    by_place = dict(zip(order, verdicts, strict=True))
    return [by_place[place] for place in range(len(examples))]
