"""The generator that needs no training. It proposes, and leaves the choosing to a judge."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, cycle, islice
from typing import TYPE_CHECKING

from more_itertools import interleave_longest, unique_everseen

from groundnli.backends.protocols import Descriptions, Query
from groundnli.core.errors import EndpointError, GroundnliError
from groundnli.core.examples import Example, Photo
from groundnli.core.generators import Generator, Sentence
from groundnli.core.labels import Label
from groundnli.formats.photos import open_photo
from groundnli.generation.agreement import most_agreed_first
from groundnli.generation.edits import edits
from groundnli.judging.backends import Backends
from groundnli.judging.features.prompts import CAPTION_REQUEST, question_about
from groundnli.runtime.hardware import require_torch
from groundnli.runtime.processes import PerProcess

if TYPE_CHECKING:
    from groundnli.generation.rewriter import Rewriter

WRITING_MODEL = "google/flan-t5-base"

_CAPTIONS = 5
_PREAMBLE = re.compile(
    r"^(In (this|the) (image|picture|photo),? ((we|I) can see )?"
    r"|Th(e|is) (image|photo) (shows|depicts|features|captures|is of) )"
)


class PretrainedGenerator(Generator, PerProcess):
    """Starts from the premise and from the vision model's captions, and rewrites and edits them."""

    def __init__(self, backends: Backends, seed: int = 0) -> None:
        self._backends, self._seed = backends, seed

    @property
    def signature(self) -> str:
        models = f"{WRITING_MODEL}|{self._backends.names['image']}"
        return f"generator:default#1|{models}|seed:{self._seed}|edits:3"

    def generate_many(
        self, requests: Iterable[Example], n: int = 1
    ) -> Iterator[list[Sentence] | GroundnliError]:
        require_torch("Generating")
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
        captions = self._captions(request.image) if request.image is not None else []
        # What is false or open must be so by its edit, so only the soundest caption is edited.
        starts = [
            *filter(None, [request.premise]),
            *captions[: None if label == "entailment" else 1],
        ]
        draw = random.Random(ascii((self._seed, starts, label, n)))
        edited = interleave_longest(*(edits(start, label, draw) for start in starts))
        rewritten = self._rewritten(list(islice(cycle(starts), n)), label, draw.getrandbits(32))
        if label == "entailment" and request.premise:
            return interleave_longest(captions, rewritten, edited)
        if label == "entailment":
            edited = iter(most_agreed_first([*edited, *captions], captions))
        # The writing model is the slowest, and the likeliest to write nonsense.
        return chain(edited, rewritten)

    def _captions(self, photo: Photo) -> list[str]:
        """The one that the vision model agrees with most comes first."""
        open_photo(photo)  # A mistyped path should not wait for the model to load.
        model: Descriptions = self._backends.vision_with(Descriptions)
        written = model.describe(photo, CAPTION_REQUEST, _CAPTIONS, self._seed)
        captions = [_PREAMBLE.sub("", caption).capitalize() for caption in written]
        (margins,) = self._backends.vision.margins(
            [Query(photo, list(map(question_about, captions)))]
        )
        if isinstance(margins, GroundnliError):
            raise margins
        return [own for _, own in sorted(zip(margins, captions, strict=True), reverse=True)]

    def _rewritten(self, starts: Sequence[str], label: Label, seed: int) -> Iterator[str]:
        yield from self._rewriter.rewrite(starts, label, seed)

    @cached_property
    def _rewriter(self) -> "Rewriter":
        from groundnli.generation.rewriter import Rewriter

        return Rewriter(WRITING_MODEL, self._backends.compute)
