"""The checks that stand before every judge, so that no judge repeats them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from more_itertools import chunked

from groundnli.core.errors import GroundnliError, explaining_full_gpu
from groundnli.core.examples import (
    BOTH,
    SOURCE_NAMES,
    Example,
    Source,
    Use,
    sources_of,
    well_formed,
)
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.labels import LABELS
from groundnli.core.limits import (
    MAX_CHARACTERS_WITH_THINKING,
    MAX_QUESTION_CHARACTERS,
    MAX_TEXT_CHARACTERS,
)
from groundnli.core.messages import option
from groundnli.core.thinking import without_thinking
from groundnli.core.verdicts import Verdict


@dataclass(frozen=True)
class Requirements:
    """What a judge asks of an example: the sources that it reads, and those that it needs."""

    sources: frozenset[Source] = BOTH
    needs: frozenset[Source] = frozenset()
    longest_premise: int = MAX_TEXT_CHARACTERS

    @classmethod
    def of(cls, judge: Judge) -> "Requirements":
        return cls(frozenset(judge.sources), frozenset(judge.needs), judge.longest_premise)

    def __or__(self, other: "Requirements") -> "Requirements":
        """What satisfies both. A judge with only one source needs it."""
        only = (
            requirements.sources for requirements in (self, other) if len(requirements.sources) == 1
        )
        limits = [d.longest_premise for d in (self, other) if "premise" in d.sources]
        needs = self.needs.union(other.needs, *only)
        return Requirements(
            self.sources | other.sources, needs, min(limits or [self.longest_premise])
        )

    def using(self, use: Use | None, name: str) -> "Requirements":
        if use is None:
            return self
        allowed = sources_of(use)
        withheld = (self.needs if self.sources & allowed else self.sources) - allowed
        if withheld:
            raise GroundnliError(
                f"{name} needs a {SOURCE_NAMES[min(withheld)]}, "
                f"which {option('use', use)} withholds."
            )
        # Asking for a source by name means that the other may not stand in for it.
        return replace(self, sources=self.sources & allowed, needs=self.sources & allowed)

    def fault(self, example: Example) -> str | None:
        """What is wrong with the example's row or text, if anything."""
        if example.problem:
            return example.problem
        if not example.claim.strip():
            return "the claim is empty"
        premise = example.premise if "premise" in self.sources else None
        for name, text, limit in (
            ("claim", example.claim, MAX_CHARACTERS_WITH_THINKING),
            ("claim", _answer_in(example.claim), MAX_TEXT_CHARACTERS),
            ("premise", premise or "", self.longest_premise),
            ("reference", example.reference or "", MAX_TEXT_CHARACTERS),
            ("question", example.question or "", MAX_QUESTION_CHARACTERS),
        ):
            if len(text) > limit:
                return f"the {name} has {len(text):,} characters; the limit is {limit:,}"
        return None

    def lack(self, example: Example, purpose: str = "to check the claim against") -> str | None:
        """The source that the example would need and does not have, if any."""
        present = example.sources & self.sources
        if self.sources == BOTH and not present:
            return f"there is neither a photo nor a premise {purpose}"
        missing = (self.needs if present else self.sources) - present
        if missing:
            return f"there is no {SOURCE_NAMES[min(missing)]} {purpose}"
        return None

    def shown(self, example: Example) -> Example:
        """The example without the sources that are not read."""
        visible = example.sources & self.sources
        return replace(
            example,
            claim=well_formed(example.claim),
            question=example.question and well_formed(example.question),
            reference=example.reference and well_formed(example.reference),
            premise=well_formed(example.premise or "") if "premise" in visible else None,
            image=example.image if "image" in visible else None,
        )


def _answer_in(claim: str) -> str:
    return without_thinking(claim).strip() if len(claim) > MAX_TEXT_CHARACTERS else claim


ANY_PAIR = Requirements(frozenset())


class ValidatingJudge(Judge):
    """Shows a judge only sound examples, and only the sources that `use` allows."""

    def __init__(self, judge: Judge, use: Use | None = None, name: str = "The judge") -> None:
        self.judge, self.name = judge, name
        self._requirements = Requirements.of(judge).using(use, name)
        self.sources, self.needs = self._requirements.sources, self._requirements.needs
        self.longest_premise, self.gives_parts = judge.longest_premise, judge.gives_parts
        self.claim_model = judge.claim_model

    @cached_property
    def signature(self) -> str:
        return f"{self.judge.signature}|sources:{'+'.join(sorted(self.sources)) or 'none'}"

    def check_many(self, examples: Iterable[Example]) -> Iterator[Verdict]:
        requirements = self._requirements
        for window in chunked(examples, WINDOW):
            errors = [
                requirements.fault(example) or requirements.lack(example) for example in window
            ]
            shown = [
                requirements.shown(e) for e, error in zip(window, errors, strict=True) if not error
            ]
            verdicts = self._verdicts(shown)
            for example, error in zip(window, errors, strict=True):
                if error:
                    yield Verdict(example, error=error)
                else:
                    yield replace(self._sound(next(verdicts, None)), example=example)

    def _verdicts(self, examples: list[Example]) -> Iterator[Verdict]:
        with explaining_full_gpu():
            yield from self.judge.check_many(examples)

    def _sound(self, verdict: object) -> Verdict:
        if not isinstance(verdict, Verdict):
            raise GroundnliError(f"{self.name} must yield one Verdict for each example.")
        if verdict.error is None and verdict.label not in LABELS:
            raise GroundnliError(
                f'{self.name} gave the label "{verdict.label}", not one of {", ".join(LABELS)}.'
            )
        return verdict
