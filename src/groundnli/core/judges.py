"""The protocol that the pretrained judge, trained runs and users' own models all follow."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

from PIL.Image import Image

from groundnli.core.aggregate import ClaimModel
from groundnli.core.arrays import as_picture, is_array
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example, Photo, Source
from groundnli.core.limits import MAX_TEXT_CHARACTERS
from groundnli.core.premises import Premise
from groundnli.core.verdicts import Verdict

WINDOW = 512
"""How far a judge reads ahead in its stream, to batch claims and to share photos."""


class Judge(ABC):
    """Turns a stream of examples into a stream of verdicts: one each, in order."""

    sources: frozenset[Source] = BOTH
    """The sources that it reads."""
    needs: frozenset[Source] = frozenset()
    """Those among them that it cannot do without."""
    longest_premise: int = MAX_TEXT_CHARACTERS
    gives_parts: bool = False
    claim_model = ClaimModel()
    """How it aggregates a claim's parts, if it gives any."""

    @property
    def signature(self) -> str:
        """Names the judge. It changes whenever the verdicts could."""
        return f"{type(self).__module__}.{type(self).__qualname__}"

    @abstractmethod
    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        """Judge each example. One that fails yields a verdict with an `error`.

        >>> for verdict in judge.check_many(read_examples("claims.csv", images="photos")):
        ...     print(verdict.example.id, verdict.error or verdict.label)
        """

    def check(
        self,
        claim: str,
        image: Photo | None = None,
        premise: Premise | None = None,
        *,
        question: str | None = None,
    ) -> Verdict:
        """Judge one claim. Bad input raises `GroundnliError`.

        >>> judge.check("A dog runs.", image="dog.jpg").label
        'entailment'
        """
        given: Any = premise
        (verdict,) = self.check_many(
            [Example(claim, premise=given, image=image, question=question)]
        )
        if verdict.error is not None:
            raise GroundnliError(verdict.error)
        return verdict

    def score(
        self,
        claims: str | Iterable[str],
        images: Photo | Iterable[Photo | None] | None = None,
        premises: str | Mapping[str, Any] | Iterable[Premise | None] | None = None,
        *,
        questions: str | Iterable[str | None] | None = None,
    ) -> list[float]:
        """Each claim's support, from 0 to 1. Give one source for all claims, or one for each.

        So a list of premises has one for each claim, and each of those may be a list of passages.

        >>> judge.score(["A dog runs.", "A cat naps."], images="dog.jpg")
        [0.91, 0.02]
        """
        texts = [claims] if isinstance(claims, str) else list(claims)
        given = {"images": images, "premises": premises, "questions": questions}
        columns = [_one_each(name, value, len(texts)) for name, value in given.items()]
        examples = (
            Example(claim, image=image, premise=premise, question=question)
            for claim, image, premise, question in zip(texts, *columns, strict=True)
        )
        scores = []
        for place, verdict in enumerate(self.check_many(examples)):
            if verdict.error is not None:
                raise GroundnliError(f"claims[{place}]: {verdict.error}")
            scores.append(verdict.support)
        return scores


def _one_each(name: str, given: Any, claims: int) -> list[Any]:
    # Of arrays, one of paths has one dimension, and a batch of pictures has four.
    if name == "images" and is_array(given) and given.ndim in (2, 3):
        given = as_picture(given)
    if given is None or isinstance(given, str | PathLike | bytes | Image | Mapping):
        return [given] * claims
    if len(values := list(given)) != claims:
        raise GroundnliError(f"There are {claims} claims and {len(values)} {name}.")
    return values
