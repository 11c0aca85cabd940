"""Small edits of a caption that tend to keep it true, make it false, or add to it."""

import random
import re
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile, zip_longest

from more_itertools import interleave_longest, split_when

from groundnli.claims.tagging import Token, Tokens, finite_verb, noun_phrases, tagged, text_of
from groundnli.core.labels import Label
from groundnli.generation import lexicon

_CUTS = frozenset("and as at behind beside by during in near next on outside while with".split())
_JOINERS = ("and", ",")


def edits(caption: str, label: Label, draw: random.Random) -> Iterator[str]:
    """Candidates only, the most telling first. A judge must verify each."""
    tokens = tagged(caption.rstrip(". "))
    subject = _subject(tokens)
    clauses = [
        tokens[:place]
        for place in range(len(subject) + 1, len(tokens))
        if subject
        and tokens[place].word in _CUTS
        and tokens[place - 1].is_noun | (tokens[place - 1].word in lexicon.NEEDS_NO_OBJECT)
        and any(token.tag.startswith("VB") for token in tokens[len(subject) : place])
    ]
    short = clauses[0] if clauses else tokens
    candidates: Iterable[str]
    if label == "entailment":
        candidates = [*_plain(tokens), _general(short), *map(text_of, clauses), *_exists(subject)]
    elif label == "contradiction":
        candidates = chain(_swaps(short, draw), _swaps(tokens, draw), _elsewhere(subject, draw))
    else:
        candidates = _additions(short, subject, draw)
    return map(_sentence, candidates)


def _subject(tokens: Tokens) -> Tokens:
    """The noun phrase that opens the caption, such as "two young boys", if one does."""
    phrases = noun_phrases(tokens)
    if not phrases or phrases[0][0] != tokens[0] or phrases[0][-1].word in lexicon.THE_PHOTO:
        return []
    is_a_share = [token.word for token in tokens[len(phrases[0]) :][:1]] == ["of"]
    return tokens[: tokens.index(phrases[1][-1]) + 1] if is_a_share and phrases[1:] else phrases[0]


def _replaced(tokens: Tokens, place: int, words: str) -> str:
    return f"{text_of(tokens[:place])} {words} {text_of(tokens[place + 1 :])}"


def _is_head(tokens: Tokens, place: int) -> bool:
    """Not so "dog" in "a dog park" or in "a hot dog"."""
    is_compound = [token.word for token in tokens[place - 1 : place]] == ["hot"]
    return not is_compound and not any(token.is_noun for token in tokens[place + 1 : place + 2])


def _plain(tokens: Tokens) -> Iterator[str]:
    """The main clause, without what a caption most often gets wrong: colours, counts, kinds.

    A caption of any but the simplest shapes has none, since it would come out ungrammatical.
    """
    kept = _without_details(tokens[2:] if tokens and tokens[0].word == "there" else tokens)
    subject = _subject(kept)
    rest = kept[len(subject) :]
    if not rest or not (subject and (subject[0].word in ("a", "an") or _is_plural(subject))):
        return
    verb, be = finite_verb(rest), _be(subject)
    if verb and rest[verb].word == be and rest[0].word in ("in", "wearing", "with"):
        rest, verb = rest[verb:], 0
    end = next((n for n in range(1, len(rest)) if _could_end(rest[n - 1], rest[n])), None)
    bare = [token for token in subject if token.tag != "JJ" or token.word == "few"]
    text = f"{_general(bare)} {text_of(rest[:end])}"
    if verb == 0:
        yield text
    elif verb is None and rest[0].tag in ("IN", "VBG"):
        yield f"there {be} {text[0].lower()}{text[1:]}"


def _could_end(last: Token, following: Token) -> bool:
    if last.word in lexicon.NEEDS_NO_OBJECT:
        return following.word in ("and", "while", "with")
    return last.is_noun and (following.word in _CUTS or following.tag in (",", "VBG", "WDT", "WP"))


def _without_details(tokens: Tokens) -> Tokens:
    """They go where a noun follows. After "in", a colour may itself be the noun: "in red"."""
    runs = list(split_when(tokens, lambda a, b: _is_detail(a) != _is_detail(b)))
    kept: list[Token] = []
    for run, after in zip_longest(runs, runs[1:]):
        describes = after and (after[0].is_noun or after[0].tag == "JJ")
        if _is_detail(run[0]) and describes and not (kept and kept[-1].word == "in"):
            kept += takewhile(lambda token: token.word in _JOINERS, run)
        else:
            kept += run
    return kept


def _is_detail(token: Token) -> bool:
    return token.word in lexicon.DETAILS or token.word in _JOINERS


def _general(tokens: Tokens) -> str:
    """Only up to an "and", since "a person and a woman" reads oddly."""
    for place, (token, after) in enumerate(zip_longest(tokens, tokens[1:])):
        if after and after.word == "and":
            break
        if token.word in lexicon.KIND_OF and _is_head(tokens, place):
            return _replaced(tokens, place, lexicon.KIND_OF[token.word])
    return text_of(tokens)


def _sort_of(subject: Tokens) -> lexicon.Sort:
    is_named = subject and _is_head(subject, len(subject) - 1)
    return lexicon.sort_of(subject[-1].word) if is_named else "thing"


def _is_plural(subject: Tokens) -> bool:
    return subject[-1].is_plural or subject[-1].word == "people"


def _be(subject: Tokens) -> str:
    is_one = subject[0].word in ("a", "an") and all(token.word != "few" for token in subject)
    return "are" if _is_plural(subject) and not is_one else "is"


def _exists(subject: Tokens) -> Iterator[str]:
    if subject and subject[0].word not in ("the", "this"):
        yield f"there {_be(subject)} {_replaced(subject, 0, subject[0].word)}"


def _swaps(tokens: Tokens, draw: random.Random) -> Iterator[str]:
    present = {token.word for token in tokens}
    for place in draw.sample(range(len(tokens)), len(tokens)):
        token = tokens[place]
        for group in lexicon.CONTRASTS:
            rivals = [word for word in group if word not in present]
            if token.word in group and rivals and (not token.is_noun or _is_head(tokens, place)):
                yield _replaced(tokens, place, draw.choice(rivals))


def _elsewhere(subject: Tokens, draw: random.Random) -> Iterator[str]:
    doings = lexicon.ELSEWHERE[_sort_of(subject)]
    for doing in draw.sample(doings, len(doings)):
        yield f"{text_of(subject)} {_be(subject)} {doing}"


def _additions(tokens: Tokens, subject: Tokens, draw: random.Random) -> Iterator[str]:
    """Who they are, why, when or where: each kind in turn, in an order that differs by caption."""
    sort = _sort_of(subject)
    kinds = [[f"{text_of(tokens)} {end}" for end in ends] for ends in lexicon.ENDINGS[sort]]
    if subject:
        named = f"the {subject[-1].word}"
        number = _is_plural(subject)
        kinds.append([f"{named} {forms[number]}" for forms in lexicon.HISTORIES[sort]])
        roles = lexicon.ROLES.get(subject[-1].word, [])
        kinds.append([_replaced(tokens, len(subject) - 1, role) for role in roles])
    return interleave_longest(
        *(draw.sample(own, len(own)) for own in draw.sample(kinds, len(kinds)))
    )


def _sentence(text: str) -> str:
    text = re.sub(r" (?=[,;:]|'s\b)", "", " ".join(text.split()))
    text = re.sub(
        r"\b([Aa])n? (?=([aeioAEIO]|u(?!ni|s))?)", lambda m: m[1] + ("n " if m[2] else " "), text
    )
    return text[:1].upper() + text[1:].rstrip(",;:") + "."
