import pytest
import torch
from torch import nn

from groundnli.backends.eight_bits import EightBitLinear, use_eight_bits

on_x86 = pytest.mark.skipif(
    not torch.cpu.get_capabilities().get("avx2"), reason="eight bits need AVX2"
)


@on_x86
@torch.inference_mode()
def test_a_token_keeps_its_precision_beside_a_huge_channel_and_a_huge_batch_mate():
    torch.manual_seed(0)
    linear, tokens = nn.Linear(256, 96), torch.randn(2, 5, 256)
    linear.weight[:, 3] = 0
    tokens[..., 3] = 60
    tokens[1] *= 1000
    quick = EightBitLinear(linear)
    steps = tokens.abs().amax(-1, keepdim=True) / 127
    unrotated = linear((tokens / steps).round() * steps)
    ours, plain = (
        (outputs - linear(tokens)).norm(dim=-1) for outputs in (quick(tokens), unrotated)
    )
    assert (ours < 0.6 * plain).all()
    assert torch.allclose(quick(tokens)[0, :1], quick(tokens[0, :1]), atol=1e-6)
    assert torch.equal(quick(torch.zeros(1, 256))[0], linear.bias)


@on_x86
def test_a_layer_of_an_odd_width_is_left_as_it_is():
    model = nn.Sequential(nn.Linear(64, 10), nn.Linear(10, 3))
    use_eight_bits(model)
    assert [type(layer) for layer in model] == [EightBitLinear, nn.Linear]
