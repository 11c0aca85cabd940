"""Words with their offsets and parts of speech, and the little grammar that is built on those."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from more_itertools import split_when

from groundnli.claims.lexicon import find_tags, lexicon

_TOKEN = re.compile(
    r"""\d+(?:[.,:/]\d+)+\w*           # 1,200.50 and 2:20
    |(?:[A-Za-z]\.){2,}                # U.S.
    |(?-i:(?:Mrs?|Ms|Dr|St|Prof|Sen|Gov|Gen|Lt|Sgt|Det)\.(?=\ [A-Z]))
    |\w+?(?=n['\u2019]t\b)|n['\u2019]t\b|['\u2019](?:s|re|ve|ll|d|m)\b
    |\w+(?:-\w+|['\u2019](?!(?:s|re|ve|ll|d|m)\b)\w+)*
    |--|\S""",
    re.VERBOSE | re.IGNORECASE,
)
_MODIFIERS = ("DT", "PRP$", "CD", "JJ", "JJR", "JJS", "POS")
_FINITE = ("VBZ", "VBP", "VBD", "MD")
_AMERICAN = {"our": "or", "tre": "ter", "ise": "ize", "isation": "ization"}
_SUBJECT_PRONOUNS = frozenset("i you he she it we they there".split())

AUXILIARIES = frozenset(
    """am is are was were do does did has have had can could will would should may might
    must""".split()
)


@dataclass(frozen=True)
class Token:
    text: str
    start: int
    tag: str
    """As in the Penn Treebank."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def word(self) -> str:
        return self.text.lower().replace("\u2019", "'")

    @property
    def is_word(self) -> bool:
        return any(map(str.isalnum, self.text))

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN") and self.is_word

    @property
    def is_plural(self) -> bool:
        return self.tag in ("NNS", "NNPS")


Tokens = Sequence[Token]


def tagged(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """By the lexicon of TextBlob's Pattern parser, which needs no download."""
    found = list(_TOKEN.finditer(text, start, len(text) if end is None else end))
    words = [match[0].replace("\u2019", "'") for match in found]
    if text[start:end].isupper() or text[start:end].istitle():
        words = [word.lower() for word in words]
    elif words and is_known(words[0].lower()) and words[0] != "I":
        words[0] = words[0].lower()
    tags = find_tags(words)
    return _in_context([Token(m[0], m.start(), tag) for m, tag in zip(found, tags, strict=True)])


def is_known(word: str) -> bool:
    """The lexicon's spelling is American."""
    spellings = (word.replace(british, own) for british, own in _AMERICAN.items())
    return word in lexicon() or any(own in lexicon() for own in spellings)


def _in_context(tokens: list[Token]) -> list[Token]:
    """The lexicon has one tag a word, so to it "rides" is always a noun and "stand" a verb."""
    has_verb = False
    for place, token in enumerate(tokens[1:], 1):
        before = tokens[place - 1]
        after = tokens[place + 1] if place + 1 < len(tokens) else None
        tag = token.tag
        if token.word == "'s" and before.word in {*_SUBJECT_PRONOUNS, "that", "here", "what"}:
            tag = "VBZ"
        elif token.word in AUXILIARIES and before.word not in ("a", "the", "to"):
            tag = "VBP" if tag == "VB" and before.tag != "MD" else tag
        elif tag in ("VB", "VBP", "VBZ", "MD") and before.tag in ("DT", "PRP$", "JJ", "POS"):
            is_pronoun = before.word in ("this", "that", "these", "some", "all", "both", "each")
            tag = tag if is_pronoun else "NNS" if tag == "VBZ" else "NN"
        elif tag == "VB" and (before.is_plural or before.word in _SUBJECT_PRONOUNS):
            tag = "VBP"
        elif not has_verb and _acts_as_verb(before, token, after):
            tag = "VBZ" if tag == "NNS" else "VBP"
        tokens[place] = replace(token, tag=tag)
        has_verb = tag in _FINITE or (has_verb and tag != "CC" and token.word not in (",", "while"))
    return tokens


def _acts_as_verb(before: Token, token: Token, after: Token | None) -> bool:
    """A noun that can be a verb, agrees with the word before it, and has no verb after it."""
    agrees = {
        "NNS": before.tag in ("NN", "NNP") or before.word in ("he", "she", "it"),
        "NN": before.is_plural or before.word == "they",
    }
    stem = re.sub(r"(?:es|e|(?<!s)s)$", "", token.word)
    can_be_verb = any(is_known(f"{form}ing") for form in (stem, stem + stem[-1:]))
    follows_verb = after is None or (
        not after.tag.startswith(("VB", "MD", "NN")) and after.word != "of"
    )
    return agrees.get(token.tag, False) and can_be_verb and follows_verb


def text_of(tokens: Tokens) -> str:
    """With a space wherever the source had any gap."""
    runs = split_when(tokens, lambda a, b: a.end != b.start)
    return " ".join("".join(token.text for token in run) for run in runs)


def finite_verb(tokens: Tokens) -> int | None:
    return next((place for place, token in enumerate(tokens) if token.tag in _FINITE), None)


def is_clause(tokens: Tokens) -> bool:
    """Whether a subject comes first, and then its verb."""
    verb = finite_verb(tokens)
    if not verb or tokens[0].tag.startswith(("VB", "W", "TO")):
        return False
    subject = tokens[:verb]
    is_relative = any(t.word in ("that", "which", "who", "where") for t in subject[1:])
    return not is_relative and any(t.is_noun or t.tag in ("PRP", "EX", "DT", "CD") for t in subject)


def noun_phrases(tokens: Tokens) -> list[Tokens]:
    """Each from its determiner to its last noun: "a red sofa", "the man's two dogs"."""
    phrases: list[Tokens] = []
    start = 0
    for place, token in enumerate(tokens):
        after = tokens[place + 1] if place + 1 < len(tokens) else None
        if token.tag in ("DT", "PRP$"):
            start = place
        if token.is_noun and not (after and (after.is_noun or after.tag == "POS")):
            phrases.append(tokens[start : place + 1])
            start = place + 1
        elif not (token.is_noun or token.tag in _MODIFIERS or _modifies(tokens, start, place)):
            start = place + 1
    return phrases


def _modifies(tokens: Tokens, start: int, place: int) -> bool:
    """A participle after a determiner: "a sleeping cat"."""
    return tokens[place].tag in ("VBG", "VBN") and place > start and tokens[start].tag in _MODIFIERS


def subject_of(tokens: Tokens) -> Tokens:
    """The first noun phrase that no preposition governs, or failing that, the first."""
    phrases = noun_phrases(tokens)
    governed = {b.start for a, b in pairwise(tokens) if a.tag in ("IN", "TO")}
    free = [phrase for phrase in phrases if phrase[0].start not in governed]
    return next(iter(free or phrases), [])
