"""The nine automatic tags of Vu et al., for any English pair."""

import logging
import re
import warnings
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import nltk
from textblob.en.taggers import PatternTagger

from groundnli.claims.tagging import AUXILIARIES, Token, noun_phrases, tagged
from groundnli.runtime.files import cache_folder

log = logging.getLogger(__name__)

_PENN_TAGS = {
    "PRONOUN": {"PRP", "PRP$"},
    "SUPERLATIVE": {"JJR", "JJS", "RBR", "RBS"},
}
_QUANTITY = re.compile(
    r"\b(some\w*|any\w*|many|much|few|several|groups?|no|none|more|most|less|least|enough"
    r"|almost|nearly)\b"
)
_NEGATION = re.compile(r"\b(no|not|never|none|nobody|nothing|nowhere|neither|nor|cannot)\b|n't\b")
_OPENS_A_CLAUSE = ("that", "which", "who", "while", "as", "where", "when")
_LONG_PREMISE, _LONG_CLAIM = 30, 16
_WORDNET_PARTS = {"N": "n", "V": "v", "J": "a", "R": "r"}


class _Word(NamedTuple):
    text: str
    tag: str


class Tagger:
    def __init__(self) -> None:
        self._wordnet = _find_wordnet()
        self._words = lru_cache(maxsize=1024)(self._read)
        self._senses = cache(self._look_up)

    def tags(self, premise: str, claim: str) -> set[str]:
        p, h = self._words(premise), self._words(claim)
        penn, text = {word.tag for word in p + h}, f"{premise} {claim}".lower()
        applies = {name: bool(penn & tags) for name, tags in _PENN_TAGS.items()} | {
            "QUANTIFIER": "CD" in penn or bool(_QUANTITY.search(text)),
            "DIFF_TENSE": bool(p) and _verb_tags(p) != _verb_tags(h),
            "BARE_NP": all(map(_is_noun_phrase, [claim, premise or claim])),
            "NEGATION": bool(_NEGATION.search(text)),
            "LONG": len(p) > _LONG_PREMISE or len(h) > _LONG_CLAIM,
        }
        return {tag for tag in applies if applies[tag]}.union(self._relations(p, h))

    def _read(self, sentence: str) -> list[_Word]:
        return [_Word(text.lower(), tag) for text, tag in PatternTagger().tag(sentence)]

    def _relations(self, p: list[_Word], h: list[_Word]) -> Iterator[str]:
        if self._wordnet is None:
            return
        for one, synonyms, antonyms in map(self._senses, p):
            for other, _, _ in map(self._senses, h):
                if other != one and other in synonyms:
                    yield "SYNONYM"
                if other in antonyms:
                    yield "ANTONYM"

    def _look_up(self, word: _Word) -> tuple[str, set[str], set[str]]:
        """The word's dictionary form, its synonyms and its antonyms."""
        part = _WORDNET_PARTS.get(word.tag[0])
        base = (self._wordnet.morphy(word.text, part) if part else None) or word.text
        senses = self._wordnet.synsets(base, part) if part else []
        lemmas = [lemma for sense in senses for lemma in sense.lemmas()]
        antonyms = {antonym.name() for lemma in lemmas for antonym in lemma.antonyms()}
        return base, {lemma.name() for lemma in lemmas}, antonyms


def _verb_tags(words: list[_Word]) -> set[str]:
    return {word.tag for word in words if word.tag.startswith("VB")}


def _is_noun_phrase(sentence: str) -> bool:
    """It has no verb of its own: "A man playing a guitar", "A dog that runs"."""
    tokens = tagged(sentence)
    main = list(takewhile(lambda token: token.word not in _OPENS_A_CLAUSE, tokens))
    return bool(noun_phrases(main)) and not any(
        map(_is_main_verb, [None, *main], main, [*main[1:], None])
    )


def _is_main_verb(before: Token | None, token: Token, after: Token | None) -> bool:
    if token.tag in ("VBZ", "VBP", "MD") or token.word in AUXILIARIES:
        return True
    if before is None or before.tag == "TO":
        return token.tag == "PRP"
    if token.tag in ("VBD", "VBN"):  # With no object, it is a participle: "A man dressed in red".
        return before.is_noun and after is not None and after.tag in ("DT", "PRP$")
    # The tagger takes many a verb for a noun: "A man repairs bicycles", "Dogs play ball".
    is_verb_like = token.tag == "NNS" if before.tag == "NN" else before.is_plural and token.is_noun
    return token.tag == "VB" or (is_verb_like and after is not None and after.is_word)


def _find_wordnet() -> Any:
    if str(cache_folder()) not in nltk.data.path:
        nltk.data.path.append(str(cache_folder()))
    for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        try:
            with warnings.catch_warnings(action="ignore"):  # That it has no other languages.
                return nltk.corpus.reader.WordNetCorpusReader(nltk.data.find(name), None)
        except LookupError:
            continue
    log.warning("SYNONYM and ANTONYM are left out: they need `groundnli data fetch wordnet`.")
    return None
