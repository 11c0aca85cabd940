"""Finding a pretrained model's files: in a local folder, in the cache, or on Hugging Face."""

import logging
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from huggingface_hub import model_info, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.files import text_hash

log = logging.getLogger(__name__)

# Neither pickled weights nor code is ever fetched.
_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors"]


def model_folder(name: str) -> Path:
    folder = Path(name) if Path(name).is_dir() else _download(name)
    if not any(folder.glob("*.safetensors")):
        raise GroundnliError(f"{name} has no .safetensors weights, the only kind that is loaded.")
    return folder


def model_identity(name: str) -> str:
    """A name for the model that does not depend on the working directory."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def model_signature(name: str) -> str:
    """The identity and, since a local folder can be trained over, the state of its files."""
    if not Path(name).is_dir():
        return name
    files = [(file.name, file.stat()) for file in sorted(Path(name).iterdir())]
    state = [(file, stat.st_size, stat.st_mtime_ns) for file, stat in files]
    return f"{model_identity(name)}@{text_hash(repr(state))}"


@cache
def _download(name: str) -> Path:
    snapshot = partial(snapshot_download, name, allow_patterns=_FILES, ignore_patterns=["*/*"])
    try:
        with suppress(LocalEntryNotFoundError):
            cached = Path(str(snapshot(local_files_only=True)))
            if any(cached.glob("*.safetensors")):
                return cached
        model_info(name, revision="main")  # No download is announced that cannot start.
        log.info("Downloading %s. It is kept for next time.", name)
        return Path(str(snapshot()))
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        reason = first_line(error.__cause__ or error).rstrip(".")
        raise GroundnliError(
            f"The model {name} is not a local folder and could not be downloaded ({reason}). "
            "Check the name and the connection."
        ) from None
