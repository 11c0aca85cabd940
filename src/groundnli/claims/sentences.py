"""A text's sentences, as offsets into it. Markup and leftover special tokens are blanked first."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise

from more_itertools import split_before
from sentencex import get_sentence_boundaries

from groundnli.claims.wording import FUNCTION_WORDS, bare
from groundnli.core.examples import well_formed
from groundnli.core.parts import Span

_BREAK = "\x1e"
"""Stands in for markup at which a sentence must end."""
_BREAKING = re.compile(
    r"""<think>(?s:.*?)</think>
    |<\|im_start\|>\w* | <__dj__\w+> | <\|[^|<>\n]*\|> | \[/?INST\] | \[(?:SEP|CLS|PAD|EOS)\]
    |</?(?:s|image\w*|img|pad|eos|bos|unk|end_of_\w+|start_of_\w+|answer)>
    |</?(?:p|br|div|li|ul|ol|h\d|tr|table)\b[^<>]*>
    |^[ \t]*\|.*(?=\n[ \t]*\|[-:|\ ]+\r?$)                      # a table's header
    |^[ \t]*(?:```.*|[-=*_|: \t]{3,})\r?$                      # fences and rules
    |^[ \t]*(?:ASSISTANT|Assistant|Answer|Caption):
    |^[ \t>]*(?:\#{1,6}|[-*+\u2022\u00b7\u2013]|\**\(?(?:\d{1,2}|[a-zA-E])[.)]\**)(?=\s)
        (?:\ \[[ xX]\])?
    |(?<=[.!?:]\ )\(?\d{1,2}[.)](?=\ +[A-Z*])                  # a list that runs on in one line
    |\u2022""",
    re.VERBOSE | re.MULTILINE,
)
_INLINE = re.compile(
    r"""</?(?:b|i|u|em|strong|span|a|code|td|th|mark|font)\b[^<>]*>
    |!\[[^\]\n]*\]\([^)\n]*\) | \[(?=[^\[\]\n]*\]\() | \]\([^)\n]*\) | https?://\S+
    |^[ \t]*>+ | \*+(?=\S)|(?<=\S)\*+ | `+ | ~~ | (?<!\w)_+|_+(?!\w) | \\n | &nbsp;
    |[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f\u200b-\u200d]   # emoji""",
    re.VERBOSE | re.MULTILINE,
)
_ENDS_SENTENCE = re.compile(r"""[.!?]["'\u201d)]?(?:\s|$)""")


def blanked(text: str) -> str:
    """Of the same length, so that offsets into it are offsets into `text`."""
    text = _BREAKING.sub(lambda found: _BREAK * len(found[0]), well_formed(text))
    text = re.sub(r"(?m)^[ \t]*\|.*", lambda row: row[0].replace("|", " "), text)
    return _INLINE.sub(lambda found: " " * len(found[0]), text)


def plain(text: str) -> str:
    return " ".join(html.unescape(text).split())


def sentence_spans(text: str) -> list[Span]:
    clean, spans = blanked(text), []
    for start, end in _blocks(text, clean):
        block = re.sub(r"\s", " ", clean[start:end])
        for found in get_sentence_boundaries("en", block):
            sentence = found["text"]
            first = start + found["start_index"] + len(sentence) - len(sentence.lstrip())
            if any(map(str.isalnum, sentence)):
                spans.append((first, first + len(sentence.strip())))
    return spans


def _blocks(text: str, clean: str) -> Iterator[Span]:
    """Runs of lines that belong together: a wrapped paragraph, a heading, an item of a list."""
    for paragraph in re.finditer(rf"[^{_BREAK}\n]+(?:\n(?![ \t\r]*\n)[^{_BREAK}\n]+)*", clean):
        lines = list(re.compile(r"[^\n]+").finditer(clean, *paragraph.span()))
        is_prose = bool(_ENDS_SENTENCE.search(paragraph[0]))
        starts = {
            below.start()
            for above, below in pairwise(lines)
            if _is_heading(text, above.start()) or _breaks(above[0], below[0], is_prose)
        }
        for block in split_before(lines, lambda line: line.start() in starts):  # noqa: B023
            yield block[0].start(), block[-1].end()


def _is_heading(text: str, start: int) -> bool:
    line = text[text.rfind("\n", 0, start) + 1 :].partition("\n")[0].strip()
    return line.startswith(("#", "|")) or bool(re.fullmatch(r"\*\*[^*]+\*\*:?", line))


def _breaks(above: str, below: str, is_prose: bool) -> bool:
    """Whether a line ends because its writer ended it, and not because it was full."""
    if not (above.split() and below.split()) or above.rstrip().endswith(":"):
        return True
    last, first = above.split()[-1], bare(below.split()[0])
    if last.endswith((",", "-")) or last.lower() in FUNCTION_WORDS:
        return False
    opens_sentence = first.lower() in ("a", "an", "the", "there", "it", "two", "three", "no")
    if is_prose:
        return first[:1].isupper() and (opens_sentence or ":" in below[:30])
    is_tag = max(len(above.split()), len(below.split())) <= 3
    return opens_sentence or first[:1].isupper() or (is_tag and first not in FUNCTION_WORDS)
