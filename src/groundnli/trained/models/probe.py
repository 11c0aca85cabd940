"""A linear head on a pretrained model's hidden state."""

import torch
from torch import Tensor, nn

from groundnli.core.labels import LABELS
from groundnli.trained.models.inputs import Batch, Sizes


class Probe(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(sizes.pooled))
        self.register_buffer("spread", torch.ones(sizes.pooled))
        self.head = nn.Linear(sizes.pooled, len(LABELS))
        nn.init.zeros_(self.head.weight)

    def standardise_by(self, states: Tensor) -> None:
        """A few of a language model's units are far larger than the rest. states: (n, width)"""
        self.mean = states.mean(dim=0)
        self.spread = states.std(dim=0, correction=0).clamp_min(1e-3)

    def forward(self, batch: Batch) -> Tensor:
        """-> (batch, 3) logits"""
        logits: Tensor = self.head((batch.pooled - self.mean) / self.spread)
        return logits
