"""Running a job on Ray actors, each of which loads the judge once."""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from more_itertools import constrained_batches, peekable, split_when

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.jobs.cluster import connected, import_ray, sizes_for
from groundnli.jobs.journal import Journal, Record
from groundnli.jobs.judging import judging_work
from groundnli.jobs.runner import Work
from groundnli.jobs.shards import Judged, ShardTask

_ROWS_IN_MEMORY = 100_000
_ROWS_A_TASK = 32
_SECONDS_A_REPORT = 1
_DEATHS_A_TASK = 3


@dataclass(frozen=True)
class _RowsTask:
    number: int
    rows: list[tuple[int, Example]]
    done: set[int]

    def run(self, work: Work) -> Iterator[Judged]:
        left = [(row, example) for row, example in self.rows if row not in self.done]
        for (row, example), record in zip(left, work([e for _, e in left]), strict=True):
            yield Judged(row, example.origin, record)


Task = ShardTask | _RowsTask


class RayEngine:
    """`load` is sent to each actor, and builds the judge there."""

    def __init__(self, load: Callable[[], Judge], device: str | None, workers: int | None) -> None:
        self._ray, self._load, self._device, self._workers = import_ray(), load, device, workers

    def rows(self, journal: Journal) -> Iterator[tuple[int, Record]]:
        return (
            (judged.row, judged.record) for _, judged in self.tasks(_of_rows(journal)) if judged
        )

    def tasks(self, waiting: Iterator[Task]) -> Iterator[tuple[int, Judged | None]]:
        with connected(self._ray) as nodes:
            sizes = sizes_for(nodes, self._device, self._workers)
            kind = self._ray.remote(_Actor).options(num_cpus=sizes.cpus, num_gpus=sizes.gpus)
            settings = (self._load, Path.cwd(), max(1, int(sizes.cpus)))
            yield from _Pool(self._ray, lambda: kind.remote(*settings), waiting).run(sizes.actors)


class _Pool:
    """Ray would hold a dead actor's task until it can restart that actor, which after the loss of
    a node may be never. So the rest of the task goes to whichever actor is free."""

    def __init__(self, ray: Any, start: Callable[[], Any], waiting: Iterator[Task]) -> None:
        self._ray, self._start, self._waiting = ray, start, peekable(waiting)
        self._calls: dict[Any, tuple[Any, Task | None]] = {}
        self._idle: deque[Any] = deque()
        self._deaths: Counter[int | None] = Counter()

    def run(self, actors: int) -> Iterator[tuple[int, Judged | None]]:
        for _ in range(actors):
            self._hire()
        while self._waiting or any(task for _, task in self._calls.values()):
            while self._idle and self._waiting:
                actor, task = self._idle.popleft(), next(self._waiting)
                self._calls[actor.advance.remote(task)] = actor, task
            (call,), _ = self._ray.wait(list(self._calls))
            yield from self._answered(call, *self._calls.pop(call))

    def _hire(self) -> None:
        """An actor gets no task until it has answered."""
        actor = self._start()
        self._calls[actor.advance.remote(None)] = actor, None

    def _answered(
        self, call: Any, actor: Any, task: Task | None
    ) -> Iterator[tuple[int, Judged | None]]:
        try:
            report = self._ray.get(call)
        except (self._ray.exceptions.RayActorError, self._ray.exceptions.OutOfMemoryError):
            self._deaths[number := task.number if task else None] += 1
            if self._deaths[number] > _DEATHS_A_TASK + (0 if task else len(self._calls)):
                raise
            self._ray.kill(actor)
            self._waiting.prepend(*filter(None, [task]))
            self._hire()
            return
        if isinstance(report, GroundnliError):
            raise report
        rows, is_over = report
        if is_over:
            self._idle.append(actor)
        elif task:
            task.done.update(judged.row for judged in rows)
            self._calls[actor.advance.remote(None)] = actor, task
        if task:
            yield from ((task.number, judged) for judged in [*rows, *[None] * is_over])


class _Actor:
    def __init__(self, load: Callable[[], Judge], folder: Path, threads: int) -> None:
        with suppress(FileNotFoundError):
            os.chdir(folder)  # The input, a run or a calibration may be named from there.
        os.environ["OMP_NUM_THREADS"] = str(threads)
        self._load = cache(load)
        self._running: Iterator[Judged] = iter(())

    def advance(self, task: Task | None) -> tuple[list[Judged], bool] | GroundnliError:
        """Begins a task or goes on with one. Gives the next rows, and whether they are the last."""
        rows, until = [], time.monotonic() + _SECONDS_A_REPORT
        try:
            if task:
                self._running = task.run(judging_work(self._load()))
            for judged in self._running:
                rows.append(judged)
                if time.monotonic() > until:
                    return rows, False
        except GroundnliError as error:
            return error
        return rows, True


def _of_rows(journal: Journal) -> Iterator[Task]:
    """A photo's rows stay together."""
    after = (0, 0)
    while rows := journal.waiting(_ROWS_IN_MEMORY, after):
        after = journal.turn_of(rows[-1][0])
        photos = split_when(
            rows, lambda a, b: a[1].image is None or a[1].photo_key != b[1].photo_key
        )
        for task in constrained_batches(photos, _ROWS_A_TASK, strict=False):
            yield _RowsTask(task[0][0][0], [row for photo in task for row in photo], set())
