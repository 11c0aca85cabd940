"""Loading a model with transformers: safetensors only, and no code from the hub."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging as transformers_logging

from groundnli.runtime.hardware import Compute
from groundnli.runtime.torch_devices import fastest_dtype, limit_threads

SAFE_LOADING = {
    "use_safetensors": True,
    # A config can name a repository of kernels for these, and USE_HUB_KERNELS does not stop it.
    "attn_implementation": None,
    "experts_implementation": None,
}


def torch_dtype(compute: Compute) -> torch.dtype:
    return fastest_dtype(torch.device(compute.device)) if compute.low_precision else torch.float32


def from_pretrained(auto_class: Any, folder: Path, **options: Any) -> Any:
    """A config, tokenizer, processor or model, with no warnings or progress bars."""
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    hook = transformers_logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True})
    )
    try:
        with no_hub_kernels():
            return auto_class.from_pretrained(folder, trust_remote_code=False, **options)
    finally:
        transformers_logging.set_verbosity(verbosity)
        transformers_logging.set_tqdm_hook(hook)


def load_model(auto_class: Any, folder: Path, compute: Compute) -> Any:
    limit_threads()
    model, report = from_pretrained(
        auto_class, folder, dtype=torch_dtype(compute), output_loading_info=True, **SAFE_LOADING
    )
    if report["missing_keys"]:
        # The library would fill them with random numbers.
        raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    return model.to(compute.device).eval()


@contextmanager
def no_hub_kernels() -> Iterator[None]:
    """Some architectures and quantizers fetch kernel code as they load, and some as they run.

    The setting is put back afterwards, since the user's own models may want them.
    """
    before = os.environ.get("USE_HUB_KERNELS")
    os.environ["USE_HUB_KERNELS"] = "NO"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop("USE_HUB_KERNELS", None)
        else:
            os.environ["USE_HUB_KERNELS"] = before
