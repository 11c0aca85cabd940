"""Loading Hugging Face models: safetensors only, no remote code, one line when it fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers.utils import logging as transformers_logging

from groundnli.backends.protocols import Identity
from groundnli.core.errors import GroundnliError, explaining_full_gpu, first_line
from groundnli.core.limits import MAX_CLAIM_TOKENS
from groundnli.runtime.hardware import Compute
from groundnli.runtime.hub import TOKENIZER, Need, model_folder, model_identity, model_revision


def identity_of(name: str, compute: Compute) -> Identity:
    return Identity(model_identity(name), model_revision(name), compute.arithmetic)


@contextmanager
def opening_model(name: str, *needs: Need) -> Iterator[Path]:
    """Yield the model's folder. What the library says while it reads there is kept short."""
    folder = model_folder(name, TOKENIZER, *needs)
    verbosity = transformers_logging.get_verbosity()
    transformers_logging.set_verbosity_error()
    hook = transformers_logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True})
    )
    try:
        with explaining_full_gpu():
            yield folder
    except GroundnliError:
        raise
    except Exception as error:  # Each file of a model has a parser with errors of its own.
        raise GroundnliError(f"The model {name} cannot be loaded: {first_line(error)}") from None
    finally:
        transformers_logging.set_verbosity(verbosity)
        transformers_logging.set_tqdm_hook(hook)


def load_weights(auto_class: Any, folder: Path, compute: Compute | None = None) -> Any:
    """With no `compute` they stay as they are in the file, which takes the least memory."""
    model, report = auto_class.from_pretrained(
        folder,
        dtype=compute.dtype if compute else "auto",
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        # The library would fill them with random numbers.
        raise ValueError(f"it has no weights for {min(report['missing_keys'])}")
    return (model.to(compute.device) if compute else model).eval()


def too_long(claim_tokens: int) -> GroundnliError | None:
    if claim_tokens <= MAX_CLAIM_TOKENS:
        return None
    return GroundnliError(
        f"the claim is {claim_tokens:,} tokens, and the photo model reads at most "
        f"{MAX_CLAIM_TOKENS} at a time"
    )
