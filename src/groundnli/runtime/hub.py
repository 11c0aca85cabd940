"""Finding a pretrained model's files: in a local folder, in the cache, or on Hugging Face."""

import errno
import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub as hf  # It imports each of its functions on first use.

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
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS)


class Need(NamedTuple):
    """Something that a model cannot run without, and the files of which any one supplies it."""

    name: str
    patterns: tuple[str, ...]


WEIGHTS = Need(".safetensors weights, the only kind that is loaded", ("*.safetensors",))
# Without these, transformers makes an empty tokenizer, and says nothing.
TOKENIZER = Need("tokenizer", ("tokenizer.json", "*.model", "vocab.*"))
PROCESSOR = Need("processor config", ("*processor_config.json",))
_TOKENIZER_CONFIG = Need("tokenizer config", ("tokenizer_config.json",))
_CONFIG = Need("config", ("config.json",))

_loaded_commits: dict[str, str] = {}
"""A model keeps its commit for the life of a process, whatever then enters the cache."""


def model_folder(name: str, *needs: Need) -> Path:
    """The folder of the model's files, which are downloaded if the cache lacks any."""
    needs = (WEIGHTS, *needs)
    folder = Path(name) if Path(name).is_dir() else _complete_snapshot(name, needs)
    if missing := _missing(folder, needs):
        raise GroundnliError(f"{name} has no {missing[0]}.")
    return folder


def model_identity(name: str) -> str:
    """A name for the model that does not depend on the working directory."""
    return str(Path(name).resolve()) if Path(name).is_dir() else name


def model_revision(name: str) -> str | None:
    """The commit that `model_folder` gives, or for a local folder a hash of its files' states.

    It downloads nothing, so it is None for a model that is neither pinned nor cached.
    """
    if Path(name).is_dir():
        files = [(file.name, file.stat()) for file in sorted(Path(name).iterdir())]
        return text_hash(repr([(file, stat.st_size, stat.st_mtime_ns) for file, stat in files]))
    if name in _loaded_commits:
        return _loaded_commits[name]
    pinned, snapshots = PINNED.get(name), _cached_snapshots(name)
    fullest = min(snapshots, key=lambda commit: _gaps(snapshots[commit]), default=pinned)
    return pinned if pinned and fullest != pinned and _can_download(name, pinned) else fullest


def model_config(name: str) -> dict[str, Any]:
    """Its config.json, with no other file downloaded. Empty if that cannot be had."""
    folders = [Path(name)] if Path(name).is_dir() else _cached_snapshots(name).values()
    with suppress(Exception):  # Loading the model will say what is wrong.
        here = (file for folder in folders if (file := folder / "config.json").is_file())
        config = next(here, None) or Path(str(hf.hf_hub_download(name, "config.json")))
        return dict(json.loads(config.read_bytes()))
    return {}


def model_type(name: str) -> str | None:
    """The name of its architecture in transformers."""
    return model_config(name).get("model_type")


def model_signature(name: str) -> str:
    """The identity and, since a local folder can be trained over, the state of its files."""
    return f"{model_identity(name)}@{model_revision(name)}" if Path(name).is_dir() else name


def _missing(folder: Path, needs: Sequence[Need]) -> list[str]:
    return [need.name for need in needs if not any(any(folder.glob(p)) for p in need.patterns)]


def _gaps(folder: Path) -> tuple[int, int]:
    """Sort key: another program, or a download that was cut short, leaves part of a snapshot."""
    needs = (WEIGHTS, TOKENIZER, PROCESSOR, _TOKENIZER_CONFIG, _CONFIG)
    return len(_missing(folder, needs)), -len(list(folder.glob("*.safetensors")))


def _cached_snapshots(name: str) -> dict[str, Path]:
    """By commit: the pinned one, then the main branch's."""
    revisions = filter(None, (_loaded_commits.get(name), PINNED.get(name), "main"))
    folders = (_from_cache(name, revision, allow_patterns=[]) for revision in revisions)
    return {folder.name: folder for folder in folders if folder}


def _from_cache(name: str, revision: str, allow_patterns: list[str] = _FILES) -> Path | None:
    """None if it is absent, or lacks a file of the list that the hub kept from its download."""
    with suppress(FileNotFoundError, ValueError):
        return Path(_snapshot(name, revision, allow_patterns, local_files_only=True))
    return None


@cache
def _can_download(name: str, commit: str) -> bool:
    with suppress(Exception):  # The hub passes on the errors of whichever HTTP client it uses.
        return bool(hf.model_info(name, revision=commit))
    return False


def _complete_snapshot(name: str, needs: tuple[Need, ...]) -> Path:
    commit = model_revision(name)
    folder = _from_cache(name, commit) if commit else None
    if not folder or _missing(folder, (*needs, _TOKENIZER_CONFIG) if TOKENIZER in needs else needs):
        try:
            folder = _download(name, commit or "main")
        except Exception as error:  # As in `_can_download`.
            folder = _cached_snapshots(name).get(str(commit))
            missing = _missing(folder, needs) if folder else []
            if missing or not folder:
                raise _download_error(name, error, missing) from None
    _loaded_commits[name] = folder.name
    return folder


def _download(name: str, revision: str) -> Path:
    from huggingface_hub.errors import RevisionNotFoundError
    from huggingface_hub.utils.tqdm import tqdm

    try:
        hf.model_info(name, revision=revision)
    except RevisionNotFoundError:
        log.warning("%s no longer has commit %s, so its main branch is used.", name, revision[:7])
        revision = "main"
    files = _snapshot(name, revision, dry_run=True, tqdm_class=partial(tqdm, disable=True))
    if size := sum(file.file_size for file in files if file.will_download):
        log.info("Downloading %s (%s MB) to %s.", name, f"{ceil(size / 1e6):,}", _hub_cache())
    folder = Path(_snapshot(name, revision))
    # A killed download leaves its temporary file, which the hub neither resumes nor deletes.
    for leftover in (folder.parents[1] / "blobs").glob("*.incomplete"):
        if leftover.with_name(leftover.name.partition(".")[0]).exists():
            leftover.unlink(missing_ok=True)
    return folder


def _download_error(name: str, error: Exception, missing: list[str]) -> GroundnliError:
    if isinstance(error, OSError) and error.errno in _CANNOT_WRITE:
        return GroundnliError(
            f"The model {name} cannot be saved in {_hub_cache()} ({error.strerror}). "
            "Make room there, or set HF_HUB_CACHE to another folder."
        )
    state = "is not a local folder and"
    if missing:
        state = f"is in the cache with no {missing[0]}, and that"
    reason = first_line(error.__cause__ or error).rstrip(".")
    return GroundnliError(
        f"The model {name} {state} could not be downloaded ({reason}). "
        "Check the name and the connection."
    )


def _snapshot(name: str, revision: str, allow_patterns: list[str] = _FILES, **options: Any) -> Any:
    return hf.snapshot_download(
        name, revision=revision, allow_patterns=allow_patterns, ignore_patterns=["*/*"], **options
    )


def _hub_cache() -> str:
    return hf.constants.HF_HUB_CACHE
