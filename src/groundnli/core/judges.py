"""The protocol that the pretrained judge, trained runs and users' own models all follow."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example, Photo, Source
from groundnli.core.verdicts import Verdict

WINDOW = 512
"""How far a judge reads ahead in its stream, to batch claims and to share photos."""


class Judge(ABC):
    """Turns a stream of examples into a stream of verdicts: one each, in order."""

    sources: frozenset[Source] = BOTH
    """The sources that it reads."""
    needs: frozenset[Source] = frozenset()
    """Those among them that it cannot do without."""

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

    def check(self, claim: str, image: Photo | None = None, premise: str | None = None) -> Verdict:
        """Judge one claim. Bad input raises `GroundnliError`.

        >>> judge.check("A dog runs.", image="dog.jpg").label
        'entailment'
        """
        (verdict,) = self.check_many([Example(claim, premise=premise, image=image)])
        if verdict.error is not None:
            raise GroundnliError(verdict.error)
        return verdict
