"""The sentence-encoder classifier, with every published way of bringing in the photo."""

import torch
from torch import Tensor, nn

from groundnli.trained.models.attention import AttendingLstm
from groundnli.trained.models.inputs import Batch, Sentences, Sizes
from groundnli.trained.models.layers import (
    Bidirectional,
    bilstm,
    classifier_head,
    final_states,
    max_pool,
)
from groundnli.trained.models.settings import EncoderShape


class EncoderClassifier(nn.Module):
    def __init__(self, shape: EncoderShape, sizes: Sizes) -> None:
        super().__init__()
        self.shape = shape
        width = 2 * shape.hidden
        self.words = nn.Embedding(sizes.words, sizes.word_width, padding_idx=0)
        if shape.fusion != "none":
            self.photo = nn.Linear(
                sizes.region if shape.fusion == "attend" else sizes.pooled, width
            )
        if shape.fusion == "attend":
            self.reader = Bidirectional(
                AttendingLstm(sizes.word_width, width, shape.hidden, shape.operation),
                AttendingLstm(sizes.word_width, width, shape.hidden, shape.operation),
            )
        else:
            appended = width if shape.fusion == "par" else 0
            self.reader = bilstm(sizes.word_width + appended, shape.hidden)
        merges_one_side = shape.fusion == "merge" and shape.fuse_with != "both"
        parts = 1 + shape.premise + merges_one_side + shape.has_product
        self.head = classifier_head(
            parts * width, shape.head_width, shape.activation, shape.dropout
        )

    def forward(self, batch: Batch) -> Tensor:
        """-> (batch, 3) logits"""
        fusion, fuse_with = self.shape.fusion, self.shape.fuse_with
        v = None
        if fusion != "none":
            v = self.photo(batch.regions if fusion == "attend" else batch.pooled)
        sentences = {"premise": batch.premise} if self.shape.premise else {}
        sentences["hypothesis"] = batch.claim
        vectors = {
            name: self.encode(sentence, v if fuse_with in (name, "both") else None)
            for name, sentence in sentences.items()
        }
        parts = list(vectors.values())
        if fusion == "merge" and v is not None:
            merge = torch.mul if self.shape.operation == "mul" else torch.add
            if fuse_with == "both":
                parts = [merge(part, v) for part in parts]
            else:
                parts.append(merge(vectors[fuse_with], v))
        if self.shape.has_product:
            parts.append(vectors["premise"] * vectors["hypothesis"])
        logits: Tensor = self.head(torch.cat(parts, dim=-1))
        return logits

    def encode(self, sentences: Sentences, v: Tensor | None) -> Tensor:
        """v: (batch, 2 * hidden), or that for each region -> (batch, 2 * hidden)"""
        words, mask = self.words(sentences.words), sentences.mask
        if v is None or self.shape.fusion == "merge":
            states = self.reader(words, mask)
        elif self.shape.fusion == "init":
            states = self.reader(words, mask, v.chunk(2, dim=-1))
        elif self.shape.fusion == "par":
            beside_each_word = v[:, None].expand(-1, words.shape[1], -1)
            states = self.reader(torch.cat([words, beside_each_word], dim=-1), mask)
        else:
            states = self.reader(words, mask, (v, v))
        return (max_pool if self.shape.pooling == "max" else final_states)(states, mask)
