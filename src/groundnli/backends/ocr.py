"""Reading the print in a picture, with RapidOCR and the models that come in its wheel."""

from functools import cached_property
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from groundnli.backends.onnx.sessions import quiet_runtime
from groundnli.core.examples import Photo
from groundnli.formats.photos import open_photo
from groundnli.runtime.hardware import cpu_threads
from groundnli.runtime.processes import PerProcess

LONGEST_SIDE = 1600
MIN_CONFIDENCE = 0.8
MIN_LINE_PIXELS = 9
"""A line that is lower, or less sure, is too small to read. A misread digit could match."""

_MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
_SHORTEST_SIDE = 480
"""A narrower picture is padded, or the detector would scale it up without bound."""


class Line(NamedTuple):
    text: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, as shares of the picture's width and height."""
    slope: float = 0
    """How far its top edge falls across the picture's width, as a share of the height."""


class Ocr(PerProcess):
    def lines(self, photo: Photo) -> list[Line]:
        picture = open_photo(photo, LONGEST_SIDE)
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        if picture.height < MIN_LINE_PIXELS:
            return []
        width, height = (max(side, _SHORTEST_SIDE) for side in picture.size)
        page = Image.new("RGB", (width, height), "white")
        page.paste(picture)
        found, lines = self._engine(page), []
        if not getattr(found, "txts", None):
            return []
        for text, corners, score in zip(found.txts, found.boxes, found.scores, strict=True):
            first, last = corners.min(0), corners.max(0)
            if score >= MIN_CONFIDENCE and last[1] - first[1] >= MIN_LINE_PIXELS:
                box = (np.concatenate([first, last]) / (picture.size * 2)).clip(0, 1).round(3)
                across, down = (corners[1] - corners[0]) / picture.size
                lines.append(Line(text, tuple(box.tolist()), float(down / max(across, 1e-6))))
        return lines

    @cached_property
    def _engine(self) -> Any:
        quiet_runtime()
        from rapidocr import RapidOCR

        # Given no path, it would download a model whose checksum it does not know.
        paths = {
            f"{n}.model_path": str(files("rapidocr") / "models" / f) for n, f in _MODELS.items()
        }
        settings = {
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "EngineConfig.onnxruntime.intra_op_num_threads": cpu_threads(),
        }
        return RapidOCR(params=paths | settings)
