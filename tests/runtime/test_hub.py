import pytest

from groundnli import GroundnliError, load_judge
from groundnli.judging.models import SNLI_TEXT_MODEL as NAME
from groundnli.runtime import hub


@pytest.fixture
def cache_with(monkeypatch, tmp_path):
    """Makes a model cache that holds some files of one commit, as another program would."""
    monkeypatch.setattr(hub, "_fetched", hub._fetched.__wrapped__)

    def make(commit, *files):
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        repository = tmp_path / f"models--{NAME.replace('/', '--')}"
        for folder in ("refs", f"snapshots/{commit}"):
            (repository / folder).mkdir(parents=True)
        (repository / "refs/main").write_text(commit)
        for file in files:
            (repository / "snapshots" / commit / file.name).symlink_to(file.resolve())

    return make


@pytest.mark.model
def test_weights_cached_without_their_tokenizer_are_completed(cache_with, monkeypatch):
    whole = hub.model_folder(NAME)
    cache_with(whole.name, whole / "config.json", whole / "model.safetensors")
    judge = load_judge(whole=True, trust="premise")
    pair = ("A cat sleeps.", None, "A dog runs on the beach.")
    with monkeypatch.context() as offline:
        offline.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        with pytest.raises(GroundnliError, match="in the cache with no tokenizer"):
            judge.check(*pair)
    assert judge.check(*pair).label != "entailment"
    assert (hub.model_folder(NAME) / "tokenizer.json").exists()


def test_offline_another_revision_serves_and_is_named(cache_with, monkeypatch, tmp_path):
    (tmp_path / "model.safetensors").touch()
    cache_with("1" * 40, tmp_path / "model.safetensors")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert hub.model_folder(NAME).name == hub.model_revision(NAME) == "1" * 40


def test_a_folder_with_no_tokenizer_is_refused(tmp_path):
    (tmp_path / "model.safetensors").touch()
    with pytest.raises(GroundnliError, match="has no tokenizer"):
        hub.model_folder(str(tmp_path), hub.TOKENIZER)
