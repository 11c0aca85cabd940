"""Finding a pretrained model's files: in a local folder, in the cache, or on Hugging Face."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download, model_info, snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError, RevisionNotFoundError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.runtime.files import text_hash

log = logging.getLogger(__name__)

PINNED = {
    "HuggingFaceTB/SmolVLM-500M-Instruct": "753c1752602b5e739af7a7fa6947a635051897a3",
    "cross-encoder/nli-deberta-v3-small": "fa2804872c3b4bd748f38c0185cc85775361e735",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli": (
        "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
    ),
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
"""The commits that the shipped calibrations and the measured figures belong to."""

# Neither pickled weights nor code is ever fetched.
_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors"]


class Need(NamedTuple):
    """Something that a model cannot run without, and the files of which any one supplies it."""

    name: str
    patterns: tuple[str, ...]


WEIGHTS = Need(".safetensors weights, the only kind that is loaded", ("*.safetensors",))
# Without these, transformers makes an empty tokenizer, and says nothing.
TOKENIZER = Need("tokenizer", ("tokenizer.json", "*.model", "vocab.*"))
PROCESSOR = Need("processor config", ("*processor_config.json",))
_TOKENIZER_SETTINGS = Need("tokenizer config", ("tokenizer_config.json",))


def model_folder(name: str, *needs: Need) -> Path:
    needs = (WEIGHTS, *needs)
    folder = Path(name) if Path(name).is_dir() else _fetched(name, needs)
    if lacking := _lacking(folder, needs):
        raise GroundnliError(f"{name} has no {lacking}.")
    return folder


def model_identity(name: str) -> str:
    """A name for the model that does not depend on the working directory."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def model_revision(name: str) -> str | None:
    """Which weights would be loaded, as far as that is known without a download."""
    if Path(name).is_dir():
        files = [(file.name, file.stat()) for file in sorted(Path(name).iterdir())]
        return text_hash(repr([(file, stat.st_size, stat.st_mtime_ns) for file, stat in files]))
    # A snapshot's folder is named for its commit.
    return next((folder.name for folder in _cached(name)), PINNED.get(name))


def model_type(name: str) -> str | None:
    """Its architecture, which takes only its config. None if that cannot be had."""
    folders = [Path(name)] if Path(name).is_dir() else _cached(name)
    with suppress(Exception):  # Loading the model will say what is wrong.
        here = (file for folder in folders if (file := folder / "config.json").is_file())
        config = next(here, None) or Path(str(hf_hub_download(name, "config.json")))
        return str(json.loads(config.read_bytes())["model_type"])
    return None


def model_signature(name: str) -> str:
    """The identity and, since a local folder can be trained over, the state of its files."""
    return f"{model_identity(name)}@{model_revision(name)}" if Path(name).is_dir() else name


def _lacking(folder: Path, needs: Sequence[Need]) -> str | None:
    absent = (n.name for n in needs if not any(any(folder.glob(p)) for p in n.patterns))
    return next(absent, None)


def _cached(name: str) -> list[Path]:
    """The snapshots that are here: the pinned one, then the main branch's."""
    folders = []
    for revision in filter(None, (PINNED.get(name), "main")):
        with suppress(LocalEntryNotFoundError, ValueError):
            folder = snapshot_download(
                name, revision=revision, local_files_only=True, allow_patterns=[]
            )
            folders.append(Path(str(folder)))
    return folders


@cache
def _fetched(name: str, needs: tuple[Need, ...]) -> Path:
    """Another program may have left a part of the model in the cache."""
    cached = _cached(name)
    wanted = (*needs, _TOKENIZER_SETTINGS) if TOKENIZER in needs else needs
    whole = [folder for folder in cached if not _lacking(folder, wanted)]
    if whole and whole[0].name == PINNED.get(name, whole[0].name) and _is_finished(name, whole[0]):
        return whole[0]
    try:
        return _download(name, announce=not whole)
    except Exception as error:  # The hub passes on the errors of whichever HTTP client it uses.
        reason = first_line(error.__cause__ or error).rstrip(".")
    for folder in cached:
        if not _lacking(folder, needs):
            return folder
    state = (
        f"is in the cache with no {_lacking(cached[0], needs)}, and that"
        if cached
        else "is not a local folder and"
    )
    raise GroundnliError(
        f"The model {name} {state} could not be downloaded ({reason}). "
        "Check the name and the connection."
    )


_snapshot = partial(snapshot_download, allow_patterns=_FILES, ignore_patterns=["*/*"])


def _is_finished(name: str, folder: Path) -> bool:
    """The hub keeps the list of files of a download that it began."""
    try:
        _snapshot(name, revision=folder.name, local_files_only=True)
    except LocalEntryNotFoundError:
        return False
    return True


def _download(name: str, *, announce: bool) -> Path:
    # Asked first, so that no download is announced that cannot start.
    revision = PINNED.get(name, "main")
    try:
        model_info(name, revision=revision)
    except RevisionNotFoundError:
        revision = "main"  # A calibration then says that it has met other weights.
    if announce:
        log.info("Downloading %s. It is kept for next time.", name)
    return Path(str(_snapshot(name, revision=revision)))
