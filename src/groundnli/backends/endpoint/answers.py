"""Reading a one-word answer from a reply, with the log-probability of each choice."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

from pydantic import BaseModel, Field

_THOUGHT = re.compile(r".*(?:</think\w*>|\[/THINK\]|\u25c1/think\u25b7)", re.DOTALL)
_STILL_THINKING = re.compile(r"\s*(?:<think\w*>|\[THINK\]|\u25c1think\u25b7)")
_LEAD = r"(?:<[^<>]*>|(?:the |final )?answer(?: is)?\b|[\W_])*+"
_LEAST = 1e-9


class Candidate(BaseModel):
    token: str
    logprob: float = Field(allow_inf_nan=False)


class Token(Candidate):
    top_logprobs: list[Candidate] | None = None


class Reply(BaseModel):
    text: str
    tokens: list[Token]
    """Empty if the server gives no log-probabilities. They may begin with the thinking."""
    is_cut_off: bool
    usage: dict[str, int] = {}

    @property
    def after_thinking(self) -> str:
        text = self.text[thought.end() :] if (thought := _THOUGHT.match(self.text)) else self.text
        return "" if _STILL_THINKING.match(text) else text


def chosen(reply: Reply, choices: Sequence[str]) -> dict[str, float] | None:
    """Each choice's log-probability, or None if the reply is none of them.

    Where the server gave no log-probabilities, the answer has 0 and the others minus infinity.
    """
    text = reply.after_thinking
    # "No one can tell" and "yes or no" are no answers.
    word = rf"({'|'.join(choices)})(?![a-z]|/| (?:or|one|idea|image|photo|way|comment)\b)"
    if not (found := re.match(_LEAD + word, text, re.IGNORECASE)):
        return None
    answer, token = found[1].lower(), _token_at(text[found.start(1) :].rstrip(), reply.tokens)
    if token is None or _spelling(token.token) != answer:
        return {choice: 0 if choice == answer else -math.inf for choice in choices}
    return _summed(token, choices)


def _token_at(ending: str, tokens: Sequence[Token]) -> Token | None:
    """The first token of the reply's ending."""
    texts = [t.token.translate({0x2581: " ", 0x120: " ", 0x10A: "\n"}) for t in tokens]
    written = "".join(texts)
    # A character that takes several tokens may be spelt otherwise in them.
    head = re.split(r"[^\x00-\x7f]", ending)[0]
    start = written.rfind(head)
    rest = re.sub(r"<[^<>]*>|\W", "", written[start + len(head) :])
    if start < 0 or (rest and head == ending):
        return None
    return next(
        t for t, end in zip(tokens, accumulate(map(len, texts)), strict=True) if end > start
    )


def _summed(token: Token, choices: Sequence[str]) -> dict[str, float]:
    """Each choice's log-probability, summed over its spellings and normalised over the choices."""
    top = token.top_logprobs or []
    listed = top if any(candidate.token == token.token for candidate in top) else [token, *top]
    shares = [(_spelling(c.token), math.exp(min(c.logprob, 0))) for c in listed]
    # A choice that is not listed gets the most that it can have, which understates the margin.
    ceiling = min(1 - sum(share for _, share in shares), *(share for _, share in shares))
    sums = {c: sum(share for word, share in shares if word == c) or ceiling for c in choices}
    sums = {choice: max(share, _LEAST) for choice, share in sums.items()}
    return {choice: math.log(share / sum(sums.values())) for choice, share in sums.items()}


def _spelling(token: str) -> str:
    return re.sub(r"[\W_\u0120\u010a]", "", token).lower()
