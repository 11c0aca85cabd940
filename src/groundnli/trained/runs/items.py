"""Examples as a trained model needs them: in tokens, with their photo's features."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.labels import LABELS, Gold
from groundnli.features.extractors import BackboneExtractor, Extractor, Found
from groundnli.features.store import Features
from groundnli.judging.backends import Backends
from groundnli.trained.recipes.settings import ProbeSettings, Settings, WordSettings
from groundnli.trained.runs.hidden_states import HiddenStateExtractor
from groundnli.trained.words.vocabulary import tokenize


@dataclass(frozen=True, slots=True)
class Item:
    claim: Sequence[str]
    premise: Sequence[str]
    features: Features | None
    label: int


class ItemMaker:
    def __init__(
        self, settings: Settings, device: str | None = None, store_root: Path | None = None
    ) -> None:
        self._settings = settings
        self.extractor: Extractor | None = None
        if isinstance(settings, ProbeSettings):
            backends = Backends({"image": settings.vision_model}, device)
            self.extractor = HiddenStateExtractor(backends, settings.depth, store_root)
        elif "image" in settings.sources:
            self.extractor = BackboneExtractor(settings.backbone, device, store_root)

    def items(
        self, examples: Sequence[Example], *, keep_features: bool = False
    ) -> list[Item | GroundnliError]:
        found: Sequence[Found | None] = [None] * len(examples)
        if self.extractor:
            found = self.extractor.features(examples, keep=keep_features)
        return [self._item(*pair) for pair in zip(examples, found, strict=True)]

    def _item(self, example: Example, features: Found | None) -> Item | GroundnliError:
        settings = self._settings
        if isinstance(features, GroundnliError):
            return features
        if not isinstance(settings, WordSettings):
            return Item((), (), features, _place(example.label))
        claim = tokenize(example.claim)
        premise = tokenize(example.premise or "") if "premise" in settings.sources else []
        for name, tokens in {"claim": claim, "premise": premise}.items():
            if len(tokens) > settings.max_tokens:
                return GroundnliError(
                    f"the {name} is {len(tokens):,} tokens, "
                    f"and this model reads at most {settings.max_tokens:,}"
                )
        return Item(claim, premise, features, _place(example.label))


def _place(gold: Gold | None) -> int:
    """True is learnt as entailment and false as contradiction. No label's place is ever read."""
    if isinstance(gold, str):
        return LABELS.index(gold)
    return LABELS.index("entailment" if gold else "contradiction")
