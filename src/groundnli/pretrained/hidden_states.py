"""The default judge's hidden state for a photo and a claim: what a probe is trained on."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.files import text_hash
from groundnli.core.hub import model_signature
from groundnli.pretrained.scoring import Scoring
from groundnli.vision.features import Extractor, Found
from groundnli.vision.store import as_features


class HiddenStateExtractor(Extractor):
    def __init__(self, scoring: Scoring, depth: float, store_root: Path | None = None) -> None:
        model, version = model_signature(scoring.models["image"]), scoring.scorers["image"].version
        super().__init__(f"{model}#{version}:answer_state@{depth}", store_root)
        self._scoring, self._depth = scoring, depth

    def _key(self, digest: str, example: Example) -> str:
        return f"{digest}-{text_hash(ascii(example.claim))}"

    def _compute(self, examples: Sequence[Example]) -> Iterator[Found]:
        for state in self._scoring.photo_by_photo(
            examples,
            lambda photo, claims: self._scoring.vision_model.answer_states(
                photo, claims, self._depth
            ),
        ):
            if isinstance(state, GroundnliError):
                yield state
            else:
                yield from as_features(pooled=state[None].cpu().numpy())
