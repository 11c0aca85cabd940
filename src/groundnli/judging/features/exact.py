"""Exact features: how a statement's values and keys compare with those of its source."""

from collections.abc import Sequence
from typing import NamedTuple

from more_itertools import ilen

from groundnli.claims.negation import assertions_of, is_negated
from groundnli.claims.overlap import stems_in, words_in
from groundnli.claims.tagging import subject_of, tagged
from groundnli.judging.features.passages import Passage
from groundnli.judging.features.retrieval import Index
from groundnli.values.comparing import COMPARING_STEMS, Entry, comparison_holds
from groundnli.values.finding import MAX_SMALL_COUNT, Value, letters_of, values_in
from groundnli.values.matching import Source

_MAX_COMPARED = 60
"""Passages. In a longer source, names and numbers cannot be paired so simply."""


class Exact(NamedTuple):
    unheld: tuple[str, ...]
    """The values that the source neither holds nor implies, or holds only of something else."""
    doubtful: int
    """Small counts that it lacks, and values that seem to be of something else."""


def respelt(statement: str, index: Index) -> str:
    """With each value spelt as the source has it: the text model knows no arithmetic."""
    for value in reversed(values_in(statement)):
        is_numeric = value.kind not in ("id", "name") and not value.is_small_count
        if is_numeric and (equal := index.whole.equal_to(value)):
            statement = statement[: value.start] + equal.text + statement[value.end :]
    return statement


def exact_features(statement: str, index: Index, read: Sequence[Passage], question: str) -> Exact:
    """`read` are the passages that the text model gets. A name may also come from the question."""
    nearby, asked = index.source(" ".join(passage.text for passage in read)), Source(question)
    unheld, doubtful = [], 0
    for value in values_in(statement):
        if value.kind == "name":
            unheld += [value.text] * (not (index.whole.holds(value) or asked.holds(value)))
            continue
        is_held, rival = index.whole.holds(value), _better_placed(value, statement, index, read)
        # "Seven days" may be implied by a list of days, where no other number of days is given.
        is_counted = value.text[0].isalpha() and value.amount in range(MAX_SMALL_COUNT + 1)
        is_counted &= value.kind == "quantity" and not any(v.units for v in nearby.rivals_of(value))
        is_implied = value.is_small_count or is_counted or nearby.adds_up_to(value)
        if (rival and _is_the_field(rival, index)) or not (is_held or is_implied):
            unheld.append(value.text)
        elif rival or not is_held:
            doubtful += 1
    return Exact((*unheld, *_opposites(statement, read)), doubtful)


def key_features(statement: str, index: Index) -> tuple[bool, bool]:
    """Whether it speaks of a key that is null, and whether it gets a yes or a no the wrong way."""
    fields = [own for own in index.passages if own.truth is not None]
    if not (fields or index.nulls):
        return False, False
    assertions = assertions_of(statement)
    denied = [own for own in assertions if not own.holds]
    said = [
        (None if own.is_negated else own.holds, Source(own.text)) for own in denied or assertions
    ]
    is_null = any(_names_key(Source(statement), own, index) for own in index.nulls)
    is_flipped = any(
        holds == (not own.truth) and _names_key(text, own, index)
        for holds, text in said
        for own in fields
    )
    return is_null, is_flipped


def _names_key(text: Source, field: Passage, index: Index) -> bool:
    """Whether the text has the end of the key, and no sentence of the source speaks of that."""
    words = words_in(field.key)
    last = "".join(words[-2:]) if words and len(words[-1]) < 4 else "".join(words[-1:])
    is_named = any(map(text.has_words, {last, last.removesuffix("s"), f"{last}s"}))
    prose = (own.text for own in index.passages if not own.is_field)
    return (
        bool(last)
        and is_named
        and not any(last.removesuffix("s") in letters_of(own) for own in prose)
    )


def _better_placed(
    value: Value, statement: str, index: Index, read: Sequence[Passage]
) -> Passage | None:
    """A passage with another value, and with more of the statement's words than any holder.

    For "Team has 100 seats", that is "Team seats: 10", against "Enterprise seats: 100".
    """
    words = set(stems_in(statement[: value.start] + " " + statement[value.end :]))
    others = [own for own in values_in(statement) if own.kind == value.kind and own != value]
    for passage in read:
        source, shared = index.source(passage.text), passage.stems & words
        if not source.rivals_of(value) or any(map(source.holds, [value, *others])):
            continue
        holders = [own for own in index.passages if index.source(own.text).holds(value)]
        names_field = passage.is_field and not shared.isdisjoint(stems_in(passage.key))
        if (
            (holders or names_field)
            and shared
            and all(own.stems & words < shared for own in holders)
        ):
            return passage
    return None


def _opposites(statement: str, read: Sequence[Passage]) -> list[str]:
    """Its words that the passages have only with, or only without, an "un" or a "non"."""
    theirs = set(words_in(" ".join(passage.text for passage in read).replace("non-", "non")))
    ours = set(words_in(statement.replace("non-", "non")))
    if is_negated(statement) or any(is_negated(passage.text) for passage in read[:1]):
        return []  # "Not used" is "unused".
    return [
        word
        for word in sorted(ours - theirs)
        for prefix in ("un", "non")
        if {prefix + word, word.removeprefix(prefix)} & (theirs - ours)
        and word.endswith(("ed", "ble", "ing", "ent", "al", "ly", "id", "safe", "known"))
    ]


def _is_the_field(passage: Passage, index: Index) -> bool:
    """Whether it is the only field with its owner and key, as a review's stars are not."""
    alike = (own for own in index.passages if (own.owner, own.key) == (passage.owner, passage.key))
    return passage.is_field and ilen(alike) == 1


def worked_out(statement: str, index: Index) -> bool | None:
    """Whether a comparison holds, if the source's numbers settle all that the statement says."""
    words = words_in(statement)
    may_compare = "than" in words or any(word.endswith(("est", "most", "least")) for word in words)
    if not may_compare or len(index.passages) > _MAX_COMPARED:
        return None
    entries, name = [], ""
    for passage in index.passages:
        # A sentence that begins with no name goes on about the one before.
        subject = [token for token in subject_of(tagged(passage.text)) if token.is_noun]
        is_named = subject and subject[0].text.istitle() and subject[0].start == 0
        name = passage.owner or (subject[0].text if is_named else name)
        entries.append(Entry(name, passage.text))
    holds = comparison_holds(statement, entries)
    says_more = not index.stems.issuperset(set(stems_in(statement)) - COMPARING_STEMS)
    return None if holds and says_more else holds
