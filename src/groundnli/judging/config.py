"""The default judge's settings, and the signature that names them."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from groundnli.runtime.files import file_hash, text_hash
from groundnli.runtime.hub import model_signature

if TYPE_CHECKING:
    from groundnli.backends.adapter import Adapter
    from groundnli.judging.backends import Backends

Preset = Literal["fast", "balanced", "accurate"]
DEFAULT_PRESET: Preset = "balanced"
Trust = Literal["either", "premise"]
"""`either`: a source that settles a claim stands. `premise`: SNLI's conventions hold."""

_PIPELINE_FILES = (
    "backends/**/*.py",
    "claims/**/*.py",
    "core/*.py",
    "formats/photos.py",
    "judging/**/*.py",
    "judging/*.json",
    "values/*.py",
)
_PIPELINE_LIBRARIES = (
    "markdown-it-py",
    "pillow",
    "rapidocr",
    "sentencex",
    "textblob",
    "tokenizers",
)


@dataclass(frozen=True)
class JudgeConfig:
    backends: "Backends"
    preset: Preset = DEFAULT_PRESET
    whole: bool = False
    """Whether a claim is one fact, and is not split."""
    trust: Trust = "either"
    adapter: "Adapter | None" = None

    @property
    def side(self) -> int | None:
        """Only `fast` reads a smaller photo, which costs too much quality for the others."""
        return self.adapter.info.side if self.adapter and self.preset == "fast" else None

    @property
    def signature(self) -> str:
        """All that decides the features."""
        names = self.backends.names
        identities = list(map(self.backends.identity, names))
        revisions = dict.fromkeys((own.revision or "unknown")[:7] for own in identities)
        dtypes = dict.fromkeys(own.dtype or "unknown" for own in identities)
        fields: dict[str, str] = {
            "judge": f"default:{self.preset}",
            **{str(source): model_signature(name) for source, name in names.items()},
            "adapter": self.adapter.digest if self.adapter else "none",
            "claims": "whole" if self.whole else "parts",
            "trust": self.trust,
            "pipeline": pipeline_hash(Path(__file__).parents[1]),
            "weights": "+".join(revisions),
            "arithmetic": "+".join(dtypes),
        }
        return "|".join(f"{name}:{value}" for name, value in fields.items())


@cache
def pipeline_hash(package: Path) -> str:
    """A hash of the code between a claim and its verdict, so that no change goes unrecorded."""
    files = sorted(file for pattern in _PIPELINE_FILES for file in package.glob(pattern))
    return text_hash(repr([*map(file_hash, files), *map(version, _PIPELINE_LIBRARIES)]))[:8]
