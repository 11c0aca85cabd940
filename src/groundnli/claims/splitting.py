"""Cutting a claim into pieces that can each be judged alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from groundnli.claims import questions
from groundnli.claims.assertions import unframed
from groundnli.claims.clauses import Clause, clauses_of
from groundnli.claims.pronouns import Mentions, definite
from groundnli.claims.sentences import blanked, plain, sentence_spans
from groundnli.claims.tagging import (
    Tokens,
    finite_verb,
    is_clause,
    noun_phrases,
    subject_of,
    tagged,
    text_of,
)
from groundnli.claims.wording import is_content
from groundnli.core.parts import Span

_PLEASANTRY = re.compile(
    r"""(?:sure(?:\ thing)?|certainly|of\ course|absolutely|ok(?:ay)?|hello|hi|hey|great\ question
      |(?:you(?:'re|\ are)\ )?welcome|no\ problem|yes|no)(?:\ there)?\W*$
    |(?:thanks|thank\ you|let\ me\b|feel\ free|(?:i\ )?hope\ (?:this|that)|happy\ to\ help
      |i(?:'d|'ll|'m|\ would|\ will|\ am)\ (?:be\ )?(?:happy|glad)
      |if\ you\ (?:have|need|want|would)\ .*\b(?:ask|let\ me\ know))
    |(?:here|below)(?:\ is|\ are|'s)\ (?:.*:$|.*\b(?:description|summary|caption|what\ i)\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_LABEL_WORDS = 4
_MEDIUM = re.compile(
    r"""\b(?:\d+k|\d{3,4}p|\d+x\d+|u?hd|hdr|royalty[ -]free|high[ -](?:res\w*|quality|definition)
    |(?:free\ )?stock\ (?:photo|image|picture|footage)\w*(?:\ of)?
    |wallpapers?$|free\ shipping)\b""",
    re.VERBOSE | re.IGNORECASE,
)
"""Words about the file, which titles put beside their subject with no mark between."""


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    words: str
    """As written, less markup."""
    statement: str
    """What it says, with its pronoun, subject or question filled in."""
    in_context: str
    """The same, but a clause that leans on another comes after that one."""
    context: Span
    """The whole sentences that its meaning rests on."""
    holds: bool = True
    """False for the answer "No": it denies its statement."""
    is_fact: bool | None = None
    """Where its form settles that."""
    gives_examples: bool = False
    """It goes on from the piece before, as "such as mice" does, and is a comment if that is."""


def cut(claim: str, question: str | None = None) -> list[Piece]:
    """At least one piece: a claim that says nothing is a comment as a whole."""
    clean, spans = blanked(claim), sentence_spans(claim)
    cutter = _Cutter(questions.asked_in(question or ""), spans)
    pieces = [piece for span in spans for piece in cutter.pieces(tagged(clean, *span), span)]
    return pieces or [replace(uncut(claim), is_fact=False)]


def uncut(claim: str) -> Piece:
    span = len(claim) - len(claim.lstrip()), len(claim.rstrip())
    return Piece(*span, claim, claim, claim, span, is_fact=True)


class _Cutter:
    """Carries from one sentence to the next what has been asked and what has been mentioned."""

    def __init__(self, question: Tokens, sentences: list[Span]) -> None:
        self._question, self._sentences = question, sentences
        self._mentions = Mentions()
        if question:
            # A question's offsets are not the claim's.
            before = [replace(token, start=token.start - question[-1].end) for token in question]
            self._mentions.add(before[1:] or before)

    def pieces(self, sentence: Tokens, span: Span) -> Iterator[Piece]:
        question, self._question = self._question, []
        if answer := self._answer(question, sentence, span):
            yield answer
            sentence = [token for token in sentence if token.start >= answer.end]
        text = text_of(sentence).lstrip(",.:;! ").replace("\u2019", "'")
        if text.endswith("?"):
            yield from self._asked(sentence, span)
        elif text and not _PLEASANTRY.match(text) and not questions.is_echo(text.rstrip(".!")):
            yield from self._stated(sentence, span)

    def _answer(self, question: Tokens, sentence: Tokens, span: Span) -> Piece | None:
        """A short answer, or the "Yes" that a longer one begins with."""
        words = [token for token in sentence if token.text not in ".!"]
        first = next((words[:n] for n, t in enumerate(words) if t.text in ",;:-\u2014"), words)
        for answer in filter(
            None, (first if questions.polarity(text_of(first)) is not None else [], words)
        ):
            if found := questions.answered(question, answer):
                return replace(
                    _piece(answer, found.statement, span), holds=found.holds, is_fact=True
                )
        return None

    def _asked(self, sentence: Tokens, span: Span) -> Iterator[Piece]:
        """A claim that is only a yes-or-no question stands for its yes, as benchmarks have it."""
        question = questions.asked_in(text_of(sentence))
        if len(self._sentences) == 1 and questions.is_yes_or_no_question(question):
            yield _piece(sentence[:-1], questions.declarative(question), span)
        else:
            self._question = question
            self._mentions.add(sentence[1:] or sentence)
            yield replace(_piece(sentence, text_of(sentence), span), is_fact=False)

    def _stated(self, sentence: Tokens, span: Span) -> Iterator[Piece]:
        is_title = sentence[-1].text == ":" or (
            span != self._sentences[-1] and sentence[-1].is_word
        )
        if is_title and _is_label(sentence):
            return
        if sentence[0].word in ("yes", "no") and sentence[1:2] and sentence[1].text == ",":
            sentence = sentence[2:]
        colon = next((n for n, token in enumerate(sentence[:-1]) if token.text == ":"), None)
        if colon and colon <= _LABEL_WORDS:
            label, rest = sentence[:colon], sentence[colon + 1 :]
            if _is_label(label):
                sentence = rest
            elif is_clause(rest) and finite_verb(label) is None:  # "Dog: it is brown."
                self._mentions.add(label)
                sentence = rest
        host, host_text = Clause([]), ""
        for clause in clauses_of(sentence):
            text, antecedent = self._mentions.resolve(clause.tokens)
            start = min(
                [
                    span[0],
                    *(a for a, b in self._sentences if antecedent and b > antecedent[0].start),
                ]
            )
            context = (start, span[1])
            if clause.link in ("own", "tag"):
                host, host_text = clause, unframed(text)
                yield from _without_medium(clause.tokens, host_text, context)
                self._mentions.add(clause.tokens)
            else:
                piece = _piece(
                    clause.tokens, unframed(_standing_alone(clause, host, host_text)), context
                )
                yield replace(
                    piece,
                    in_context=_sentence(f"{host_text}, {text}"),
                    gives_examples=text.startswith(("such as", "including")),
                )
                host = Clause([*host.tokens, *clause.tokens])


def _piece(tokens: Tokens, statement: str, context: Span) -> Piece:
    said = _sentence(statement)
    return Piece(tokens[0].start, tokens[-1].end, plain(text_of(tokens)), said, said, context)


def _sentence(text: str) -> str:
    text = plain(text.replace("_", " "))
    return text[:1].upper() + text[1:].rstrip(".") + "."


def _is_label(tokens: Tokens) -> bool:
    """A heading that names a topic, and no thing: "Main subject", "The image shows"."""
    words = [token.word.removesuffix("s") for token in tokens if is_content(token.text)]
    return all(word in _TOPICS or word.isdecimal() for word in words)


_TOPICS = frozenset(
    """image photo picture scene description summary overview analysi caption answer note step main
    key subject object element item detail detailed visual content feature setting location
    background foreground middle left right top bottom center centre color colour palette lighting
    mood atmosphere style composition action activity environment surrounding weather overall other
    additional notable following show contain include depict i we can see here what observation
    conclusion tag keyword title appearance clothing position""".split()
)


def _without_medium(tokens: Tokens, statement: str, context: Span) -> Iterator[Piece]:
    """ "Red mug 4k stock photo" is a fact and a comment."""
    text = "".join(
        " " * (t.start - b.end) + t.text for b, t in zip([tokens[0], *tokens], tokens, strict=False)
    )
    spans = [] if is_clause(tokens) else [found.span() for found in _MEDIUM.finditer(text)]
    if not spans:
        yield _piece(tokens, statement, context)
        return
    origin = tokens[0].start
    for is_medium, run in groupby(
        tokens, lambda t: any(a <= t.start - origin < b for a, b in spans)
    ):
        own = list(run)
        if any(is_content(token.text) for token in own):
            yield replace(_piece(own, text_of(own), context), is_fact=False if is_medium else None)


def _standing_alone(clause: Clause, host: Clause, host_text: str) -> str:
    text = text_of(clause.tokens)
    if clause.link == "addition":
        return re.sub(r"^(?:\w+ with|with|including|such as|as well as) ", "", text, flags=re.I)
    if clause.link == "relative":
        phrases, rest = noun_phrases(host.tokens), clause.tokens[1:]
        is_about_noun = phrases and finite_verb(rest) == 0
        return (
            f"{definite(phrases[-1])} {text_of(rest)}" if is_about_noun else text_of(rest) or text
        )
    subject = subject_of(tagged(host_text))
    return f"{definite(subject)} {text}" if subject else text
