"""A back end that has been used can be pickled, and works in a forked process."""

import multiprocessing
import pickle

import numpy as np
import pytest
import torch
from PIL import Image
from tiny_text_models import saved_bert, saved_deberta
from tiny_vision_models import llava, saved, smolvlm

from groundnli.backends.chat_vision import ChatVision
from groundnli.backends.cross_encoder import CrossEncoder
from groundnli.backends.protocols import Query
from groundnli.backends.sentence_encoder import SentenceEncoder
from groundnli.backends.smolvlm.backend import SmolVLM
from groundnli.runtime.hardware import Compute


def ask(backend, text):
    if isinstance(backend, SentenceEncoder):
        return backend.encode([text]).ravel().tolist()
    if isinstance(backend, CrossEncoder):
        return list(backend.infer([("a dog", text)])[0].values())
    return next(backend.margins([Query(Image.new("RGB", (9, 9), text), [text])]))


@pytest.fixture(
    params=[
        "smolvlm onnx",
        "smolvlm torch",
        "llava torch",
        "deberta onnx",
        "deberta torch",
        "bert ",
    ]
)
def used_backend(request, tmp_path, conversions, monkeypatch):
    """With two threads, so that each runtime has a pool that a forked process lacks."""
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    (kind, runtime), folder = request.param.split(" "), tmp_path / "model"
    if kind == "bert":
        saved_bert(folder)
        backend = SentenceEncoder(str(folder), "cpu")
    elif kind == "deberta":
        saved_deberta(folder)
        backend = CrossEncoder(str(folder), Compute("cpu", runtime))
    elif kind == "llava":
        saved(folder, *llava())
        backend = ChatVision(str(folder), Compute("cpu", runtime))
    else:
        saved(folder, *smolvlm())
        backend = SmolVLM(str(folder), Compute("cpu", runtime), "Does")
    ask(backend, "red")
    yield backend
    torch.set_num_threads(threads)


def test_a_pickled_back_end_is_small_and_answers_alike(used_backend):
    pickled = pickle.dumps(used_backend)
    assert len(pickled) < 1000
    assert ask(pickle.loads(pickled), "blue") == ask(used_backend, "blue")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_back_end_answers_alike_in_a_forked_process(used_backend):
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(ask(used_backend, "blue")), daemon=True)
    child.start()
    try:
        assert np.allclose(answers.get(timeout=60), ask(used_backend, "blue"), atol=1e-4)
    finally:
        child.kill()
