"""The word vectors that a model starts from."""

import logging
from pathlib import Path

import torch
from torch import Tensor

from groundnli.core.errors import GroundnliError
from groundnli.trained.words.glove import read_glove
from groundnli.trained.words.vocabulary import PAD, Vocabulary

log = logging.getLogger(__name__)

_SPREAD = 0.4
"""About GloVe's standard deviation. The published learning rates were chosen for it."""


def starting_vectors(source: str, vocabulary: Vocabulary, random_width: int) -> Tensor:
    """From "random", a GloVe-format file or a Hugging Face model. -> (words, width)"""
    if source == "random":
        vectors = torch.randn(len(vocabulary), random_width) * _SPREAD
    elif Path(source).is_file():
        vectors = _from_glove(Path(source), vocabulary)
    elif Path(source).suffix in (".txt", ".vec", ".gz"):
        raise GroundnliError(f"word_vectors = {source}: no such file.")
    else:
        vectors = _from_model(source, vocabulary)
    vectors[PAD] = 0
    return vectors


def _from_glove(path: Path, vocabulary: Vocabulary) -> Tensor:
    known = read_glove(path, set(vocabulary.words))
    log.info("%s has %s of the %s words.", path, f"{len(known):,}", f"{len(vocabulary):,}")
    vectors = torch.randn(len(vocabulary), len(next(iter(known.values())))) * _SPREAD
    for number, vector in zip(vocabulary.numbers(known), known.values(), strict=True):
        vectors[number] = torch.from_numpy(vector)
    return vectors


def _from_model(name: str, vocabulary: Vocabulary) -> Tensor:
    """Each word is the mean of its pieces' input embeddings."""
    from transformers import AutoModel, AutoTokenizer

    from groundnli.backends.loading import opening_model
    from groundnli.backends.torch_loading import SAFE_LOADING, from_pretrained

    with opening_model(name) as folder:
        tokenizer = from_pretrained(AutoTokenizer, folder)
        model = from_pretrained(AutoModel, folder, **SAFE_LOADING)
    table = model.get_input_embeddings().weight.detach().float()
    # To a byte-level tokenizer, only what follows a space is a whole word.
    pieces = tokenizer([f" {word}" for word in vocabulary.words], add_special_tokens=False)
    vectors = torch.stack([table[ids or [0]].mean(dim=0) for ids in pieces["input_ids"]])
    vectors -= vectors.mean(dim=0)
    return vectors * (_SPREAD / vectors.std())
