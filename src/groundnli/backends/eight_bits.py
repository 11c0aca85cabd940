"""Linear layers in eight-bit integers, for x86 processors that cannot compute in sixteen bits.

torch's own dynamic quantization does not serve. It has one scale for a whole batch, so a claim's
score would depend on its batch mates, and the few huge channels of these models would leave no
precision for the rest. Here each token has its own scale, and a Hadamard rotation first spreads
those channels over their neighbours (Ashkboos et al. 2024, QuaRot).
"""

from functools import cache

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_BLOCK = 64
_ZERO = 128
_LARGEST_INPUT = 127
# AVX2 adds two products in sixteen bits, which weights of a full eight would overflow.
_LARGEST_WEIGHT = 63


def use_eight_bits(*parts: nn.Module) -> None:
    """Replace the linear layers of these parts of a model, in place."""
    for parent in [module for part in parts for module in part.modules()]:
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear) and child.in_features % _BLOCK == 0:
                setattr(parent, name, EightBitLinear(child))


class EightBitLinear(nn.Module):
    @torch.no_grad()
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        rotated, scales = _rotated(linear.weight.float(), _LARGEST_WEIGHT)
        self._weights = torch.ops.onednn.qlinear_prepack(rotated.round_().to(torch.int8), None)
        self._scales, self._zeros = scales[:, 0], torch.zeros(len(scales), dtype=torch.long)
        self._bias = None if linear.bias is None else linear.bias.to(torch.float32, copy=True)

    def forward(self, inputs: Tensor) -> Tensor:
        rotated, scales = _rotated(inputs.flatten(0, -2), _LARGEST_INPUT)
        whole = rotated.add_(_ZERO + 0.5).short().to(torch.uint8)  # Faster than in one step.
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(whole, 1.0, _ZERO),
            *(self._weights, self._scales, self._zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),  # No bias, rounding or activation.
        ).mul_(scales)
        if self._bias is not None:
            outputs += self._bias
        return outputs.view(*inputs.shape[:-1], -1)


def _rotated(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """The rows, rotated and stretched to reach `largest`, and the scales that shrink them back."""
    rotated = (rows.reshape(-1, _BLOCK) @ _rotation()).view(rows.shape)
    reach = torch.maximum(rotated.amax(1, keepdim=True), -rotated.amin(1, keepdim=True))
    scales = reach.clamp_min(1e-12) / largest
    return rotated.div_(scales), scales


@cache
def _rotation() -> Tensor:
    return torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5, dtype=torch.float32)
