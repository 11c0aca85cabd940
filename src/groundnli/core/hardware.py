"""Choosing a device, and how to compute on it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from groundnli.core.errors import GroundnliError, first_line


def choose_device(name: str | None = None) -> torch.device:
    if name is None or name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = first_line(error).partition(". ")[0]
        raise GroundnliError(f"--device {name} cannot be used here: {reason}.") from None


def choose_precision(device: torch.device) -> torch.dtype:
    """Sixteen bits where the hardware computes in them. Emulated, they are far slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if device.type == "mps":
        return torch.float16
    capabilities = torch.cpu.get_capabilities()
    native = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def wants_eight_bits(device: torch.device) -> bool:
    """Whether this is an x86 processor that is left with full precision, or with integers."""
    return (
        choose_precision(device) == torch.float32
        and bool(torch.cpu.get_capabilities().get("avx2"))
        and torch.backends.mkldnn.is_available()
    )


def keep_few_kernels() -> None:
    """On a processor, torch keeps the kernels of over a thousand batch shapes, which a long
    training grows to gigabytes. It reads these limits once, at its first such computation."""
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "32")


@contextmanager
def repeatable_arithmetic(device: torch.device) -> Iterator[None]:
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
