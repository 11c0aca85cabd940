"""Linear layers in eight-bit integers.

The runtime's own dynamic quantization does not serve. It has one scale for a whole batch, so a
claim's score would depend on its batch mates, and the few huge channels of these models would
leave no precision for the rest. Here each token has its own scale, and a Hadamard rotation first
spreads those channels over their neighbours (Ashkboos et al. 2024, QuaRot). No sample is needed.
"""

from math import gcd

import numpy as np
import torch
from scipy.linalg import hadamard
from torch import nn

from groundnli.backends.converted.graph import Value

_BLOCK = 64
_ZERO = np.uint8(128)
_LARGEST_INPUT = 127


def linear(tokens: Value, *layers: nn.Linear) -> Value:
    """(tokens, inputs) -> (tokens, outputs). Several layers' outputs come side by side."""
    if tokens.graph.weight_bits is None:
        return float_linear(tokens, *layers)
    weights, bias = _joined(layers)
    width = weights.shape[1]
    block = gcd(_BLOCK, width)
    rotation = torch.tensor(hadamard(block) / block**0.5, dtype=torch.float32)

    weights = (weights.view(-1, block) @ rotation).view(-1, width)
    steps = weights.abs().amax(1).clamp_min(1e-12) / (2 ** (tokens.graph.weight_bits - 1) - 1)
    whole_weights = (weights / steps[:, None]).round().to(torch.int8).T

    rotated = (tokens.reshape(-1, block) @ rotation).reshape(-1, width)
    lowest, highest = (rotated.then(end, [1]) for end in ("ReduceMin", "ReduceMax"))
    reach = highest.then("Max", lowest.then("Neg"), 1e-12)
    whole = rotated.then("Div", reach).then("QuantizeLinear", 1 / _LARGEST_INPUT, _ZERO)
    product = whole.then(
        "com.microsoft.MatMulIntegerToFloat", whole_weights, 1 / _LARGEST_INPUT, steps, _ZERO
    )
    return product * reach if bias is None else product * reach + bias


def float_linear(tokens: Value, *layers: nn.Linear) -> Value:
    weights, bias = _joined(layers)
    return tokens @ weights.T if bias is None else tokens @ weights.T + bias


def _joined(layers: tuple[nn.Linear, ...]) -> tuple[torch.Tensor, torch.Tensor | None]:
    weights = torch.cat([layer.weight for layer in layers]).float()
    return weights, None if layers[0].bias is None else torch.cat([own.bias for own in layers])
