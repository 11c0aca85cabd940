"""The engine that runs tasks on Ray actors, each of which loads the judge once."""

import logging
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from more_itertools import peekable

from groundnli.core.errors import GroundnliError
from groundnli.core.judges import Judge
from groundnli.jobs.cluster import Sizes, connected, import_ray, sizes_for
from groundnli.jobs.journal import Result
from groundnli.jobs.judging import judging_work
from groundnli.jobs.tasks import Event, Task

log = logging.getLogger(__name__)

_SECONDS_PER_REPORT = 1
_SECONDS_BEFORE_NOTICE = 15
_DEATHS_PER_TASK = 3


class RayEngine:
    """`load` is sent to each actor, and builds the judge there."""

    batch_rows = 32

    def __init__(self, load: Callable[[], Judge], device: str | None, workers: int | None) -> None:
        self._ray, self._load, self._device, self._workers = import_ray(), load, device, workers

    def run(self, tasks: Iterator[Task]) -> Iterator[Event]:
        with connected(self._ray) as nodes:
            sizes = sizes_for(nodes, self._device, self._workers)
            yield from _Pool(self._ray, self._load, sizes, tasks).run()


class _Pool:
    """Gives tasks to idle actors, and replaces actors that die.

    Ray's own retry would hold a dead actor's task until that actor restarts, which after the loss
    of a node may be never. Here the rest of the task goes to whichever actor is free.
    """

    def __init__(
        self, ray: Any, load: Callable[[], Judge], sizes: Sizes, tasks: Iterator[Task]
    ) -> None:
        self._ray, self._load, self._sizes, self._tasks = ray, load, sizes, peekable(tasks)
        self._actor_class = ray.remote(_Actor).options(num_cpus=sizes.cpus, num_gpus=sizes.gpus)
        # Each pending call's actor and task. The call that sets an actor up has no task.
        self._calls: dict[Any, tuple[Any, Task | None]] = {}
        self._idle: deque[Any] = deque()
        self._deaths: Counter[Task | None] = Counter()

    def run(self) -> Iterator[Event]:
        for _ in range(self._sizes.actors):
            self._start_actor()
        while self._tasks or self._is_working:
            while self._idle and self._tasks:
                actor, task = self._idle.popleft(), next(self._tasks)
                self._calls[actor.advance.remote(task)] = actor, task
            call = self._next_answer()
            yield from self._handle(call, *self._calls.pop(call))

    @property
    def _is_working(self) -> bool:
        return any(task for _, task in self._calls.values())

    def _start_actor(self) -> None:
        actor = self._actor_class.remote(self._load)
        # These may hold the endpoint's key. Ray stores a runtime environment and a constructor's
        # arguments, and logs the former. A method's arguments go straight to the actor.
        settings = {name: v for name, v in os.environ.items() if name.startswith("GROUNDNLI_")}
        call = actor.set_up.remote(settings, Path.cwd(), max(1, int(self._sizes.cpus)))
        self._calls[call] = actor, None

    def _next_answer(self) -> Any:
        ready, _ = self._ray.wait(list(self._calls), timeout=_SECONDS_BEFORE_NOTICE)
        if not (ready or self._is_working):
            log.warning(
                "Waiting for the cluster, which may be busy: a worker needs %g CPUs and %g GPUs "
                "free on one node.",
                self._sizes.cpus,
                self._sizes.gpus,
            )
        return (ready or self._ray.wait(list(self._calls))[0])[0]

    def _handle(self, call: Any, actor: Any, task: Task | None) -> list[Event]:
        try:
            report = self._ray.get(call)
        except (self._ray.exceptions.RayActorError, self._ray.exceptions.OutOfMemoryError):
            self._deaths[task] += 1
            if self._deaths[task] > _DEATHS_PER_TASK + (0 if task else len(self._calls)):
                raise
            self._ray.kill(actor)
            self._tasks.prepend(*filter(None, [task]))
            self._start_actor()
            return []
        if isinstance(report, GroundnliError):
            raise report
        events, is_last = report if task else ([], True)
        if is_last:
            self._idle.append(actor)
        elif task:
            task.done.update(event.row for event in events if isinstance(event, Result))
            self._calls[actor.advance.remote(None)] = actor, task
        return list(events)


class _Actor:
    def __init__(self, load: Callable[[], Judge]) -> None:
        self._load = cache(load)
        self._running: Iterator[Event] = iter(())

    def set_up(self, settings: Mapping[str, str], folder: Path, threads: int) -> None:
        with suppress(FileNotFoundError):
            os.chdir(folder)  # The input, a run or a calibration may be named from there.
        # A node that names a cache folder of its own keeps it.
        own = {name: os.environ[name] for name in os.environ.keys() & {"GROUNDNLI_CACHE"}}
        os.environ.update({**settings, **own, "OMP_NUM_THREADS": str(threads)})

    def advance(self, task: Task | None) -> tuple[list[Event], bool] | GroundnliError:
        """Begins a task or goes on with one. Gives its next events, and whether it has ended."""
        events, until = [], time.monotonic() + _SECONDS_PER_REPORT
        try:
            if task:
                self._running = task.run(judging_work(self._load()))
            for event in self._running:
                events.append(event)
                if time.monotonic() > until:
                    return events, False
        except GroundnliError as error:
            return error
        return events, True
