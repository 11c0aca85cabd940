"""Converting a model on first use, keeping the result, and opening it in ONNX Runtime."""

import logging
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from filelock import FileLock

from groundnli.runtime.files import cache_folder, replacing_folder, text_hash
from groundnli.runtime.hub import model_identity, model_revision

if TYPE_CHECKING:
    from groundnli.backends.converted.graph import Graph

log = logging.getLogger(__name__)

_GRAPHS_VERSION = 1
"""Raise it with any change to a graph, or conversions that are kept would go on being used."""

Session = Any
Writers = Mapping[str, Callable[["Graph"], None]]
"""The names of a model's graphs, each with the function that writes it."""

_opening: dict[Path, Future[dict[str, Session]]] = {}


def converted(
    name: str, weight_bits: int | None, load: Callable[[], Writers]
) -> dict[str, Session]:
    """`load` is called only if the model has not been converted yet."""
    folder = _folder_of(name, weight_bits)
    with suppress(Exception):  # What is missing or damaged is made anew.
        return ahead.result() if (ahead := _opening.pop(folder, None)) else _opened(folder)
    log.info("Converting %s for this processor. It is kept for next time.", name)
    try:
        with _alone(folder):
            with suppress(Exception):  # Another process may have made it meanwhile.
                return _opened(folder)
            _write(folder, weight_bits, load())
            return _opened(folder)
    except OSError as error:
        log.warning(
            "The converted model cannot be kept in %s (%s). Set GROUNDNLI_CACHE to another folder.",
            *(folder.parent, error.strerror),
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        _write(Path(scratch, folder.name), weight_bits, load())
        return _opened(Path(scratch, folder.name))


def open_ahead(name: str, weight_bits: int) -> None:
    """Opening a conversion takes a second, in which Python can go on importing."""
    if (folder := _folder_of(name, weight_bits)).is_dir() and folder not in _opening:
        _opening[folder] = ThreadPoolExecutor(1).submit(_opened, folder)


def conversions_folder() -> Path:
    return cache_folder() / "converted"


def open_session(graph_file: Path) -> Session:
    # By default it reports to its maker. It reads this once, as it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For the builds that do not heed the variable.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 4  # Its errors come as exceptions too.
    options.enable_mem_pattern = False  # It would plan, and keep, memory for each new shape.
    # Each graph has its own threads, which must not spin while the next graph works.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(graph_file, options, ["CPUExecutionProvider"])


def _folder_of(name: str, weight_bits: int | None) -> Path:
    source = f"{model_identity(name)}@{model_revision(name)}|{weight_bits}|{_GRAPHS_VERSION}"
    title = re.sub(r"[^\w.-]", "-", Path(name).name)
    return conversions_folder() / f"{title}-{text_hash(source)}"


@contextmanager
def _alone(folder: Path) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        yield


@torch.no_grad()
def _write(folder: Path, weight_bits: int | None, writers: Writers) -> None:
    from groundnli.backends.converted.graph import Graph

    with replacing_folder(folder) as draft:
        for name, write in writers.items():
            graph = Graph(weight_bits)
            write(graph)
            graph.save(draft / f"{name}.onnx")
        (draft / "graphs.txt").write_text(" ".join(writers))
        for file in draft.iterdir():
            with file.open("rb+") as written:
                os.fsync(written.fileno())


def _opened(folder: Path) -> dict[str, Session]:
    names = (folder / "graphs.txt").read_text().split()
    return {name: open_session(folder / f"{name}.onnx") for name in names}
