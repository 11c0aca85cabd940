"""Loading Hugging Face models: safetensors only, no remote code, one line when it fails."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers.utils import logging as transformers_logging

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.hardware import choose_precision, wants_eight_bits
from groundnli.core.hub import model_folder
from groundnli.pretrained.eight_bits import use_eight_bits


@contextmanager
def opening_model(name: str) -> Iterator[Path]:
    """Yield the model's folder. What the library says while it reads there is kept short."""
    folder = model_folder(name)
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    hook = transformers_logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True})
    )
    try:
        yield folder
    except GroundnliError:
        raise
    except Exception as error:  # Each file of a model has a parser with errors of its own.
        raise GroundnliError(f"The model {name} cannot be loaded: {first_line(error)}") from None
    finally:
        transformers_logging.set_verbosity(verbosity)
        transformers_logging.set_tqdm_hook(hook)


def load_weights(
    auto_class: Any,
    folder: Path,
    device: torch.device,
    tolerant_parts: Callable[[Any], Iterable[nn.Module]] | None = None,
) -> Any:
    """`tolerant_parts` picks the parts of the model that can do with eight bits."""
    to_shrink = tolerant_parts if wants_eight_bits(device) else None
    model, report = auto_class.from_pretrained(
        folder,
        # Widening what is about to shrink would take a gigabyte more.
        dtype="auto" if to_shrink else choose_precision(device),
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        # The library would fill them with random numbers.
        raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    if to_shrink:
        use_eight_bits(*to_shrink(model))
        model.float()
    return model.to(device).eval()
