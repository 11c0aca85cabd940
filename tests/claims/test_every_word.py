"""The splitter's two invariants, and that no text makes it fail."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from splitter_fuzz import BITS, NOUNS, exercise, random_texts

from groundnli.claims.negation import assertions_of
from groundnli.claims.overlap import words_in
from groundnli.claims.splitting import split_claim

TEXTS = st.lists(st.sampled_from([*BITS, *NOUNS * 4]), min_size=1, max_size=25).map(" ".join)
QUESTIONS = st.sampled_from([None, "What is it?", "Is there a vase?", "Which? (A) one (B) two"])
THINKING = ("<think>", "</think>")


def numbered(text):
    """With a different word for each noun, so that none can stand in for another."""
    count = iter(range(100))
    return " ".join(f"{w}{chr(97 + next(count))}" if w in NOUNS else w for w in text.split(" "))


def nouns_in(text):
    return {word for word in words_in(text.replace("_", " ")) if word.startswith(NOUNS)}


@settings(max_examples=1500)
@given(TEXTS.filter(lambda text: not any(tag in text for tag in THINKING)), QUESTIONS)
def test_every_content_word_lies_in_a_part_and_reaches_a_model(text, question):
    claim = numbered(text)
    pieces = split_claim(claim, question)
    assert nouns_in(" ".join(claim[piece.start : piece.end] for piece in pieces)) == nouns_in(claim)
    judged = [piece for piece in pieces if piece.role != "empty"]
    statements = " ".join(piece.statement for piece in judged)
    if "null" not in claim:  # A null says nothing of its key.
        assert nouns_in(statements) == nouns_in(claim)
    for piece in judged:
        asked = " ".join(assertion.text for assertion in assertions_of(piece.statement))
        assert nouns_in(asked) == nouns_in(piece.statement)


@given(st.text().filter(str.strip) | TEXTS.filter(str.strip), st.none() | st.text() | TEXTS)
def test_any_text_has_parts_that_lie_in_it_in_order(claim, question):
    ends = [end for piece in split_claim(claim, question) for end in (piece.start, piece.end)]
    assert ends == sorted(ends)
    assert 0 <= ends[0] < ends[-1] <= len(claim)


def test_a_seeded_fuzz_gives_parts_for_every_text():
    assert all(exercise(text, other) for text, other in random_texts(300, seed=0))


@pytest.mark.parametrize(
    "unit", ["ok, ", "[", '{"a": ', "> ", "- ", "no dog, only ", "a" * 50, "*"]
)
def test_a_long_run_of_anything_is_cut_into_pieces_that_a_model_can_read(unit):
    pieces = split_claim("Dog " + unit * (9000 // len(unit)))
    assert max(len(piece.statement) for piece in pieces) < 1500
