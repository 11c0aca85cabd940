"""An LSTM that looks at a fresh mix of the photo's regions before each word."""

import torch
from torch import Tensor, nn

from groundnli.trained.models.settings import Operation


class MultiplicativeAttention(nn.Module):
    """e_i = a_i' W s, with W stored times sqrt(width): unscaled, training is unstable."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, hidden, bias=False)
        self._scale: float = width**-0.5

    def forward(self, keys: Tensor, state: Tensor) -> Tensor:
        """keys: `key(a)`, (batch, regions, hidden); state: (batch, hidden) -> (batch, regions)"""
        return (keys * state[:, None].to(keys.dtype)).sum(-1) * self._scale


class AdditiveAttention(nn.Module):
    """e_i = u' tanh(W a_i + U s). Without tanh, the weights would not depend on s."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(width, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)

    def forward(self, keys: Tensor, state: Tensor) -> Tensor:
        """keys: `key(a)`, (batch, regions, hidden); state: (batch, hidden) -> (batch, regions)"""
        energies: Tensor = self.energy(torch.tanh(keys + self.query(state)[:, None]))
        return energies[..., 0]


class AttendingLstm(nn.Module):
    def __init__(self, word_width: int, region_width: int, hidden: int, kind: Operation) -> None:
        super().__init__()
        attention = MultiplicativeAttention if kind == "mul" else AdditiveAttention
        self.attention = attention(region_width, hidden)
        self.cell = nn.LSTMCell(word_width + region_width, hidden)

    def forward(self, words: Tensor, regions: Tensor) -> Tensor:
        """words: (batch, steps, width); regions: (batch, n, width) -> (batch, steps, hidden)"""
        keys = self.attention.key(regions)
        state = memory = words.new_zeros(len(words), self.cell.hidden_size)
        states = []
        for word in words.unbind(1):
            weights = self.attention(keys, state).softmax(-1)
            glimpse = (weights[:, None] @ regions)[:, 0]
            state, memory = self.cell(torch.cat([word, glimpse], dim=-1), (state, memory))
            states.append(state)
        return torch.stack(states, dim=1)
