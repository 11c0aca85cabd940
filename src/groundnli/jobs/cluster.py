"""Running a job's rows through the same judge on Ray Data actors."""

import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from more_itertools import constrained_batches, split_when

from groundnli.core.errors import GroundnliError, first_line, needing_extra
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.spelling import option
from groundnli.jobs.journal import Journal, Record
from groundnli.jobs.runner import Engine

_ROWS_IN_MEMORY = 100_000
_ROWS_A_TASK = 32

Rows = list[tuple[int, Example]]
Loader = Callable[[], Judge]


def on_ray(load: Loader, device: str | None, workers: int | None) -> Engine:
    """`load` is sent to each worker, and builds the judge there."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if not os.environ.get("RAY_ADDRESS"):
        # Read at import, on Linux too. Without it, Ray swaps loopback for the machine's outward
        # address, which it finds by opening a socket towards a public name server.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with needing_extra("ray", option("engine", "ray")):
        import ray.data

    def engine(journal: Journal) -> Iterator[tuple[int, Record]]:
        try:
            _connect(ray)
            while rows := journal.waiting(_ROWS_IN_MEMORY):
                yield from _judged(ray, load, device, workers, rows)
        except (ray.exceptions.RayError, ConnectionError) as error:
            raise GroundnliError(f"Ray failed: {first_line(error)}") from None
        finally:
            ray.shutdown()

    return engine


def _connect(ray: Any) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if os.environ.get("RAY_ADDRESS"):
        ray.init(**quiet)
    else:
        # With no dashboard, this server's only work is usage statistics. Even when those are off
        # it asks the clouds' metadata addresses where it runs, and no setting stops it.
        with patch.object(ray._private.node.Node, "start_api_server"):
            ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **quiet)
    ray.data.DataContext.get_current().enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)


def _judged(
    ray: Any, load: Loader, device: str | None, workers: int | None, rows: Rows
) -> Iterator[tuple[int, Record]]:
    """Ray restarts an actor that dies, and gives its task to another."""
    resources = ray.cluster_resources()
    gpus = 0 if device == "cpu" else int(resources.get("GPU", 0))
    actors = workers or gpus or sum(node["Alive"] for node in ray.nodes())
    photos = split_when(rows, lambda a, b: a[1].image is None or a[1].photo_key != b[1].photo_key)
    tasks = [
        ray.put([row for photo in task for row in photo])
        for task in constrained_batches(photos, _ROWS_A_TASK, strict=False)
    ]
    smallest = min(node["Resources"].get("CPU", 1) for node in ray.nodes() if node["Alive"])
    cpus = min(smallest, resources["CPU"] / actors)
    numbers = ray.data.from_items(
        [{"task": n} for n in range(len(tasks))], override_num_blocks=len(tasks)
    )
    results = numbers.map(
        _Actor,
        fn_constructor_args=(load, tasks, Path.cwd(), max(1, int(cpus))),
        compute=ray.data.ActorPoolStrategy(size=actors),
        num_cpus=int(cpus) or cpus,
        num_gpus=min(1, gpus / actors),
    )
    for result in results.iter_rows():
        if result["refusal"]:
            raise GroundnliError(result["refusal"])
        yield from map(tuple, json.loads(result["records"]))


class _Actor:
    def __init__(self, load: Loader, tasks: list[Any], folder: Path, threads: int) -> None:
        with suppress(FileNotFoundError):
            os.chdir(folder)  # A run or a calibration may be named from there.
        os.environ["OMP_NUM_THREADS"] = str(threads)
        self._judge, self._tasks = load(), tasks

    def __call__(self, row: dict[str, Any]) -> dict[str, str]:
        import ray

        numbers, examples = zip(*ray.get(self._tasks[row["task"]]), strict=True)
        try:
            records = [verdict.to_dict() for verdict in self._judge.check_many(examples)]
        except GroundnliError as error:
            return {"records": "[]", "refusal": str(error)}
        return {"records": json.dumps(list(zip(numbers, records, strict=True))), "refusal": ""}
