"""TextBlob's part-of-speech lexicon and inflection rules, which need no download."""

from functools import cache
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

COLOURS = frozenset(
    "black blue brown gray green grey orange pink purple red violet white yellow".split()
)


def find_tags(words: list[str]) -> list[str]:
    """Each word's Penn Treebank tag, by the lexicon and else by its suffix."""
    return [tag for _, tag in _module("_text.py").find_tags(words, lexicon())]


@cache
def lexicon() -> Any:
    """A mapping from each word to its most frequent tag."""
    return _module("_text.py").Lexicon(path=str(_textblob_file("en/en-lexicon.txt")))


def singularize(word: str) -> str:
    return str(_module("en/inflect.py").singularize(word))


def pluralize(words: str) -> str:
    """The last word, unless it is a plural already."""
    *first, last = words.split()
    is_plural = singularize(last) != last and lexicon().get(last) != "NN"
    return " ".join([*first, last if is_plural else _module("en/inflect.py").pluralize(last)])


@cache
def _module(file: str) -> Any:
    """One of TextBlob's modules, without its package: that imports all of NLTK and much of SciPy,
    which takes a second or two."""
    spec = spec_from_file_location(f"textblob_{Path(file).stem}", _textblob_file(file))
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _textblob_file(file: str) -> Path:
    package = find_spec("textblob")
    assert package is not None
    return Path(str(package.origin)).parent / file
