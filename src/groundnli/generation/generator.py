"""The generator that needs no training. It proposes, and leaves the choosing to a judge."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import cycle, islice
from typing import TYPE_CHECKING

from more_itertools import interleave_longest, unique_everseen

from groundnli.backends.protocols import Descriptions
from groundnli.core.errors import EndpointError, GroundnliError
from groundnli.core.examples import Example
from groundnli.core.generators import Generator, Sentence
from groundnli.core.labels import Label
from groundnli.formats.photos import open_photo
from groundnli.generation.edits import edits
from groundnli.judging.models import Models
from groundnli.judging.readers.prompts import CAPTION_REQUEST

if TYPE_CHECKING:
    from groundnli.generation.rewriter import Rewriter

WRITING_MODEL = "google/flan-t5-base"

_CAPTIONS = 3
_PREAMBLE = re.compile(
    r"^(In (this|the) (image|picture|photo),? ((we|I) can see )?"
    r"|Th(e|is) (image|photo) (shows|depicts) )"
)


class PretrainedGenerator(Generator):
    """Starts from the premise and from the vision model's captions, and rewrites and edits them."""

    def __init__(self, models: Models, seed: int = 0) -> None:
        self._models, self._seed = models, seed

    @property
    def signature(self) -> str:
        return (
            f"generator:default#1|{WRITING_MODEL}|{self._models.names['image']}|seed:{self._seed}"
        )

    def generate_many(
        self, requests: Iterable[Example], n: int = 1
    ) -> Iterator[list[Sentence] | GroundnliError]:
        for request in requests:
            label = request.label
            assert isinstance(label, str)
            try:
                texts = unique_everseen(self._candidates(request, label, n), key=str.lower)
                yield [Sentence(text, label) for text in islice(texts, n)]
            except EndpointError:
                raise
            except GroundnliError as error:
                yield error

    def _candidates(self, request: Example, label: Label, n: int) -> Iterator[str]:
        captions: Sequence[str] = []
        if request.image is not None:
            open_photo(request.image)  # A mistyped path should not wait for the model to load.
            model: Descriptions = self._models.vision_with(Descriptions)
            captions = model.describe(request.image, CAPTION_REQUEST, _CAPTIONS, self._seed)
            captions = [_PREAMBLE.sub("", caption).capitalize() for caption in captions]
        starts = [*filter(None, [request.premise]), *captions]
        draw = random.Random(ascii((self._seed, starts, label, n)))
        edited = interleave_longest(*(edits(start, label, draw) for start in starts))
        rewritten = self._rewriter.rewrite(
            list(islice(cycle(starts), n)), label, draw.getrandbits(32)
        )
        return interleave_longest(captions if label == "entailment" else [], rewritten, edited)

    @cached_property
    def _rewriter(self) -> "Rewriter":
        from groundnli.generation.rewriter import Rewriter

        return Rewriter(WRITING_MODEL, self._models.compute)
