"""Choosing a device, a runtime and a number of threads, without importing torch if possible."""

import logging
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from groundnli.core.errors import needing_extra
from groundnli.core.messages import option

log = logging.getLogger(__name__)

_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/nvmap")
"""On Linux: those of NVIDIA, AMD, WSL and Jetson."""


@dataclass(frozen=True)
class Compute:
    """Where a pretrained model runs, and how precisely."""

    device: str = "cpu"
    runtime: Literal["onnx", "torch"] = "torch"
    """A model that has no ONNX graph runs in torch all the same."""
    low_precision: bool = False
    """Integers in ONNX Runtime. In torch, sixteen bits where the hardware has them."""

    @property
    def in_torch(self) -> "Compute":
        return replace(self, runtime="torch")


def choose_compute(device: str | None = None, *, shortcuts: bool = True) -> Compute:
    """ONNX Runtime on a CPU and torch on a GPU. Without `shortcuts`, both keep to float32."""
    is_named = device not in (None, "auto")
    if device == "cpu" or not (is_named or _torch_may_find_gpu()):
        return Compute("cpu", "onnx", shortcuts)
    require_torch(option("device", device))
    from groundnli.runtime.torch_devices import choose_device

    chosen = choose_device(device)
    return Compute(str(chosen), "onnx" if chosen.type == "cpu" else "torch", shortcuts)


def require_torch(purpose: str) -> None:
    """Raise an error that says what to install, unless the `torch` extra is there."""
    with needing_extra("torch", purpose):
        _import_torch_extra()


def cpu_threads() -> int:
    """`OMP_NUM_THREADS`, or else the physical cores within the affinity mask and the CPU quota."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return (asked.isdecimal() and int(asked)) or int(cpu_count(only_physical_cores=True))


def _torch_may_find_gpu() -> bool:
    """Importing torch takes seconds, so look for a driver first."""
    if sys.platform == "linux" and not any(Path(driver).exists() for driver in _GPU_DRIVERS):
        return False
    try:
        _import_torch_extra()
    except ImportError:
        if Path(_GPU_DRIVERS[0]).exists():
            log.info("The CPU is used. Your GPU needs an extra: pip install 'groundnli[torch]'")
        return False
    return True


def _import_torch_extra() -> None:
    # Both, since many environments have torch for other reasons.
    import torch  # noqa: F401
    import transformers  # noqa: F401
