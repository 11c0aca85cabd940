"""Running a judge over examples that are held in memory."""

from collections.abc import Sequence
from dataclasses import replace

from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.verdicts import Verdict
from groundnli.jobs.passes import Passes
from groundnli.jobs.selection import Skipped
from groundnli.jobs.tasks import Work


def judging_work(judge: Judge) -> Work:
    return lambda rows: map(Verdict.to_dict, judge.check_many(rows))


def judge_all(
    judge: Judge, examples: Sequence[Example], title: str = "Judging", passes: Passes | None = None
) -> list[Verdict]:
    """Verdicts in the examples' order. The judge meets them photo by photo."""
    records = (passes or Passes()).run(judging_work(judge), judge.signature, examples, title)
    return [
        replace(Verdict.from_dict(record), example=example)
        for example, record in zip(examples, records, strict=True)
    ]


def without_failures(runs: Sequence[Sequence[Verdict]], skipped: Skipped) -> list[list[Verdict]]:
    """Several runs over the same examples, without the examples that any run failed on."""
    kept = []
    for row in zip(*runs, strict=True):
        if error := next(filter(None, (verdict.error for verdict in row)), None):
            skipped.add("failed", row[0].example, error)
        else:
            kept.append(row)
    return [[row[place] for row in kept] for place in range(len(runs))]
