"""NumPy arrays and torch tensors as pictures."""

from typing import Any

from PIL import Image

from groundnli.core.errors import PhotoError

_CHANNELS = (1, 3, 4)


def is_array(photo: object) -> bool:
    return hasattr(photo, "ndim")


def as_picture(array: Any) -> Image.Image:
    """Grey, RGB or RGBA, with the channels first or last, from 0 to 255 or as floats up to 1."""
    import numpy as np

    if hasattr(array, "detach"):
        array = array.detach().cpu()
        array = array.float() if array.is_floating_point() else array
    pixels = np.asarray(array)
    shape = pixels.shape
    if pixels.ndim == 4 and len(pixels) == 1:
        pixels = pixels[0]
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    elif pixels.ndim == 3 and pixels.shape[-1] not in _CHANNELS:
        pixels = np.moveaxis(pixels, 0, -1)
    if pixels.ndim != 3 or pixels.shape[-1] not in _CHANNELS or not pixels.size:
        raise PhotoError(f"an array of shape {shape} is not one grey, RGB or RGBA picture")
    low, high = float(pixels.min()), float(pixels.max())
    if pixels.dtype == np.uint16:
        pixels = pixels / 257
    # Resizing overshoots a little. Normalising for a model goes much further.
    elif pixels.dtype.kind in "fb" and low > -0.25 and high < 1.25:
        pixels = pixels * 255.0
    elif not (low >= 0 and high <= 255):
        raise PhotoError(
            f"the array's values run from {low:.3g} to {high:.3g}, not from 0 to 1 or to 255. "
            "Give the picture before it is normalised"
        )
    pixels = pixels.round().clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)
