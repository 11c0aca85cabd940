"""Choosing a device, and how to compute on it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

import torch

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.spelling import option

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Compute:
    """Where a pretrained model runs, and in what arithmetic."""

    device: torch.device
    dtype: torch.dtype = torch.float32
    weight_bits: int | None = None
    """Set where a model that can be converted runs in integers, and `dtype` is for the others."""

    @property
    def in_torch(self) -> "Compute":
        return Compute(self.device, self.dtype)

    @property
    def arithmetic(self) -> str:
        return (
            f"int{self.weight_bits}" if self.weight_bits else str(self.dtype).removeprefix("torch.")
        )


def choose_compute(name: str | None = None, *, shortcuts: bool = True) -> Compute:
    device = choose_device(name)
    if not shortcuts:
        return Compute(device)
    return Compute(device, choose_precision(device), choose_weight_bits(device))


def choose_device(name: str | None = None) -> torch.device:
    if name is None or name == "auto":
        if torch.cuda.is_available():
            return _card_or_processor()
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    if problem := _problem_with(name):
        raise GroundnliError(
            f"{option('device', name)} cannot be used here: {problem}. "
            f"Use {option('device', 'cpu')}."
        )
    return torch.empty(0, device=name).device


@cache
def _card_or_processor() -> torch.device:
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


def choose_weight_bits(device: torch.device) -> int | None:
    """Without VNNI, two products are added in sixteen bits, which a full eight would overflow."""
    capabilities = torch.cpu.get_capabilities()
    if device.type != "cpu" or not capabilities.get("avx2") or not find_spec("onnxruntime"):
        return None
    has_vnni = capabilities.get("avx512_vnni" if capabilities.get("avx512_f") else "avx_vnni")
    return 8 if has_vnni else 7


def keep_few_kernels() -> None:
    """On a processor, torch keeps the kernels of over a thousand batch shapes, which a long
    training grows to gigabytes. It reads these limits once, at its first such computation."""
    for limit in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(limit, "32")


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
