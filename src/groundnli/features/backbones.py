"""A pooled vector and a 7 x 7 grid of regions, from any timm model."""

from collections.abc import Sequence
from math import isqrt
from pathlib import Path
from typing import Any

import timm
import torch
from PIL.Image import Image
from timm.data.config import resolve_model_data_config
from timm.data.transforms_factory import create_transform
from torch import Tensor

from groundnli.core.errors import GroundnliError, first_line
from groundnli.features.store import Features, as_features
from groundnli.runtime.hub import model_folder

GRID = 7


class Backbone:
    def __init__(self, name: str, device: torch.device) -> None:
        folder = model_folder(_repository(name))
        if not (folder / "model.safetensors").exists():
            # timm would go on to look for a pickle.
            raise GroundnliError(f"The backbone {name} has no model.safetensors.")
        try:
            self._model: Any = timm.create_model(f"local-dir:{folder}", pretrained=True)
        except (OSError, KeyError, ValueError, RuntimeError) as error:
            raise GroundnliError(f"{name} is not a timm model ({first_line(error)}).") from None
        self._model.to(device).eval()
        self._device = device
        # A claim can be about any part of the photo, so nothing is cropped away.
        whole = resolve_model_data_config(self._model) | {"crop_pct": 1, "crop_mode": "squash"}
        self._transform = create_transform(**whole)

    def pixels(self, photo: Image) -> Tensor:
        pixels: Tensor = self._transform(photo)
        return pixels

    @torch.inference_mode()
    def features(self, pixels: Sequence[Tensor]) -> list[Features]:
        last_map = self._model.forward_features(torch.stack(list(pixels)).to(self._device))
        pooled = self._model.forward_head(last_map, pre_logits=True)
        grid = torch.nn.functional.adaptive_avg_pool2d(self._channels_first(last_map).cpu(), GRID)
        return as_features(pooled=pooled.cpu().numpy(), regions=grid.flatten(2).mT.numpy())

    def _channels_first(self, last_map: Tensor) -> Tensor:
        if last_map.ndim == 3:
            # A transformer's patches come after its class and register tokens.
            side = isqrt(last_map.shape[1])
            return torch.unflatten(last_map[:, -side * side :].mT, 2, (side, side))
        channels_last = getattr(self._model, "output_fmt", None) == "NHWC"
        return last_map.permute(0, 3, 1, 2) if channels_last else last_map


def _repository(name: str) -> str:
    if Path(name).is_dir() or "/" in name:
        return name.removeprefix("hf-hub:")
    try:
        config = timm.get_pretrained_cfg(name, allow_unregistered=False)
    except RuntimeError:
        config = None
    if config is None or not config.hf_hub_id:
        raise GroundnliError(f'The backbone "{name}" is not a pretrained timm model or a folder.')
    return config.hf_hub_id
