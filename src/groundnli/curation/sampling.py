"""Judging a random sample of a file, to estimate what the whole would take and find."""

import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from scipy.stats import binomtest

from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.verdicts import Verdict
from groundnli.curation.tallying import Gate
from groundnli.curation.usability import refuse_if_unusable
from groundnli.formats.photos import blank_photo
from groundnli.formats.writing import check_format, write_records
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.judging import judge_all
from groundnli.jobs.runner import Destination
from groundnli.jobs.shards import ShardedInput
from groundnli.runtime.files import prepare_output

_TIMED_AGAIN = 4


def check_sample(
    judge: Judge,
    data: Dataset,
    destination: Destination,
    size: int,
    threshold: float | None,
    seed: int,
    usage: Mapping[str, int] | None = None,
) -> tuple[list[Verdict], str]:
    """The sampled rows' verdicts, and the estimate in words. `usage` is an endpoint's counts."""
    if destination.path:
        check_format(destination.path)
        prepare_output(destination.path, overwrite=destination.force)
    refuse_if_unusable(judge, data)
    all_rows = ShardedInput(data, data.required_fields(judge.needs), destination.path).examples
    rows, photos = 0, set()
    for example in all_rows():
        rows += 1
        photos.update([hash(example.photo_key)] if example.image else [])
    data.refuse_if_empty(rows)
    chosen = set(random.Random(seed).sample(range(rows), min(size, rows)))
    examples = [example for place, example in enumerate(all_rows()) if place in chosen]

    verdicts, per_photo, per_row = _timed(judge, examples, is_served=usage is not None)
    if destination.path:
        write_records(destination.path, lambda: map(Verdict.to_dict, verdicts))
    estimate = (
        f"All {rows:,} rows would take about {_duration(len(photos) * per_photo + rows * per_row)}."
    )
    if usage:
        estimate += _cost(usage, rows / len(examples))
    if judged := [verdict for verdict in verdicts if verdict.error is None]:
        unsupported = sum(map(Gate("unsupported", threshold).matches, judged))
        low, high = binomtest(unsupported, len(judged)).proportion_ci(method="wilson")
        estimate += (
            f" About {unsupported / len(judged):.0%} of them are unsupported "
            f"(95% interval {low:.0%} to {high:.0%})."
        )
    return verdicts, estimate


def _timed(
    judge: Judge, examples: Sequence[Example], *, is_served: bool
) -> tuple[list[Verdict], float, float]:
    """The verdicts, and the seconds that a new photo and a row each cost.

    A sample's rows seldom share photos, and the file's may. So rows are timed again on photos that
    are still encoded, unless each request may cost money.
    """
    warm_up = replace(examples[0], image=examples[0].image and blank_photo())
    list(judge.check_many([] if is_served else [warm_up]))
    start = time.perf_counter()
    verdicts = judge_all(judge, examples, "Sampling")
    total = time.perf_counter() - start
    photos = {e.photo_key: e for e in examples if e.image and "image" in judge.sources}
    if is_served or not photos:
        return verdicts, 0, total / len(examples)
    again = list(photos.values())[-_TIMED_AGAIN:]
    start = time.perf_counter()
    list(judge.check_many(again))
    per_row = min((time.perf_counter() - start) / len(again), total / len(examples))
    return verdicts, (total - per_row * len(examples)) / len(photos), per_row


def _cost(usage: Mapping[str, int], times: float) -> str:
    requests, read, written = (
        f"{round(times * usage.get(name, 0)):,}"
        for name in ("requests", "prompt_tokens", "completion_tokens")
    )
    if "prompt_tokens" not in usage:
        return f" That is about {requests} requests. The endpoint does not report its tokens."
    return f" That is about {requests} requests, with {read} tokens in and {written} out."


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:,.1f} hours"
