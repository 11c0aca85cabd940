"""Whether a text is English, and whether it says anything."""

import re

from groundnli.claims.lexicon import lexicon
from groundnli.claims.overlap import words_in

NOT_ENGLISH = "Some text does not look like English, the only language the judge knows."

_ENOUGH_WORDS = 3
_FOREIGN = frozenset(
    """el la los las un una unos por con del y que es le les une des du et est sur dans avec der die
    das ein eine einem und ist auf mit im il di che sul uma um em het een op de en""".split()
)


def is_foreign(text: str) -> bool:
    letters = [letter for letter in text if letter.isalpha()]
    if sum(letter > "\u024f" for letter in letters) > len(letters) / 2:  # Past the Latin blocks.
        return True
    # A capital letter may mark a name, which tells nothing of the language.
    words = [word for word in re.findall(r"[^\W\d_]{2,}", text) if word.islower()]
    return len(words) >= _ENOUGH_WORDS and sum(map(_is_english, words)) < len(words) / 2


def is_nonsense(text: str) -> bool:
    """Single letters, one word over and over, or several of which none is a word."""
    words = words_in(text)
    if not any(len(word) > 1 or word.isdecimal() for word in words):
        return text.isascii()
    if len(words) >= _ENOUGH_WORDS and len(set(words)) <= len(words) / _ENOUGH_WORDS:
        return True
    is_unknown = not any(
        _is_english(word) or word in _FOREIGN or word.isdecimal() for word in words
    )
    return len(words) > 1 and is_unknown and text.isascii() and text[1:].islower()


def _is_english(word: str) -> bool:
    forms = (word, word.removesuffix("s"))
    return word not in _FOREIGN and any(lexicon().get(form, "FW") != "FW" for form in forms)
