"""Choosing torch's device and dtype, and setting up its threads and kernels."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.messages import option
from groundnli.runtime.hardware import cpu_threads

log = logging.getLogger(__name__)

# In a forked process, torch would wait for ever for the threads of its parent's OpenMP pool.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else a GPU that works, or else the CPU."""
    limit_threads()
    if name is None or name == "auto":
        if torch.cuda.is_available():
            return _cuda_or_cpu()
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    if problem := _problem_with(name):
        raise GroundnliError(
            f"{option('device', name)} cannot be used here: {problem}. "
            f"Use {option('device', 'cpu')}."
        )
    return torch.empty(0, device=name).device


@cache
def _cuda_or_cpu() -> torch.device:
    if problem := _problem_with("cuda"):
        log.warning(
            "The GPU cannot be used (%s), so the processor is, as with %s.",
            problem,
            option("device", "cpu"),
        )
    return torch.device("cpu" if problem else "cuda")


def _problem_with(device: str) -> str | None:
    """A card that is too old for this torch holds tensors, and fails only when it computes."""
    try:
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return first_line(error).partition(". ")[0].rstrip(".")
    return None


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Sixteen bits where the hardware computes in them. Emulated, they are far slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if device.type == "mps":
        return torch.float16
    capabilities = torch.cpu.get_capabilities()
    native = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def limit_threads() -> None:
    """By itself, torch starts a thread for each of the host's cores, even in a small container."""
    if cpu_threads() < torch.get_num_threads():
        torch.set_num_threads(cpu_threads())


def limit_kernel_cache() -> None:
    """On a processor, torch keeps the kernels of over a thousand batch shapes, which a long
    training grows to gigabytes. It reads these limits once, at its first such computation."""
    for limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(limit, "32")


@contextmanager
def deterministic_algorithms(device: torch.device) -> Iterator[None]:
    """Left to itself, a GPU sums gradients in whichever order its threads finish."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
