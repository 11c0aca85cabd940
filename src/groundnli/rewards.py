"""A reward for reinforcement learning, with the signature that TRL's GRPO trainer calls."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from groundnli.claims.distinct import telling_facts
from groundnli.claims.overlap import dice, stems_in
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.validation import Requirements, ValidatingJudge
from groundnli.core.verdicts import Verdict
from groundnli.formats.conversations import Conversation, answer_text, as_turns
from groundnli.formats.photo_names import held_photo
from groundnli.loading import load_judge

log = logging.getLogger(__name__)

CHARGES = {"neutral": 0.25, "contradiction": 1.0}
"""A distinct supported fact earns 1. Can't tell costs less, since many true facts get it."""

_PREMISE_COLUMNS = ("premise", "premises", "retrieved_contexts", "contexts", "context")
_COMPARED = 3
"""A fact is tested for repeating so many others: those with the most words in common."""


def make_reward(judge: Judge | None = None) -> "GroundedReward":
    """Pays for distinct supported facts, and charges for unsupported ones.

    >>> reward = make_reward()
    >>> reward(prompts=["Describe it."], completions=["A dog runs."], images=["dog.jpg"])
    [1.0]
    """
    return GroundedReward(judge or load_judge())


@dataclass(frozen=True)
class GroundedReward:
    judge: Judge

    def __call__(
        self,
        prompts: Sequence[Any] | None = None,
        completions: Sequence[Any] = (),
        images: Sequence[Any] | None = None,
        **columns: Any,
    ) -> list[float]:
        """Each argument has an item for each completion. Photos may also be in `image`, or in the
        prompts. A completion that is empty or cannot be judged gets less than all the others."""
        none = [None] * len(completions)
        photos = next(own for own in (images, columns.get("image"), none) if own is not None)
        premises = next((columns[name] for name in _PREMISE_COLUMNS if name in columns), none)
        if len({len(own) for own in (prompts or none, completions, photos, premises)}) > 1:
            raise GroundnliError("Give a prompt, and a photo or a premise, for each completion.")
        examples = list(map(_example, prompts or none, completions, photos, premises))
        for lack in filter(None, map(Requirements.of(self.judge).lack, examples)):
            raise GroundnliError(f"{lack}. Give `images`, or a column `premise`.")
        rewards = list(map(self._reward, ValidatingJudge(self.judge).check_many(examples)))
        lowest = min([0.0, *(own for own in rewards if own is not None)]) - 1
        return [lowest if own is None else own for own in rewards]

    def _reward(self, verdict: Verdict) -> float | None:
        if verdict.error is not None:
            if verdict.example.claim.strip():
                log.warning("A completion could not be judged: %s.", verdict.error)
            return None
        labels = [own.label for own in (verdict.facts if verdict.parts else [verdict])]
        charge = sum(CHARGES.get(str(label), 0) for label in labels)
        return len(self._unrepeated(telling_facts(verdict))) - float(charge)

    def _unrepeated(self, facts: list[str]) -> list[str]:
        """Without those that the others entail, as "a vessel floats" follows from "a ship"."""
        if len(facts) < 2 or "premise" not in self.judge.sources or "image" in self.judge.needs:
            return facts
        kept = list(facts)
        for fact in reversed(facts):
            stems = set(stems_in(fact))
            others = [other for other in kept if other is not fact]
            others.sort(key=lambda other: -dice(stems, set(stems_in(other))))
            example = Example(fact, premise=". ".join(others[:_COMPARED]) + ".")
            if others and next(self.judge.check_many([example])).label == "entailment":
                kept = others
        return kept


def _example(prompt: Any, completion: Any, photos: Any, premise: Any) -> Example:
    conversation = Conversation(as_turns(prompt) or [])
    listed = (
        [] if photos is None else list(photos) if isinstance(photos, list | tuple) else [photos]
    )
    shown = conversation.photos(-1, listed)
    if len(shown) > 1:
        raise GroundnliError(f"A prompt has {len(shown)} photos, and the judge takes one.")
    photo = shown[0] if shown else None
    if isinstance(photo, Mapping | str) and (held := held_photo(photo)):
        photo = held[0] or held[1]
    question = conversation.question(-1) or None
    return Example(answer_text(completion), image=photo, premise=premise, question=question)
