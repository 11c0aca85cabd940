"""Applying LoRA factors to a language model in torch, for judging and for training."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


@contextmanager
def with_lora(layers: nn.Module, tensors: Mapping[str, Tensor]) -> Iterator[None]:
    """Within the block, each map that has factors gives W x + x A B."""
    with ExitStack() as hooks:
        for name in (key.removesuffix(".a") for key in tensors if key.endswith(".a")):
            update = partial(_add_update, tensors[f"{name}.a"], tensors[f"{name}.b"])
            hooks.enter_context(layers.get_submodule(name).register_forward_hook(update))
        yield


def _add_update(a: Tensor, b: Tensor, _: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    low = inputs[0].flatten(0, -2) @ a.to(output)
    return torch.addmm(output.flatten(0, -2), low, b.to(output)).view_as(output)
