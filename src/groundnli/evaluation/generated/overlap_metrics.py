"""BLEU, METEOR and CIDEr, from pycocoevalcap."""

import logging
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from groundnli.claims.overlap import words_in
from groundnli.core.errors import needing_extra

log = logging.getLogger(__name__)

References = Sequence[Sequence[str]]


class OverlapMetrics:
    """Texts are tokenised here, since the library's own tokenizer needs Java."""

    def __init__(self) -> None:
        with needing_extra("metrics", "Scoring sentences"):
            from pycocoevalcap.bleu.bleu import Bleu
            from pycocoevalcap.cider.cider import Cider
        self._bleu, self._cider = Bleu(4), Cider()

    def scores(self, texts: Sequence[str], references: References) -> dict[str, float]:
        tables = _tables(texts, references)
        bleus, _ = self._bleu.compute_score(*tables, verbose=0)
        scores = {f"bleu_{n}": float(bleu) for n, bleu in enumerate(bleus, 1)}
        if self._meteor is not None:
            try:
                scores["meteor"] = float(self._meteor.compute_score(*tables)[0])
            except (OSError, ValueError):
                # The library keeps its lock after a failure, and would then hang as it is deleted.
                self._meteor.lock.release()
                with suppress(OSError):
                    self._meteor.meteor_p.stdin.close()
                self._meteor = None
                log.warning("METEOR is left out: Java stopped while it ran.")
        return scores | {"cider": float(self._cider.compute_score(*tables)[0])}

    def ciders(self, texts: Sequence[str], references: References) -> list[float]:
        return [float(score) for score in self._cider.compute_score(*_tables(texts, references))[1]]

    @cached_property
    def _meteor(self) -> Any:
        # macOS has a `java` that only asks for Java to be installed.
        java = shutil.which("java")
        if (
            not java
            or subprocess.run([java, "-version"], capture_output=True, check=False).returncode
        ):
            log.warning("METEOR is left out: it needs Java, and no working `java` was found.")
            return None
        from pycocoevalcap.meteor.meteor import Meteor

        return Meteor()


def _tables(texts: Sequence[str], references: References) -> list[dict[int, list[str]]]:
    return [
        {place: [" ".join(words_in(text)) or "-" for text in row] for place, row in enumerate(rows)}
        for rows in (references, [[text] for text in texts])
    ]
