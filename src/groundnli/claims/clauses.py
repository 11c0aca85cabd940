"""Cutting a sentence into clauses, and a list of tags into its items."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from more_itertools import split_at, split_when

from groundnli.claims.tagging import AUXILIARIES, Token, Tokens, finite_verb, is_clause, text_of
from groundnli.claims.wording import bare

Link = Literal["own", "predicate", "relative", "addition", "tag"]
"""How a clause leans on the one before: not at all; for its subject (", lying on its side"); for
its last noun (", which is red"); or as more of the scene (", with a cat on it")."""

# "Because" and "so" are not here: that one thing follows from another is a claim too.
_CONJUNCTIONS = frozenset("and but while whilst whereas yet although though as where".split())
_NEED_NO_COMMA = frozenset("and but while whilst whereas although".split())
_CONDITIONS = frozenset("if unless when whenever once whether either neither between".split())
_DENIALS = frozenset("no not n't never without false untrue".split())
_ADDITIONS = ("with ", "along with ", "together with ", "including ", "such as ", "as well as ")
_DASHES = (";", "--", "\u2014", "\u2013", "-", "|")
_WORDS_A_TAG = 4


class Clause(NamedTuple):
    tokens: Tokens
    link: Link = "own"


def clauses_of(sentence: Tokens) -> list[Clause]:
    """Every word is in one of them, but for the conjunctions between."""
    tokens = trimmed(sentence)
    items = [own for run in split_when(tokens, _ends_item) if (own := trimmed(run))]
    if _are_tags(tokens, items):
        return [Clause(item[item[0].word == "and" :] or item, "tag") for item in items]
    return [Clause(own, link) for run, link in _split(tokens) if (own := trimmed(run))]


def trimmed(tokens: Tokens) -> Tokens:
    """Without the marks at either end, but for quotes, brackets, signs and units."""
    words = [place for place, token in enumerate(tokens) if token.is_word]
    if not words:
        return []
    start, end = words[0], words[-1] + 1
    while start and _leads(tokens[start - 1], tokens[start]):
        start -= 1
    while tokens[end:] and tokens[end].text in '"\u201d%)\u20ac\u00b0+':
        end += 1
    return tokens[start:end]


def _leads(mark: Token, token: Token) -> bool:
    is_sign = mark.text in "-\u2212+<>~." and mark.end == token.start and not token.text.isalpha()
    return is_sign or mark.text in '"\u201c$\u00a3\u20ac\u00a5\u20b9('


def _ends_item(token: Token, after: Token) -> bool:
    """A dash or a slash needs a space after it, or it may be a sign or part of a unit."""
    if token.text in (*_DASHES, "/", "\u00b7"):
        return token.end < after.start or token.text == "|"
    return token.text == "," or (after.text == "#" and token.end < after.start)


def _are_tags(tokens: Tokens, items: list[Tokens]) -> bool:
    if len(items) < 2:
        return False
    if any(token.text == "|" for token in tokens):
        return True
    # "Paris, Texas" and "June 9, 1998" mean something only together, and "no" reaches to "or".
    is_one_value = len(items) == 2 and not any(bare(text_of(i))[:1].islower() for i in items)
    if (is_one_value and tokens[len(items[0])].text == ",") or items[-1][0].word in ("or", "nor"):
        return False
    # "A big, brown, furry dog" is one phrase.
    is_run_on = items[0][0].tag == "DT" and not items[0][-1].is_noun
    prose = [
        item for item in items[1:] if len(text_of(item).split()) > _WORDS_A_TAG or is_clause(item)
    ]
    is_sentence = is_clause(items[0]) or any(is_clause(item) and len(item) > 2 for item in items)
    is_sentence |= any(map(_goes_on, items[1:]))
    is_sentence |= items[0][0].tag == "DT" and items[-1][0].tag == "VBZ"
    return not (is_run_on or is_sentence or len(prose) > len(items) // 3)


def _goes_on(item: Tokens) -> bool:
    """Whether it begins as only the rest of a sentence does: "sits on a bench", "one in a hat"."""
    if len(item) < 2:
        return False
    leans = item[0].word in ("who", "which", "one", "each", "both", "all") and not item[1].is_noun
    return leans or item[0].word in AUXILIARIES or (item[0].tag == "VBZ" and not item[1].is_noun)


def _split(tokens: Tokens) -> Iterator[Clause]:
    link: Link = "own"
    start, depth, quoted = 0, 0, False
    for place, token in enumerate(tokens):
        depth += (token.text in "(\u201c") - (token.text in ")\u201d")
        quoted ^= token.text == '"'
        if place <= start or depth > 0 or quoted:
            continue
        if cut := _cut(tokens[start:place], tokens[place:], is_first=start == 0):
            yield Clause(tokens[start:place], link)
            start, link = place + cut[0], cut[1]
    yield Clause(tokens[start:], link)


def _cut(left: Tokens, rest: Tokens, *, is_first: bool) -> tuple[int, Link] | None:
    """If a clause ends here: how many tokens only join it to the next, and how that leans on it."""
    mark = rest[0].word
    if not (mark in (",", *_DASHES) or mark in _NEED_NO_COMMA) or len(rest) < 2:
        return None
    if mark in _DASHES:
        is_spaced = mark != "-" or left[-1].end < rest[0].start
        return (1, "own") if mark == ";" or (is_spaced and is_clause(rest[1:])) else None
    if any(token.word in _CONDITIONS for token in left) or left[0].word in _CONJUNCTIONS:
        return None
    has_verb = finite_verb(left) is not None
    joiners = (mark == ",") + (rest[mark == ","].word in _CONJUNCTIONS)
    joiner, right = rest[joiners - 1].word, rest[joiners:]
    own = next(split_at(trimmed(right), lambda token: token.text in ",;"), [])
    if not own:
        return None
    if joiner != ",":
        # Without a verb before it, "and" joins two subjects.
        is_whole = has_verb or not is_first or joiner != "and"
        if is_whole and is_clause(own) and (mark == "," or _opens_subject(own)):
            return joiners, "own"
        if has_verb and finite_verb(own) == 0 and (mark == "," or joiner == "but"):
            return joiners, "predicate"
        return (joiners, "addition") if joiner == "but" and own[0].word == "no" else None
    # A caption may have no verb at all. Otherwise its subject is still waiting for one.
    is_caption = left[-1].is_noun and finite_verb(right) is None and own[0].tag == "VBG"
    return _after_comma(left, right, own) if has_verb or not is_first or is_caption else None


def _after_comma(left: Tokens, right: Tokens, own: Tokens) -> tuple[int, Link] | None:
    if own[0].word in ("which", "who"):
        return 1, "relative"
    if any(token.word in _DENIALS for token in left):  # "no pets, such as dogs"
        return (1, "own") if is_clause(own) and _opens_subject(own) else None
    if text_of(own).lower().startswith(_ADDITIONS):
        return 1, "addition"
    if is_clause(own) and _opens_subject(own):
        return 1, "own"
    head, *after = own[own[0].tag == "RB" :] or own
    # In "trees, flowering plants, and grass", a participle only begins an item of a list.
    is_item = len(right) > len(own) and bool(after) and after[-1].is_noun and len(after) < 3
    is_participle = head.tag in ("VBG", "VBN", "VBD") and not is_item
    is_adjective = head.tag == "JJ" and bool(after) and after[0].tag in ("IN", "TO")
    is_guess = own[0].word in ("possibly", "probably", "perhaps", "likely", "maybe")
    is_in_list = left[-1].tag in ("JJ", "VBG", "VBN")
    return (
        (1, "predicate") if (is_participle or is_adjective or is_guess) and not is_in_list else None
    )


def _opens_subject(tokens: Tokens) -> bool:
    verb = finite_verb(tokens)
    # "a man and a dog dressed in red" may have a participle where the lexicon sees a past tense.
    is_sure = verb is not None and (tokens[verb].tag != "VBD" or tokens[verb].word in AUXILIARIES)
    return is_sure and (tokens[0].tag in ("DT", "PRP", "PRP$", "EX", "CD") or tokens[0].is_plural)
