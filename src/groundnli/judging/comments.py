"""The things that a comment names in passing, as "I love how the elephant waves" does."""

from collections.abc import Callable, Sequence

from more_itertools import flatten

from groundnli.claims.lexicon import COLOURS, singularize
from groundnli.claims.tagging import Tokens, is_clause, noun_phrases, tagged, text_of
from groundnli.claims.wording import FRAME_WORDS
from groundnli.judging.kinds import Kinds

CONCRETE_FROM = 0.5
"""The probability from which a noun is taken for a thing or a place."""
DEFINITE_FROM = 0.2
"""The same after "the", which takes for granted that the thing is there."""
VISIBLE_FROM = 0.7
"""The same for a clause inside a comment, that a photo can show it."""


def hidden_things(
    comments: Sequence[str], classify: Callable[[Sequence[str]], list[Kinds]]
) -> list[list[str]]:
    """Each comment's concrete noun phrases and visible clauses."""
    candidates = [_candidates(tagged(comment.rstrip(".?"))) for comment in comments]
    gists = list(dict.fromkeys(map(_gist, flatten(candidates))))
    kinds = dict(zip(gists, classify(gists), strict=True))

    def can_be_seen(tokens: Tokens) -> bool:
        own = kinds[_gist(tokens)]
        if not COLOURS.isdisjoint(token.word for token in tokens):
            return True
        if is_clause(tokens):
            return own.visible > VISIBLE_FROM
        return own.concrete > (DEFINITE_FROM if tokens[0].word == "the" else CONCRETE_FROM)

    return [list(dict.fromkeys(map(text_of, filter(can_be_seen, own)))) for own in candidates]


def as_statement(thing: str) -> str:
    """ "The dog" becomes "There is a dog", as the adapter was trained on. A clause stays."""
    tokens = tagged(thing)
    if not tokens[-1].is_noun or noun_phrases(tokens)[0] != tokens:
        return thing
    words = text_of(tokens[tokens[0].tag in ("DT", "PRP$") :] or tokens)
    if tokens[-1].is_plural or tokens[-1].word == "people":
        return f"There are {words}"
    return f"There is {'an' if words[0] in 'aeiou' else 'a'} {words}"


def _candidates(tokens: Tokens) -> list[Tokens]:
    """Its noun phrases, and the last clause that it has inside it."""
    phrases = [own for own in noun_phrases(tokens) if own[-1].word not in FRAME_WORDS]
    rests = (tokens[tokens.index(phrase[0]) :] for phrase in phrases)
    clauses = [rest for rest in rests if len(rest) < len(tokens) and is_clause(rest)]
    in_phrases = set(flatten(phrases))
    has_loose_colour = any(token.word in COLOURS and token not in in_phrases for token in tokens)
    owners = [own[:n] for own in phrases for n, token in enumerate(own) if n and token.tag == "POS"]
    return [*phrases, *owners, *(clauses[-1:] or [tokens] * has_loose_colour)]


def _gist(tokens: Tokens) -> str:
    """What is classified: a clause whole, and of a phrase its noun."""
    return f"{text_of(tokens)}." if is_clause(tokens) else singularize(tokens[-1].word) or "it"
