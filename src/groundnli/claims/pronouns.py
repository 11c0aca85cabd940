"""Giving a clause that begins with a pronoun the noun that it stands for."""

import re
from dataclasses import dataclass, field

from groundnli.claims.tagging import Tokens, noun_phrases, subject_of, text_of

_HE = frozenset("man boy guy gentleman father son brother husband groom king male".split())
_SHE = frozenset("woman girl lady mother daughter sister wife bride queen female".split())
_EITHER = re.compile(r"person|child|kid|baby|toddler|adult|chef|cook|\w+(?:er|or|ist|ian|ent|ant)")
_NOT_THINGS = frozenset("image photo photograph picture scene background foreground view".split())
_PRONOUNS = {"he": "he", "his": "he", "she": "she", "her": "she", "it": "it", "its": "it"}
_PRONOUNS |= {"they": "they", "their": "they"}
_EMPTY_IT = re.compile(
    r"""it(?:\ is|'s|\ was|\ seems|\ appears|\ looks|\ \w+\ be)(?:\ to\ be)?
    (?:\ not|n't)?\ ?(?:\w+ly\ )?
    (?:(?:rain|snow|pour|drizzl)ing|sunny|cloudy|foggy|hazy|windy|overcast|(?:night|day)(?:time)?
      |dark\ out\w*|winter|summer|spring|autumn|morning|evening|dusk|dawn|sunset
      |an?\ (?:\w+,?\ )+(?:day|night|morning|evening)
      |\w+\ (?:that|to|whether|if)|that|like|as\ if)\b
    |it\ (?:all\ )?(?:feels|evokes|conveys)\b""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass
class Mentions:
    """The noun phrases so far, in the order in which a pronoun would pick them."""

    phrases: list[Tokens] = field(default_factory=list)

    def add(self, clause: Tokens) -> None:
        things = [p for p in noun_phrases(clause) if p[-1].word not in _NOT_THINGS]
        rest = [token for token in clause if things and token.start >= things[0][0].start]
        subject = [] if clause[0].word in _PRONOUNS else subject_of(rest)
        # What a pronoun has just stood for is still the topic.
        topic = [subject] if subject else self.phrases[:1]
        self.phrases = [*topic, *things, *self.phrases][:20]

    def resolve(self, clause: Tokens) -> tuple[str, Tokens]:
        """The clause's text, and the phrase that has taken its pronoun's place, if any."""
        text, pronoun = text_of(clause), _PRONOUNS.get(clause[0].word)
        if not pronoun or _EMPTY_IT.match(text):
            return text, []
        for fit in (2, 1):
            for phrase in (p for p in self.phrases if _fit(pronoun, p) == fit):
                self.phrases = [phrase, *self.phrases]
                rest = re.sub(r"^['\u2019](s|re)\b", _spelt_out, text[len(clause[0].text) :])
                return definite(phrase) + "'s" * (clause[0].tag == "PRP$") + rest, phrase
        return text, []


def definite(phrase: Tokens) -> str:
    """Without adjectives or a count, so that a wrong one fails only where it was said."""
    nouns = [token for token in phrase if token.is_noun or token.tag == "POS"]
    if phrase[-1].tag == "NNP" and phrase[0].tag != "DT":
        return text_of(nouns)
    return "the " + " ".join(token.word for token in nouns).replace(" '", "'")


def _fit(pronoun: str, phrase: Tokens) -> int:
    """2 if the noun is just what the pronoun stands for, 1 if it could be, and otherwise 0."""
    head = phrase[-1]
    if head.is_plural or head.word in ("people", "couple", "group", "family"):
        return 2 * (pronoun == "they")
    if head.word in _HE | _SHE:
        return 2 * (pronoun == ("he" if head.word in _HE else "she"))
    if pronoun == "it":
        return 0 if head.word in ("person", "child") else 2
    if pronoun == "they":
        return 0
    return 2 if head.tag == "NNP" or _EITHER.fullmatch(head.word) else 1


def _spelt_out(contraction: re.Match[str]) -> str:
    return " is" if contraction[1] == "s" else " are"
