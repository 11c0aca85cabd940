"""Refusals and error messages. "I see no dog" is neither, and nor is "I can't wait for summer"."""

import re


def _any(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


_SOURCE = _any("passage document text context article source data information record") + "s?"
_PHOTO = _any("image photo photograph picture attachment file") + "s?"
_NOT = "(?: not|n't|not)"
_ANSWERING = _any(
    """access analy[sz]e answer answered assist certain comment comply confirm continue describe
    determine determined disclose discuss do engage fetch find fulfill? generate get give guess have
    help identify interpret know load make name obtain offer open perceive process proceed provide
    read recogni[sz]e respond retrieve say see share speculate sure tell understand verify view"""
)
_CANNOT = rf"(?:(?:ca|can|could|wo|will|do|did|am|was|are){_NOT}|not|(?:am |was |are )?unable)"
_ABLE = _any("able allowed going permitted")
_TO_ANSWER = rf"(?: \w+ly)?(?: be)?(?: {_ABLE})?(?: to)?(?: \w+ly)? {_ANSWERING}\b"
_NO_THING = rf"(?:\w+ )?(?:{_PHOTO}|{_SOURCE}|answer|mention|details?)\b"
_SEE_A_THING = rf"(?: able)?(?: to)? (?:see|find) (?:an?|any|the) (?!{_NO_THING})"

_PATTERNS = (
    # The model declines.
    r"as an? (?:ai|(?:[\w-]+ )?language model)\b",
    rf"(?:i|we)(?:'m)?(?: \w+ly)? {_CANNOT}(?!{_SEE_A_THING}){_TO_ANSWER}",
    r"i (?:have no (?:idea|way|access|information)|(?:must |have to )?(?:refuse|decline))\b",
    rf"(?:(?:this|that|it|the answer|the question) )?{_CANNOT} be (?:determined|answered)",
    rf"(?:cannot|can't|could{_NOT}|unable|not|failed){_TO_ANSWER}",
    rf"it(?:'s| is) (?:not possible|impossible|difficult|hard|unclear)(?:{_TO_ANSWER}| from the)",
    r"please (?:(?:re-?)?upload|provide (?:an?|the|more)\b)|(?:please )?try again\b",
    # The sources lack the answer.
    rf"(?:the|these|this) (?:\w+ ){{0,2}}{_SOURCE}(?: provided)? (?:does|do|did){_NOT} (?:\w+ly )?"
    + _any("say mention provide specify state contain give answer"),
    rf"the {_PHOTO} does{_NOT} (?:\w+ ){{1,3}}(?:information|context)",
    r"(?:there(?: is|'s) ?)?(?:no|not enough|n't enough|insufficient) (?:\w+ )?"
    r"(?:information|mention|context)\b",
    rf"no {_PHOTO} (?:was |has been |is )?(?:provided|attached|uploaded|found)",
    r"(?:n/a|null|nan|unknown|unanswerable|no idea|no answer)\W*$",
    # A program failed.
    r"(?:\w* ?error|exception)(?: code)?\W*\d*(?::| -|\.?$)|traceback \(",
    r"an? (?:\w+ )?error (?:has )?occurred|something went wrong",
    r"(?:\d{3}\W+)?(?:internal server error|bad gateway|service unavailable|too many requests"
    r"|rate limit (?:exceeded|reached)|(?:request|connection) (?:timed out|failed|blocked))\W*$",
)
_APOLOGY = r"(?:(?:unfortunately|however|sorry|but|therefore|i'm sorry|i'm afraid),? ){0,3}"
_REFUSAL = re.compile(
    rf"{_APOLOGY}(?:without [^,]{{1,60}}, )?(?:{'|'.join(_PATTERNS)})", re.IGNORECASE
)


def is_refusal(clause: str) -> bool:
    return bool(_REFUSAL.match(clause.replace("\u2019", "'").lstrip("([<{'\" ")))
