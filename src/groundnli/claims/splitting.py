"""Splitting a claim into pieces that can each be judged alone.

Every content word lies in a piece, and is in that piece's statement. The exceptions are thinking,
markup, citation marks, and headings that only name a section.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from groundnli.claims import questions
from groundnli.claims.choices import Options, options_in, picks_in
from groundnli.claims.clauses import Clause, clauses_of, trimmed
from groundnli.claims.fields import field_statement
from groundnli.claims.outline import Sentence, Topic, sentences_of
from groundnli.claims.overlap import has_words_of
from groundnli.claims.pronouns import Mentions, definite
from groundnli.claims.refusals import is_refusal
from groundnli.claims.sentences import Layout, blanked, layout_of, plain
from groundnli.claims.small_talk import is_courtesy, names_a_section
from groundnli.claims.tagging import (
    Tokens,
    finite_verb,
    is_clause,
    noun_phrases,
    subject_of,
    tagged,
    text_of,
)
from groundnli.core.parts import Span
from groundnli.core.thinking import without_thinking

Role = Literal["statement", "answer", "aside", "empty", "refusal", "unreadable"]
"""A classifier tells whether a statement is a fact or a comment. An answer is a fact. An aside,
such as a question or a heading, is a comment. An empty piece is a courtesy, or a heading whose
words are in other statements. An unreadable one is a fact that no model could judge."""

_EARLIER_SENTENCES = 6


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    words: str
    """As written, less markup."""
    statement: str
    """What it says, with its pronoun, heading or question filled in."""
    sentence: Span
    in_context: str | None = None
    """Of a clause that leans on the one before: both of them, as written."""
    role: Role = "statement"
    holds: bool = True
    """False for the answer "No": it denies its statement."""
    is_fragment: bool = False
    """Alone it says only that something is there, so a premise must support it in context."""
    gives_examples: bool = False
    """It goes on from the piece before, as "such as mice" does, and is a comment if that is."""
    cited: frozenset[int] = frozenset()
    """The numbers of the passages that it cites."""


def split_claim(
    claim: str, question: str | None = None, options: Options | None = None
) -> list[Piece]:
    """At least one piece. `options` are those of a multiple choice that the question lacks."""
    prompt, listed = options_in(question or "")
    splitter, answer = _Splitter(prompt), without_thinking(claim)
    picks = list(picks_in(answer, listed or options or {}))
    pieces = [splitter.picked(claim[start:end], start, option) for start, end, option in picks]
    layout = layout_of(blanked(answer, [pick[:2] for pick in picks]) if picks else claim)
    pieces += splitter.pieces(list(sentences_of(layout)), is_alone=not picks)
    pieces.sort(key=lambda piece: piece.start)
    return _citing(pieces, layout) or [replace(unsplit(claim), role="empty")]


def unsplit(claim: str) -> Piece:
    span = len(claim) - len(claim.lstrip()), len(claim.rstrip())
    said = without_thinking(claim).strip()
    role: Role = "refusal" if is_refusal(said) else "answer" if said else "empty"
    return Piece(*span, said, said, span, role=role)


class _Splitter:
    """Carries from one sentence to the next what has been asked and what has been mentioned."""

    def __init__(self, prompt: str) -> None:
        self._mentions, self._carried = Mentions(), set[Span]()
        earlier, question = questions.asked_in(prompt)
        for sentence in earlier[-_EARLIER_SENTENCES:]:
            self._mentions.add(tagged(sentence))
        self._ask(question)
        self._first_question = self._question

    def picked(self, words: str, start: int, option: str) -> Piece:
        """A multiple choice's letter, as its option."""
        span, tokens = (start, start + len(words)), trimmed(tagged(option))
        found = questions.answered(self._first_question, tokens) or questions.Answered(option)
        is_about_options = option.lower().endswith(("of the above", "of these")) or not tokens
        role: Role = "unreadable" if is_about_options else "answer"
        role = "refusal" if is_refusal(option) else role
        return Piece(*span, words, _sentence(found.statement), span, None, role, found.holds)

    def pieces(self, sentences: Sequence[Sentence], *, is_alone: bool) -> list[Piece]:
        is_alone &= len(sentences) == 1
        pieces = [piece for own in sentences for piece in self._pieces(own, is_alone)]
        # The name in a JSON object is checked in the facts about it, as a heading is.
        owners = {
            own.owner for own in sentences if own.kind == "text" and not names_a_section(own.owner)
        }
        names = (own for own in sentences if own.key_start and not (own.owner or own.key))
        self._carried |= {own.span for own in names if text_of(own.tokens) in owners}
        return [replace(p, role="empty") if p.sentence in self._carried else p for p in pieces]

    def _ask(self, question: str) -> None:
        tokens = questions.question_tokens(question)
        self._question: Tokens = tagged(self._mentions.resolve_question(tokens))
        self._mentions.set_topic(self._question[1:])

    def _pieces(self, sentence: Sentence, is_alone: bool) -> Iterator[Piece]:
        tokens, text = sentence.tokens, plain(text_of(sentence.tokens))
        whole = _piece(trimmed(tokens), text, sentence.span)
        if sentence.kind in ("heading", "key"):
            if not names_a_section(text):
                self._mentions.set_topic(trimmed(tokens))
                is_empty = sentence.kind == "key" or is_courtesy(text)
                yield replace(whole, role="empty" if is_empty else "aside")
            return
        pieces = list(self._answer(sentence) if self._question and not sentence.key else ())
        if pieces:
            self._question = []
        elif is_refusal(text) and len(clauses_of(tokens)) == 1:
            pieces = [replace(whole, role="refusal")]
        elif _is_only_courtesy(tokens) and not (
            sentence.key or (sentence.topics and sentence.is_item)
        ):
            pieces = [replace(whole, role="empty")]
        elif tokens[-1].text == "?" and not sentence.key:
            pieces = [self._asked(whole, is_alone)]
        else:
            self._question, pieces = [], list(self._stated(sentence))
        if sentence.key_start is not None:
            pieces[0] = replace(pieces[0], start=sentence.key_start)
        yield from pieces

    def _answer(self, sentence: Sentence) -> Iterator[Piece]:
        """A short answer, or the one that a longer sentence begins with, and the rest of that."""
        tokens, text = trimmed(sentence.tokens), text_of(sentence.tokens)
        end = next((n for n, t in enumerate(tokens) if t.text in ",;:-\u2014"), len(tokens))
        opening, rest = tokens[:end], trimmed(tokens[end:])
        if (holds := questions.polarity(text_of(opening))) is not None:
            rest = [] if questions.is_echo(rest, holds) else rest
        elif sentence.is_item or is_courtesy(text) or is_refusal(text):
            return
        elif not (opening and is_clause(rest) and _may_answer(opening)):  # Unlike "Blue, I think."
            opening, rest = tokens, []
        if found := questions.answered(self._question, opening):
            piece = _piece(opening if rest else tokens, found.statement, sentence.span)
            yield replace(piece, role="answer", holds=found.holds)
            yield from self._stated(sentence._replace(tokens=rest))

    def _asked(self, whole: Piece, is_alone: bool) -> Piece:
        """A claim that is only a yes-or-no question stands for its yes, as benchmarks have it."""
        self._ask(whole.words)
        if is_alone and questions.is_yes_or_no_question(self._question):
            return replace(whole, statement=_sentence(questions.declarative(self._question)))
        return replace(whole, role="aside")

    def _stated(self, sentence: Sentence) -> Iterator[Piece]:
        if sentence.key and not names_a_section(sentence.key):
            self._mentions.add(tagged(sentence.key))
        host, host_text = Clause([]), ""
        for clause in clauses_of(sentence.tokens):
            text = self._mentions.resolve(clause.tokens)
            if clause.link in ("own", "tag"):
                host, host_text = clause, text
                self._mentions.add(clause.tokens)
                statement, holds = self._with_topics(sentence, clause, text)
                piece = replace(_piece(clause.tokens, statement, sentence.span), holds=holds)
            else:
                piece = _piece(
                    clause.tokens, _standing_alone(clause, host, host_text), sentence.span
                )
                piece = replace(
                    piece,
                    in_context=_sentence(f"{host_text}, {text}"),
                    is_fragment=clause.link == "addition",
                    gives_examples=text.startswith(("such as", "including")),
                )
                host = Clause([*host.tokens, *clause.tokens])
            if is_refusal(piece.words):
                piece = replace(piece, role="refusal")
            elif is_courtesy(piece.words) and piece.statement == _sentence(piece.words):
                piece = replace(piece, role="empty")
            yield piece

    def _with_topics(self, sentence: Sentence, clause: Clause, text: str) -> tuple[str, bool]:
        """A value or a fragment says something of its key, and of the headings above it."""
        is_fragment = not is_clause(clause.tokens)
        is_placed = bool(sentence.key) or (is_fragment and sentence.is_item)
        topics: Sequence[Topic] = sentence.topics[-2:] if is_placed else ()
        if topics and topics[-1].leads_in:  # "The hotel does not offer:"
            if not is_fragment:
                return field_statement(sentence.owner, sentence.key, text)
            self._carried.add(topics[-1].span)
            return " ".join(filter(None, [topics[-1].text, sentence.key, text])), True
        topics = [topic for topic in topics if not topic.leads_in]
        *owners, key = [*(t.text for t in topics), *filter(None, [sentence.key])] or [""]
        owner = sentence.owner or "".join(owners[-1:])
        statement, holds = field_statement(owner, key, text)
        self._carried.update(t.span for t in topics if has_words_of(statement, t.text))
        return statement, holds


