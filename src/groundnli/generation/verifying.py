"""Keeping only the generated sentences that a judge agrees with."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from more_itertools import chunked, take

from groundnli.claims.overlap import is_copy, is_near_duplicate
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Photo, Use
from groundnli.core.generators import Generator, Sentence
from groundnli.core.judges import WINDOW, Judge
from groundnli.core.labels import LABELS, Label
from groundnli.core.limits import MAX_SENTENCES
from groundnli.core.validation import Requirements
from groundnli.core.verdicts import Verdict

Outcome = list[Sentence] | GroundnliError

_REQUESTS_AT_ONCE = 8
"""Few enough that a photo is still encoded when its candidates are judged."""
_CHAIN_CANDIDATES = 5
_SURE_ENOUGH: dict[Label, float] = {"entailment": 0.9, "neutral": 0.6, "contradiction": 0.75}
"""Above this, the generator's own order stands: the very surest sentences are dull or absurd."""
_SURE_BY_PHOTO = 0.75
"""A photo alone seldom makes the judge much surer, and then not of the truer sentence."""


class VerifiedGenerator(Generator):
    """Shows a generator only sound requests, and has a judge rate all that it writes."""

    def __init__(
        self,
        generator: Generator,
        judge: Judge | None,
        *,
        verify: bool = True,
        use: Use | None = None,
        photo_judge: Judge | None = None,
    ) -> None:
        """`photo_judge` takes the place of `judge` where there is no premise."""
        self._photo_judge = photo_judge
        self.generator, self._judge, self._verify = generator, judge, verify and judge is not None
        self.labels = generator.labels
        self._requirements = Requirements(generator.sources, generator.needs).using(
            use, "The generator"
        )
        self.sources, self.needs = self._requirements.sources, self._requirements.needs

    @property
    def signature(self) -> str:
        judged = f"|verify:{self._verify}|{self._judge.signature}" if self._judge else ""
        return f"{self.generator.signature}|sources:{'+'.join(sorted(self.sources))}{judged}"

    def generate_many(self, requests: Iterable[Example], n: int = 1) -> Iterator[Outcome]:
        if not 1 <= n <= MAX_SENTENCES:
            raise GroundnliError(f"n is {n}, and must be from 1 to {MAX_SENTENCES}.")
        for window in chunked(requests, _REQUESTS_AT_ONCE if self._judge else WINDOW):
            outcomes: list[Outcome] = [self._refusal(request) or [] for request in window]
            # Those that a first pool of candidates leaves short get a larger one.
            for pool in (2 * n + 4, 4 * n + 12) if self._verify else (n,):
                short = [
                    p for p, got in enumerate(outcomes) if isinstance(got, list) and len(got) < n
                ]
                asked = [self._requirements.shown(window[place]) for place in short]
                proposed = list(self.generator.generate_many(asked, pool))
                for place, request, new in zip(short, asked, proposed, strict=True):
                    outcomes[place] = self._add(request, outcomes[place], new, n)
            yield from outcomes

    def chain(
        self, steps: int, image: Photo | None = None, premise: str | None = None
    ) -> list[Sentence]:
        """Entailments, each of the one before and of the first source. It stops at nothing new."""
        if "premise" not in self.sources and steps > 1:
            raise GroundnliError("A chain needs a generator that reads a premise.")
        source = self._requirements.shown(
            Example("", premise=premise, image=image, label="entailment")
        )
        chain: list[Sentence] = []
        while len(chain) < steps:
            photo = image if not chain or "image" in self.needs else None
            before = chain[-1].text if chain else premise
            earlier = [premise or "", *(sentence.text for sentence in chain)]
            candidates = [
                sentence
                for sentence in self.generate(photo, before, "entailment", _CHAIN_CANDIDATES)
                if not any(is_near_duplicate(sentence.text, text) for text in earlier)
            ]
            if chain and self._verify:
                verdicts = self._verdicts(source, candidates)
                candidates = [
                    s for s, v in zip(candidates, verdicts, strict=True) if v.label == s.label
                ]
            if not candidates:
                break
            # The longest gives least away, and so leaves most for the steps after it.
            chain.append(max(candidates, key=lambda sentence: len(sentence.text)))
        return chain

    def _refusal(self, request: Example) -> GroundnliError | None:
        if request.label not in LABELS:
            return GroundnliError(f'the label "{request.label}" is not one of {", ".join(LABELS)}')
        if request.label not in self.labels:
            return GroundnliError(f"this generator writes only for {' and '.join(self.labels)}")
        problem = self._requirements.fault(replace(request, claim="unwritten"))
        problem = problem or self._requirements.lack(request, purpose="to write from")
        return GroundnliError(problem) if problem else None

    def _add(self, request: Example, kept: Outcome, new: Outcome, n: int) -> Outcome:
        if isinstance(kept, GroundnliError) or isinstance(new, GroundnliError):
            return new
        if self._verify:
            new = [
                sentence for sentence in new if not is_copy(sentence.text, request.premise or "")
            ]
        if self._judge is None:
            return new
        verdicts = self._verdicts(request, new)
        if verdicts and all(verdict.error for verdict in verdicts):
            return GroundnliError(verdicts[0].error)
        rated = [
            replace(s, probabilities=v.probabilities) for s, v in zip(new, verdicts, strict=True)
        ]
        if not self._verify:
            return rated
        passed = [s for s, v in zip(rated, verdicts, strict=True) if _agrees(v, s.label)]
        doubt = partial(_doubt, ceiling=1 if request.premise else _SURE_BY_PHOTO)
        return take(n, _distinct(sorted([*kept, *passed], key=doubt)))

    def _verdicts(self, source: Example, sentences: Sequence[Sentence]) -> list[Verdict]:
        judge = self._photo_judge if self._photo_judge and not source.premise else self._judge
        assert judge is not None
        return list(judge.check_many(replace(source, claim=s.text) for s in sentences))


def _agrees(verdict: Verdict, label: Label) -> bool:
    """An entailment has no doubtful part, and a neutral sentence no false one."""
    parts = {part.label for part in verdict.parts}
    if label == "entailment":
        return verdict.label == label and parts <= {label}
    return verdict.label == label and (label != "neutral" or "contradiction" not in parts)


def _doubt(sentence: Sentence, ceiling: float) -> float:
    sure = sentence.probabilities[sentence.label] if sentence.probabilities else 0
    return -min(_SURE_ENOUGH[sentence.label], ceiling, sure)


def _distinct(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    seen: list[str] = []
    for sentence in sentences:
        if not any(is_near_duplicate(sentence.text, text) for text in seen):
            seen.append(sentence.text)
            yield sentence
