"""A BERT encoder in ONNX Runtime."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from groundnli.backends.loading import read_json
from groundnli.backends.onnx.sessions import Builders, load_sessions


class OnnxBert:
    def __init__(self, name: str, folder: Path) -> None:
        def builders() -> Builders:
            from groundnli.backends.onnx.checkpoint import Module
            from groundnli.backends.onnx.encoder_graphs import bert

            config = read_json(folder / "config.json")
            return {"encoder": partial(bert, model=Module.of_checkpoint(folder), config=config)}

        self._session = load_sessions(name, None, builders)["encoder"]

    def __call__(self, ids: NDArray[np.int64], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
        """ids, mask: (texts, longest) -> the last hidden states: (texts, longest, width)"""
        feed = {"ids": ids, "lengths": mask.sum(1, dtype=np.int32)}
        return np.asarray(self._session.run(["states"], feed)[0])
