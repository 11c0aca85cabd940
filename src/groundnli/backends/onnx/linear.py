"""Linear layers in eight-bit integers.

The runtime's own dynamic quantization does not serve. It has one scale for a whole batch, so a
claim's score would depend on its batch mates, and the few huge channels of these models would
leave no precision for the rest. Here each token has its own scale, and a Hadamard rotation first
spreads those channels over their neighbours (Ashkboos et al. 2024, QuaRot). No sample is needed.
"""

from math import gcd
from typing import Any

import numpy as np
from scipy.linalg import hadamard

from groundnli.backends.onnx.checkpoint import Module
from groundnli.backends.onnx.graph import Value

_BLOCK = 64
_ZERO_POINT = np.uint8(128)
_MAX_INPUT = 127


def linear(x: Value, *layers: Module) -> Value:
    """(tokens, inputs) -> (tokens, outputs). Several layers' outputs come side by side."""
    if x.graph.weight_bits is None:
        return float_linear(x, *layers)
    weight, bias = _concatenate(layers)
    width = weight.shape[1]
    block = gcd(_BLOCK, width)
    rotation = (hadamard(block) / block**0.5).astype(np.float32)

    weight = (weight.reshape(-1, block) @ rotation).reshape(-1, width)
    weight_scales = abs(weight).max(1).clip(1e-12) / (2 ** (x.graph.weight_bits - 1) - 1)
    int_weight = (weight / weight_scales[:, None]).round().astype(np.int8).T

    rotated = (x.reshape(-1, block) @ rotation).reshape(-1, width)
    lowest, highest = (rotated.then(end, [1]) for end in ("ReduceMin", "ReduceMax"))
    absmax = highest.then("Max", lowest.then("Neg"), 1e-12)
    int_x = rotated.then("Div", absmax).then("QuantizeLinear", 1 / _MAX_INPUT, _ZERO_POINT)
    product = int_x.then(
        "com.microsoft.MatMulIntegerToFloat", int_weight, 1 / _MAX_INPUT, weight_scales, _ZERO_POINT
    )
    return _plus(product * absmax, bias)


def float_linear(x: Value, *layers: Module) -> Value:
    weight, bias = _concatenate(layers)
    return _plus(x.then("MatMul", weight.T), bias)


def _plus(x: Value, bias: Any) -> Value:
    return x if bias is None else x.then("Add", bias)


def _concatenate(layers: tuple[Module, ...]) -> tuple[Any, Any]:
    bias = np.concatenate([layer.bias for layer in layers]) if "bias" in layers[0] else None
    return np.concatenate([layer.weight for layer in layers]), bias
