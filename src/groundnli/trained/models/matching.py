"""Multi-perspective matching (Wang, Hamza and Florian 2017), between sentences and photos.

As written, it builds a batch x M x N x perspectives x width tensor. That is never needed: a
cosine's numerator is one product with `w * u`, and its norms are products of squares.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from groundnli.trained.models.layers import pick
from groundnli.trained.models.settings import Strategy

_TINY = 1e-12


class Side(NamedTuple):
    """One direction of a sentence, or the regions of a photo."""

    states: Tensor
    """(batch, steps, width)"""
    mask: Tensor
    """(batch, steps)"""
    summary: Tensor
    """(batch, width): the final state, or the mean region."""


def _inverse_norms(a: Tensor, w: Tensor) -> Tensor:
    """1 / |w_k * a|. a: (batch, steps, width) -> (batch, steps, perspectives)"""
    return (a.square() @ w.square().T).clamp_min(_TINY).rsqrt()


def perspective_cosine(a: Tensor, b: Tensor, w: Tensor, u: Tensor) -> Tensor:
    """cos(w_k * a, u_k * b) for each perspective k.

    a, b: (batch, steps, width); w, u: (perspectives, width) -> (batch, steps, perspectives)
    """
    return (a * b) @ (w * u).T * _inverse_norms(a, w) * _inverse_norms(b, u)


def pairwise_perspective_cosine(a: Tensor, b: Tensor, w: Tensor, u: Tensor) -> Tensor:
    """cos(w_k * a_i, u_k * b_j) for every i, k and j.

    a: (batch, m, width); b: (batch, n, width) -> (batch, m, perspectives, n)
    """
    weighted = a[:, :, None] * (w * u).to(a.dtype)
    products = (weighted.flatten(1, 2) @ b.mT).unflatten(1, weighted.shape[1:3])
    cosines: Tensor = products * _inverse_norms(a, w)[..., None] * _inverse_norms(b, u).mT[:, None]
    return cosines


def pairwise_cosine(a: Tensor, b: Tensor) -> Tensor:
    """a: (batch, m, width); b: (batch, n, width) -> (batch, m, n)"""
    return nn.functional.normalize(a, dim=-1) @ nn.functional.normalize(b, dim=-1).mT


def counterpart(strategy: Strategy, cosines: Tensor, other: Side) -> Tensor:
    """What each position is compared with. cosines: (batch, m, n) -> (batch, m or 1, width)"""
    padding = ~other.mask[:, None]
    if strategy == "full":
        return other.summary[:, None]
    if strategy == "max-attentive":
        return pick(other.states, cosines.masked_fill(padding, -torch.inf).argmax(-1))
    weights = cosines.masked_fill(padding, 0)
    # The weighted mean divides by the weights' sum, which can be near zero. The cosine that
    # follows ignores scale, so the sum's sign does the same work with no division.
    return (weights @ other.states) * weights.sum(-1, keepdim=True).sign()


class Matcher(nn.Module):
    """Matches two sides both ways, in one LSTM direction. Each strategy has its own weights."""

    def __init__(
        self, strategies: Sequence[Strategy], perspectives: int, width: int, *, two_sided: bool
    ) -> None:
        super().__init__()
        self.strategies = strategies
        # A sentence and a photo each have their own weights. Two sentences share theirs.
        self.weights = nn.Parameter(
            torch.empty(len(strategies), 1 + two_sided, perspectives, width)
        )
        nn.init.normal_(self.weights, std=(2 / width) ** 0.5)

    def forward(self, a: Side, b: Side) -> tuple[Tensor, Tensor]:
        """-> (batch, m, strategies * perspectives) for a, and (batch, n, the same) for b"""
        cosines = pairwise_cosine(a.states, b.states)
        of_a, of_b = [], []
        for strategy, weights in zip(self.strategies, self.weights, strict=True):
            w, u = weights[0], weights[-1]
            if strategy == "max-pooling":
                every = pairwise_perspective_cosine(a.states, b.states, w, u)
                of_a.append(every.masked_fill(~b.mask[:, None, None], -1).max(dim=3).values)
                of_b.append(every.masked_fill(~a.mask[..., None, None], -1).max(dim=1).values.mT)
            else:
                of_a.append(perspective_cosine(a.states, counterpart(strategy, cosines, b), w, u))
                of_b.append(
                    perspective_cosine(b.states, counterpart(strategy, cosines.mT, a), u, w)
                )
        return torch.cat(of_a, dim=-1), torch.cat(of_b, dim=-1)
