import errno
import os

import pytest
from huggingface_hub import file_download

from groundnli import GroundnliError
from groundnli.runtime import hub

NAME = "sentence-transformers/all-MiniLM-L6-v2"
PINNED, OTHER = hub.PINNED[NAME], "1" * 40
WHOLE = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")


@pytest.fixture
def repository(monkeypatch, tmp_path):
    """The model's folder in an empty cache, in a process that has loaded nothing."""
    monkeypatch.setattr(hub, "_loaded_commits", {})
    monkeypatch.setattr(hub, "_can_download", hub._can_download.__wrapped__)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return tmp_path / f"models--{NAME.replace('/', '--')}"


@pytest.fixture
def offline(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def add_snapshot(repository, commit, *files):
    """Some files of a commit, as another program would leave them. It becomes the main branch."""
    for folder in ("refs", "blobs", f"snapshots/{commit}"):
        (repository / folder).mkdir(parents=True, exist_ok=True)
    (repository / "refs/main").write_text(commit)
    for file in files:
        (repository / "snapshots" / commit / file).touch()


@pytest.mark.parametrize(
    ("pinned_files", "loaded"),
    [(WHOLE, PINNED), (WHOLE[:1], OTHER), (WHOLE[:2], OTHER), ((), OTHER)],
)
def test_offline_the_commit_that_is_reported_is_the_one_that_is_loaded(
    repository, offline, pinned_files, loaded
):
    add_snapshot(repository, PINNED, *pinned_files)
    add_snapshot(repository, OTHER, *WHOLE)
    assert hub.model_revision(NAME) == loaded
    assert hub.model_folder(NAME, hub.TOKENIZER).name == loaded


def test_a_loaded_model_keeps_its_commit_when_the_cache_changes(repository, offline):
    add_snapshot(repository, OTHER, *WHOLE)
    hub.model_folder(NAME)
    add_snapshot(repository, PINNED, *WHOLE)
    assert hub.model_revision(NAME) == OTHER


def test_offline_weights_without_their_tokenizer_are_refused(repository, offline):
    add_snapshot(repository, PINNED, *WHOLE[:2])
    with pytest.raises(GroundnliError, match="in the cache with no tokenizer"):
        hub.model_folder(NAME, hub.TOKENIZER)


@pytest.mark.model
def test_a_download_that_was_killed_is_announced_finished_and_tidied(repository, caplog):
    caplog.set_level("INFO", "groundnli")
    add_snapshot(repository, PINNED, "model.safetensors")
    add_snapshot(repository, OTHER, *WHOLE)
    tokenizer_blob = "cb202bfe2e3c98645018a6d12f182a434c9d3e02"
    (leftover := repository / f"blobs/{tokenizer_blob}.0123abcd.incomplete").touch()
    assert hub.model_revision(NAME) == PINNED
    folder = hub.model_folder(NAME, hub.TOKENIZER)
    assert folder.name == PINNED
    assert (folder / "tokenizer.json").stat().st_size > 0
    assert f"Downloading {NAME} (1 MB) to {repository.parent}." in caplog.text
    assert not leftover.exists()


@pytest.mark.model
def test_a_download_to_a_full_disk_says_so(repository, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(file_download, "_download_to_tmp_and_move", full_disk)
    with pytest.raises(GroundnliError, match=r"No space left.*HF_HUB_CACHE"):
        hub.model_folder(NAME)


def test_a_folder_with_no_tokenizer_is_refused(tmp_path):
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(GroundnliError, match="has no tokenizer"):
        hub.model_folder(str(tmp_path), hub.TOKENIZER)
