"""Marks in a text that say nothing themselves: special tokens, boxes, weights and citations."""

import re
from typing import NamedTuple

_ATTRIBUTES = r"""(?:\ [\w-]+=(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*\ ?/?"""
_BETWEEN_SENTENCES = re.compile(
    rf"""<\|im_start\|>(?:assistant|user|system)? | <__dj__\w+> | <\|[\w\u2581]+\|>
    |\[/?INST\] | \[(?:SEP|CLS|PAD|EOS)\]
    |</?(?:s|image\w*|pad|eos|bos|unk|end_of_\w+|start_of_\w+|answer|think|ref|box)>
    |</?(?:p|br|div|li|ul|ol|h\d|tr|table|tbody|thead|img){_ATTRIBUTES}>
    |^[\ \t]*(?:ASSISTANT|Assistant):
    |^[\ \t]*(?:\(?[a-eA-E][.)]|[\u00b7\u2013])(?=\ ) | \u2022    # list markers that markdown lacks
    |(?<=[.!?:]\ )\(?[1-9][.)](?=\ [A-Z*])  # a list that runs on in one line""",
    re.VERBOSE | re.MULTILINE,
)
_WITHIN_SENTENCES = re.compile(
    rf"""</?(?:b|i|u|em|strong|span|a|code|td|th|mark|font){_ATTRIBUTES}>
    |\[[\d.]+(?:,\ ?[\d.]+){{3}}\] | \(\d+,\ ?\d+\),\ ?\(\d+,\ ?\d+\) | <loc_?\d+>   # boxes
    |(?<=[a-zA-Z)]):[012]\.\d+(?=\)) | <lora:[\w.:-]+>                           # prompt weights
    |(?<=[-*]\ )\[[\ xX]\] | \\n | &nbsp;
    |[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f\u200b-\u200d]                      # emoji""",
    re.VERBOSE,
)
_SOURCE = r"(?:passage|doc(?:ument)?|source|chunk|context|ref(?:erence)?|snippet|excerpt)s?"
_NUMBERS = r"\d{1,2}(?:(?:,\ ?|,?\ and\ |\ &\ |[-\u2013])\d{1,2})*(?!\d)"
_NUMBERED = rf"{_SOURCE}[\ _#:-]{{0,2}}{_NUMBERS}"
_THE_SOURCES = rf"""the\ (?:(?:information|details)\ (?:provided\ |given\ )?in\ the\ )?
    (?:(?:provided|given|retrieved|structured|above)\ ){{0,2}}
    (?:{_SOURCE}|texts?|articles?|information|data)(?:\ (?:provided|given|above))?"""
_CITATION = re.compile(
    rf"""\[\^?(?:{_NUMBERED}|{_NUMBERS})\](?:\(https?://[^\s()]*\))? | \({_NUMBERED}\)
    |\u3010[^\u3010\u3011\s]{{1,40}}\u3011
    |(?P<named>[(\[]Sources?:\ ?[^\s()\[\]]+(?:,?\ (?:page|pp?\.|section)\ ?[\d.-]+)?[)\]])
    |,?\ as\ (?:mentioned|stated|noted|described|suggested|shown)\ in\ {_NUMBERED}
    |(?P<leading>\b(?:according\ to|based\ on|in|per)\ (?:{_NUMBERED}|{_THE_SOURCES}),
        |\b{_NUMBERED}\ (?:also\ )?(?:says?|states?|mentions?|notes?|explains?)\ that\b)
    |,?\ according\ to\ (?:{_NUMBERED}|{_THE_SOURCES}(?=[.,]))""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBER_OR_RANGE = re.compile(r"(\d+)(?:[-\u2013](\d+))?")


class Citation(NamedTuple):
    start: int
    passages: frozenset[int]
    """Their numbers, from 1."""
    is_leading: bool
    """It comes before what it is about, as "According to passage 2," does."""


def without_marks(text: str) -> tuple[str, list[Citation]]:
    """The text with blanks in the place of its marks, and the passages that those cite."""
    citations = []

    def cited(found: re.Match[str]) -> str:
        if not (found["named"] or found[0].startswith("\u3010")):
            ranges = _NUMBER_OR_RANGE.findall(found[0].partition("](")[0])
            numbers = (n for a, b in ranges for n in range(int(a), int(b or a) + 1))
            citations.append(Citation(found.start(), frozenset(numbers), bool(found["leading"])))
        return " " * len(found[0])

    text = _WITHIN_SENTENCES.sub(lambda found: " " * len(found[0]), text)
    text = _CITATION.sub(cited, text)
    return _BETWEEN_SENTENCES.sub(lambda found: "\n" * len(found[0]), text), citations
