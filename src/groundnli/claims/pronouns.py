"""Giving a pronoun the noun that it stands for. Where no noun plainly fits, it stays."""

from dataclasses import dataclass, field

from groundnli.claims.tagging import (
    Tokens,
    finite_verb,
    is_known,
    noun_phrases,
    subject_of,
    text_of,
)

_HE = frozenset("man boy guy gentleman father son brother husband groom king male".split())
_SHE = frozenset("woman girl lady mother daughter sister wife bride queen female".split())
_EITHER = frozenset(
    """person child kid baby toddler teenager adult chef cook doctor nurse teacher student worker
    player skier surfer skater skateboarder snowboarder rider driver cyclist singer dancer musician
    officer soldier athlete batter pitcher catcher artist customer reviewer""".split()
)
_GROUPS = frozenset("people couple group family".split())
_NOT_THINGS = frozenset(
    "image photo photograph picture scene background foreground view color colour kind type".split()
)
_GENERAL_NOUNS = frozenset(
    """company firm business organisation organization city town country hotel restaurant product
    plan model film book team""".split()
)
"""After "the", these may stand for a name in the question or the heading."""
_PRONOUNS = {"he": "he", "his": "he", "she": "she", "her": "she", "it": "it", "its": "it"}
_PRONOUNS |= {"they": "they", "their": "they"}
_AFTER_AN_EMPTY_IT = frozenset(
    """raining snowing pouring sunny cloudy foggy hazy windy overcast day night daytime nighttime
    morning evening dusk dawn sunset winter summer spring autumn outside that whether if like feels
    evokes conveys possible important essential likely unclear""".split()
)
_REMEMBERED = 3


@dataclass
class Mentions:
    """The noun phrases that a pronoun could stand for."""

    _subjects: list[Tokens] = field(default_factory=list)
    _others: list[Tokens] = field(default_factory=list)
    _name: str = ""
    """The one name in the question or the heading."""

    def add(self, clause: Tokens) -> None:
        """Earlier subjects are remembered, and the other nouns of a short clause until the next."""
        things = [own for own in noun_phrases(clause) if own[-1].word not in _NOT_THINGS]
        rest = [token for token in clause if things and token.start >= things[0][0].start]
        verb = finite_verb(clause)
        # What a pronoun has just stood for is still the topic.
        has_pronoun = any(token.word in _PRONOUNS for token in clause[:verb] if verb)
        subject = [] if has_pronoun else subject_of(rest)
        self._subjects = [*filter(None, [subject]), *self._subjects][:_REMEMBERED]
        self._others = things if len(things) <= _REMEMBERED else []

    def set_topic(self, tokens: Tokens) -> None:
        """A question or a heading."""
        self.add(tokens)
        names = [own for own in noun_phrases(tokens) if _is_name(own)]
        self._name = text_of(names[0]) if len(names) == 1 else ""

    def resolve(self, clause: Tokens) -> str:
        """The clause's text, with a noun for the pronoun that it begins with."""
        text, words = text_of(clause), [token.word for token in clause[:6]]
        is_general = len(words) > 2 and words[0] == "the" and words[1] in _GENERAL_NOUNS
        if is_general and clause[2].tag.startswith("VB") and self._name not in text:
            return f"{text_of(clause[:2])} {self._name} {text_of(clause[2:])}"
        if words[0] == "it" and not _AFTER_AN_EMPTY_IT.isdisjoint(words):
            return text
        if not (noun := self._noun_for(clause[0].word)):
            return text
        rest = text[len(clause[0].text) :]
        if verb := {"'s": " is", "'re": " are"}.get("".join(words[1:2])):
            rest = verb + rest[len(words[1]) :]
        return noun + rest

    def resolve_question(self, question: Tokens) -> str:
        """With a noun for its first pronoun, as in "What colour is it?"."""
        for place, token in enumerate(question):
            is_empty = not _AFTER_AN_EMPTY_IT.isdisjoint(own.word for own in question[place:][:6])
            if not is_empty and (noun := self._noun_for(token.word)):
                return f"{text_of(question[:place])} {noun} {text_of(question[place + 1 :])}"
        return text_of(question)

    def _noun_for(self, word: str) -> str | None:
        phrases = [*self._subjects[:1], *self._others, *self._subjects[1:]]
        fitting = [own for own in phrases if word in _PRONOUNS and _fits(_PRONOUNS[word], own)]
        if not fitting:
            return None
        phrase = fitting[0]
        self._subjects = [phrase, *self._subjects][:_REMEMBERED]
        return definite(phrase) + "'s" * (word in ("his", "her", "its", "their"))


def definite(phrase: Tokens) -> str:
    """Without adjectives or a count, so that a wrong one fails only where it was said."""
    nouns = [token for token in phrase if token.is_noun or token.tag == "POS"]
    if phrase[-1].tag == "NNP" and phrase[0].tag != "DT":
        return text_of(nouns)
    return "the " + " ".join(token.word for token in nouns).replace(" '", "'")


def _is_name(phrase: Tokens) -> bool:
    return phrase[-1].text.istitle() and (phrase[-1].tag == "NNP" or not is_known(phrase[-1].word))


def _fits(pronoun: str, phrase: Tokens) -> bool:
    head = phrase[-1]
    if head.is_plural or head.word in _GROUPS:
        return pronoun == "they"
    if head.word in _HE | _SHE:
        return pronoun == ("he" if head.word in _HE else "she")
    if head.word in _EITHER:
        return pronoun in ("he", "she")
    return pronoun == "it" or (pronoun != "they" and head.tag == "NNP")
