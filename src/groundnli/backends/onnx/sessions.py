"""Converting a model on first use, caching the result, and opening it in ONNX Runtime."""

import logging
import os
import platform
import re
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundnli.core.errors import GroundnliError
from groundnli.runtime.files import cache_folder, locked, replacing_folder, text_hash
from groundnli.runtime.hardware import Compute, cpu_threads
from groundnli.runtime.hub import model_identity, model_revision

if TYPE_CHECKING:
    from groundnli.backends.onnx.graph import Graph

log = logging.getLogger(__name__)

_GRAPHS_VERSION = 3
"""Raise it with any change to a graph, or cached conversions would go on being used."""

Session = Any
Builders = Mapping[str, Callable[["Graph"], None]]
"""The names of a model's graphs, each with the function that builds it."""


def weight_bits(compute: Compute) -> int | None:
    """The bits of a linear layer's weights, or None for float32."""
    if not compute.low_precision:
        return None
    # Without VNNI, x86 adds two products in sixteen bits, which a full eight would overflow.
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return 7 if is_x86 and not _has_vnni(_cpu_flags()) else 8


def load_sessions(
    name: str, bits: int | None, builders: Callable[[], Builders]
) -> dict[str, Session]:
    """A session for each of the model's graphs. `builders` is called only to convert it."""
    folder = conversion_folder(name, bits)
    with suppress(Exception):  # What is missing or damaged is made anew.
        return _open_all(folder)
    graphs = builders()
    try:
        with locked(folder, wait=True):
            with suppress(Exception):  # Another process may have made it meanwhile.
                return _open_all(folder)
            log.info("Converting %s for this processor, once, into %s.", name, folder.parent)
            return _convert(folder, bits, graphs)
    except (OSError, GroundnliError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it cannot be written"
        problem = (
            f"The converted {name} cannot be kept in {folder.parent} ({reason}). "
            "Make room there, or set GROUNDNLI_CACHE to another folder."
        )
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            sessions = _convert(Path(scratch, folder.name), bits, graphs)
    except (OSError, GroundnliError):
        raise GroundnliError(problem) from None
    log.warning(problem)
    return sessions


def conversion_folder(name: str, bits: int | None) -> Path:
    source = f"{model_identity(name)}@{model_revision(name)}|{bits}|{_GRAPHS_VERSION}"
    title = re.sub(r"[^\w.-]", "-", Path(name).name)
    return conversions_root() / f"{title}-{text_hash(source)}"


def conversions_root() -> Path:
    return cache_folder() / "converted"


def quiet_runtime() -> Any:
    """ONNX Runtime. By default it reports to its maker, and reads the switch on import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For the builds that do not heed the variable.
    return onnxruntime


def open_session(graph_file: Path) -> Session:
    onnxruntime = quiet_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cpu_threads()
    options.log_severity_level = 4  # Its errors come as exceptions too.
    options.enable_mem_pattern = False  # It would plan, and keep, memory for each new shape.
    # Each graph has its own threads, which must not spin while the next graph works.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph_file, options, ["CPUExecutionProvider"])


@cache
def _cpu_flags() -> set[str]:
    """Only Linux lists them. Elsewhere VNNI counts as absent, which is always safe."""
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return set(next((line for line in lines if line.startswith("flags")), "").split())
    return set()


def _has_vnni(flags: set[str]) -> bool:
    return ("avx512_vnni" if "avx512f" in flags else "avx_vnni") in flags


def _convert(folder: Path, bits: int | None, graphs: Builders) -> dict[str, Session]:
    from groundnli.backends.onnx.graph import write_graph

    with replacing_folder(folder) as draft:
        for name, build in graphs.items():
            write_graph(draft / f"{name}.onnx", bits, build)
        (draft / "graphs.txt").write_text(" ".join(graphs))
    return _open_all(folder)


def _open_all(folder: Path) -> dict[str, Session]:
    names = (folder / "graphs.txt").read_text().split()
    files = [folder / f"{name}.onnx" for name in names]
    with ThreadPoolExecutor(cpu_threads()) as pool:  # Opening a graph uses one core.
        return dict(zip(names, pool.map(open_session, files), strict=True))
