"""Ordering sentences by how many captions of a photo agree with them.

The judge is the model that wrote the captions, so it passes their mistakes. But a mistake seldom
recurs in most of the captions that are drawn.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from groundnli.claims.overlap import stems_in
from groundnli.claims.tagging import finite_verb, tagged
from groundnli.generation.lexicon import KIND_OF


def most_agreed_first(sentences: Iterable[str], captions: Sequence[str]) -> list[str]:
    """A sentence has as many votes as its least mentioned word. Past a majority, more add nothing.

    Every caption agrees with "There is a man", so a sentence that says more goes before it, if
    two captions agree with that.
    """
    votes = Counter(stem for caption in captions for stem in _stems(_with_kinds(caption)))
    majority = len(captions) // 2 + 1

    def standing(sentence: str) -> tuple[bool, int]:
        stems = _stems(sentence)
        fewest = min((votes[stem] for stem in stems), default=0)
        says_more = len(stems) > 1 and finite_verb(tagged(sentence)) is not None
        return says_more and fewest > 1, min(fewest, majority)

    return sorted(sentences, key=standing, reverse=True)


def _with_kinds(caption: str) -> str:
    """One that names a dog also speaks of an animal."""
    return " ".join([caption, *(KIND_OF.get(token.word, "") for token in tagged(caption))])


def _stems(text: str) -> set[str]:
    """Without a doubled last letter, so that "sitting" agrees with "sits"."""
    return {re.sub(r"([a-z])\1$", r"\1", stem) for stem in stems_in(text)}