def _may_answer(opening: Tokens) -> bool:
    """A name, a quality or a number may. "Overall" and "In the image" may not."""
    is_phrase = opening[0].tag.startswith(("NN", "JJ", "CD", "DT")) and not is_clause(opening)
    return is_phrase and not names_a_section(text_of(opening))


def _is_only_courtesy(tokens: Tokens) -> bool:
    """ "Sorry, I can't help" is made of polite words too."""
    clauses = (text_of(clause.tokens) for clause in clauses_of(tokens))
    return is_courtesy(text_of(tokens)) and not any(map(is_refusal, clauses))


def _piece(tokens: Tokens, statement: str, sentence: Span) -> Piece:
    words = plain(text_of(tokens))
    return Piece(tokens[0].start, tokens[-1].end, words, _sentence(statement), sentence)


def _sentence(text: str) -> str:
    text = plain(text if "://" in text or "@" in text else text.replace("_", " "))
    while text.startswith("(") and text.endswith(")") and ")" not in text.rstrip(")"):
        text = text[1:-1].strip()  # A prompt's emphasis.
    return text[:1].upper() + text[1:].rstrip(".:") + "."


def _standing_alone(clause: Clause, host: Clause, host_text: str) -> str:
    text = text_of(clause.tokens)
    if clause.link == "addition":
        return text.removeprefix("with ")
    if clause.link == "relative":
        phrases, rest = noun_phrases(host.tokens), clause.tokens[1:]
        is_about_noun = phrases and finite_verb(rest) == 0
        return f"{definite(phrases[-1])} {text_of(rest)}" if is_about_noun else text
    subject = subject_of(tagged(host_text))
    return f"{definite(subject)} {text}" if subject else text


def _citing(pieces: Sequence[Piece], layout: Layout) -> list[Piece]:
    """A mark counts for its own piece, and for the unmarked ones beside it in the sentence."""
    starts, cited = [piece.start for piece in pieces], [set[int]() for _ in pieces]
    for citation in layout.citations if pieces else ():
        place, step = bisect_right(starts, citation.start) - 1, 1 if citation.is_leading else -1
        if place < 0 or (citation.is_leading and citation.start >= pieces[place].end):
            place = min(place + 1, len(pieces) - 1)
        if layout.visible.find("\n", pieces[place].end, citation.start) >= 0:
            continue  # A list of sources, on a line of its own.
        sentence = pieces[place].sentence
        cited[place] |= citation.passages
        while 0 <= (place := place + step) < len(pieces) and pieces[place].sentence == sentence:
            if cited[place]:
                break
            cited[place] |= citation.passages
    return [replace(piece, cited=frozenset(own)) for piece, own in zip(pieces, cited, strict=True)]
