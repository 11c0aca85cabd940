"""Building blocks. None of them lets padding reach a result."""

import torch
from torch import Tensor, nn

from groundnli.core.labels import LABELS
from groundnli.trained.models.settings import Activation

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}


def pick(sequence: Tensor, places: Tensor) -> Tensor:
    """sequence: (batch, steps, width); places: (batch, picks) -> (batch, picks, width)"""
    return sequence.gather(1, places[..., None].expand(-1, -1, sequence.shape[-1]))


def reverse(sequence: Tensor, mask: Tensor) -> Tensor:
    """Each row back to front, with its padding still on the right."""
    steps = torch.arange(mask.shape[1], device=mask.device)
    return pick(sequence, torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps))


def last_step(sequence: Tensor, mask: Tensor) -> Tensor:
    """(batch, steps, width) -> (batch, width)"""
    return pick(sequence, mask.sum(1, keepdim=True) - 1)[:, 0]


def final_states(states: Tensor, mask: Tensor) -> Tensor:
    """Where each direction of a BiLSTM ends. (batch, steps, 2 * hidden) -> (batch, 2 * hidden)"""
    forward, backward = states.chunk(2, dim=-1)
    return torch.cat([last_step(forward, mask), backward[:, 0]], dim=-1)


def max_pool(sequence: Tensor, mask: Tensor) -> Tensor:
    """(batch, steps, width) -> (batch, width)"""
    return sequence.masked_fill(~mask[..., None], -torch.inf).max(dim=1).values


class Lstm(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, hidden, batch_first=True)

    def forward(self, inputs: Tensor, first: Tensor | None = None) -> Tensor:
        """inputs: (batch, steps, width); first: (batch, hidden) -> (batch, steps, hidden)"""
        state = None
        if first is not None:
            hidden = first.to(inputs.dtype)[None].contiguous()
            state = hidden, torch.zeros_like(hidden)
        states: Tensor = self.lstm(inputs, state)[0]
        return states


class Bidirectional(nn.Module):
    """One recurrent layer for each direction.

    Reversing rows, where torch would have them packed, keeps a CPU on its fused kernels.
    """

    def __init__(self, forwards: nn.Module, backwards: nn.Module) -> None:
        super().__init__()
        self.forwards, self.backwards = forwards, backwards

    def forward(
        self, inputs: Tensor, mask: Tensor, given: tuple[Tensor | None, ...] = (None, None)
    ) -> Tensor:
        """(batch, steps, width) -> (batch, steps, 2 * hidden). Each direction gets one `given`."""
        ahead = self.forwards(inputs, given[0])
        behind = self.backwards(reverse(inputs, mask), given[1])
        return torch.cat([ahead, reverse(behind, mask)], dim=-1)


def bilstm(width: int, hidden: int) -> Bidirectional:
    return Bidirectional(Lstm(width, hidden), Lstm(width, hidden))


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform, self.gate = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        gate = torch.sigmoid(self.gate(x))
        return gate * torch.tanh(self.transform(x)) + (1 - gate) * x


def classifier_head(width: int, hidden: int, activation: Activation, dropout: float) -> nn.Module:
    """Two feed-forward layers. (batch, width) -> (batch, 3) logits"""
    return nn.Sequential(
        nn.Dropout(dropout),
        nn.Linear(width, hidden),
        _ACTIVATIONS[activation](),
        nn.Dropout(dropout),
        nn.Linear(hidden, len(LABELS)),
    )
