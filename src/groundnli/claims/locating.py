"""Finding words in a claim as it was written."""

import re

from more_itertools import split_at

from groundnli.claims.overlap import stems_in, words_in
from groundnli.claims.sentences import layout_of
from groundnli.core.parts import Span


def span_of(words: str, claim: str, within: Span) -> Span | None:
    """Where whole words are, whatever their letter case and the markup between them."""
    pattern = r"\W+".join(map(re.escape, words_in(words)))
    found = re.compile(rf"\b{pattern}\b", re.IGNORECASE).search(layout_of(claim).visible, *within)
    return found.span() if found and pattern else None


def lacking_spans(claim: str, within: Span, source: str) -> list[Span]:
    """The runs of content words that the source lacks."""
    known = set(stems_in(source))
    words = re.compile(r"\w+(?:[-.,'\u2019]\w+)*").finditer(layout_of(claim).visible, *within)
    runs = split_at(words, lambda word: known.issuperset(stems_in(word[0])))
    return [(run[0].start(), run[-1].end()) for run in runs if run]
