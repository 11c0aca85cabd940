"""The default judge's hidden state for a photo and a claim: what a probe is trained on."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from groundnli.backends.protocols import HiddenStates, Query
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.features.extractors import Extractor, Found
from groundnli.features.store import as_features
from groundnli.judging.backends import Backends
from groundnli.judging.features.photo import photo_by_photo
from groundnli.judging.features.prompts import question_about
from groundnli.runtime.files import text_hash
from groundnli.runtime.hub import model_signature


class HiddenStateExtractor(Extractor):
    def __init__(self, backends: Backends, depth: float, store_root: Path | None = None) -> None:
        model = model_signature(backends.names["image"])
        super().__init__(f"{model}#1:answer_state@{depth}", store_root)
        self._backends, self._depth = backends, depth

    def _key(self, digest: str, example: Example) -> str:
        return f"{digest}-{text_hash(ascii(example.claim))}"

    def _compute(self, examples: Sequence[Example]) -> Iterator[Found]:
        model: HiddenStates = self._backends.vision_with(HiddenStates)
        for state in photo_by_photo(
            self._backends.vision,
            examples,
            lambda asked: model.states(
                [Query(photo, list(map(question_about, claims))) for photo, claims in asked],
                self._depth,
            ),
        ):
            if isinstance(state, GroundnliError):
                yield state
            else:
                yield from as_features(pooled=state[None])
