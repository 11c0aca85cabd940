"""Starting or joining a Ray cluster, and sizing the actors to its worker nodes."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any, NamedTuple
from unittest.mock import patch

from groundnli.core.errors import GroundnliError, first_line, needing_extra
from groundnli.core.messages import option

log = logging.getLogger(__name__)


class Sizes(NamedTuple):
    actors: int
    cpus: float
    gpus: float
    """CPUs and GPUs are per actor."""


def sizes_for(
    nodes: Sequence[Mapping[str, float]], device: str | None, workers: int | None
) -> Sizes:
    """How many actors to start, and their resources. Each must fit on one node and one GPU."""
    nodes = [node for node in nodes if node.get("CPU")]
    if with_gpus := [node for node in nodes if device != "cpu" and node.get("GPU")]:
        gpus = sum(int(node["GPU"]) for node in with_gpus)
        per_gpu = ceil((workers or gpus) / gpus)
        cpus = min(node["CPU"] / (per_gpu * node["GPU"]) for node in with_gpus)
        return Sizes(workers or gpus, _share(cpus), _share(1 / per_gpu))
    per_node = ceil((workers or len(nodes)) / len(nodes))
    return Sizes(workers or len(nodes), _share(min(node["CPU"] for node in nodes) / per_node), 0)


def _share(amount: float) -> float:
    """Ray takes a whole number, or less than one in ten-thousandths."""
    return int(amount) or int(amount * 10_000) / 10_000


def import_ray() -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if not os.environ.get("RAY_ADDRESS"):
        # Read at import, on Linux too. Without it, Ray swaps loopback for the machine's outward
        # address, which it finds by opening a socket towards a public name server.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with needing_extra("ray", option("engine", "ray")):
        import ray
    return ray


@contextmanager
def connected(ray: Any) -> Iterator[list[Mapping[str, float]]]:
    """Yields each node's resources, once one of them can work."""
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    try:
        if os.environ.get("RAY_ADDRESS"):
            ray.init(**quiet)
        else:
            # With no dashboard, this server's only work is usage statistics. Even when those are
            # off it asks the clouds' metadata addresses where it runs, and no setting stops it.
            # The method is private, which is why pyproject.toml bounds Ray's version from above.
            with patch.object(ray._private.node.Node, "start_api_server"):
                ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1", **quiet)
        if not ray.cluster_resources().get("CPU"):
            log.warning("The cluster has no worker node yet. Waiting for one.")
            ray.get(ray.remote(lambda: None).remote())  # An autoscaler sees this demand.
        yield [node["Resources"] for node in ray.nodes() if node["Alive"]]
    except (ray.exceptions.RayError, ConnectionError) as error:
        raise GroundnliError(f"Ray failed: {first_line(error)}") from None
    finally:
        ray.shutdown()
