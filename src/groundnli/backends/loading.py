"""What the local back ends share in loading a model, whichever runtime then runs it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from groundnli.backends.onnx.sessions import weight_bits
from groundnli.backends.protocols import Identity
from groundnli.core.errors import GroundnliError, explaining_full_gpu, first_line
from groundnli.core.limits import MAX_CLAIM_TOKENS
from groundnli.runtime.hardware import Compute, require_torch
from groundnli.runtime.hub import TOKENIZER, Need, model_folder, model_identity, model_revision


def identity_of(name: str, compute: Compute) -> Identity:
    """It opens no weights. Only a model that runs in torch imports torch."""
    if compute.runtime == "onnx":
        dtype = f"int{bits}" if (bits := weight_bits(compute)) else "float32"
    else:
        require_torch(f"The model {name}")
        from groundnli.backends.torch_loading import torch_dtype

        dtype = str(torch_dtype(compute)).removeprefix("torch.")
    return Identity(model_identity(name), model_revision(name), dtype)


@contextmanager
def opening_model(name: str, *needs: Need) -> Iterator[Path]:
    """Yield the model's folder, and turn any failure to read it into a one-line error."""
    folder = model_folder(name, TOKENIZER, *needs)
    try:
        with explaining_full_gpu():
            yield folder
    except GroundnliError:
        raise
    except Exception as error:  # Each file of a model has a parser with errors of its own.
        raise GroundnliError(f"The model {name} cannot be loaded: {first_line(error)}") from None


def read_json(file: Path) -> dict[str, Any]:
    """One of a model's settings files, most of which are optional."""
    return dict(json.loads(file.read_bytes())) if file.exists() else {}


def load_tokenizer(folder: Path) -> Tokenizer:
    """Without the padding and truncation that were in force when it was saved."""
    tokenizer: Tokenizer
    if (file := folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(file))
    else:
        require_torch(f"A model with no {file.name}")
        from transformers import AutoTokenizer

        from groundnli.backends.torch_loading import from_pretrained

        tokenizer = from_pretrained(AutoTokenizer, folder).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def length_error(claim_tokens: int) -> GroundnliError | None:
    if claim_tokens <= MAX_CLAIM_TOKENS:
        return None
    return GroundnliError(
        f"the claim is {claim_tokens:,} tokens, and the photo model reads at most "
        f"{MAX_CLAIM_TOKENS} at a time"
    )
