"""The request settings that a server accepts, learnt from the ones that it refuses."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

_FEWER = {20: 5, 5: 1, 1: 0}
"""Twenty is the most that OpenAI's API, and by default vLLM, allow."""


@dataclass(frozen=True)
class Dialect:
    top_logprobs: int = 20
    length_setting: str = "max_tokens"
    takes_temperature: bool = True
    can_skip_thinking: bool = True

    def settings(self, tokens: int, temperature: float, skip_thinking: bool) -> dict[str, Any]:
        settings: dict[str, Any] = {self.length_setting: tokens}
        if self.takes_temperature:
            settings["temperature"] = temperature
        if self.top_logprobs:
            settings |= {"logprobs": True, "top_logprobs": self.top_logprobs}
        if skip_thinking and self.can_skip_thinking:
            settings["reasoning_effort"] = "none"
        return settings

    def without(self, refusal: str, sent: dict[str, Any]) -> Self | None:
        """The dialect to try after the server refused the settings `sent`, if there is one."""
        if self.top_logprobs and re.search(r"log[ _-]?prob", refusal, re.IGNORECASE):
            return replace(self, top_logprobs=_FEWER[self.top_logprobs])
        if self.takes_temperature and "temperature" in refusal:
            return replace(self, takes_temperature=False)
        if self.length_setting == "max_tokens" and "max_completion_tokens" in refusal:
            return replace(self, length_setting="max_completion_tokens")
        if "reasoning_effort" in sent:  # Few servers know it, so it need not be named.
            return replace(self, can_skip_thinking=False)
        return None


def needs_more_tokens(refusal: str) -> bool:
    """Whether the reply's budget was too small: for the server's minimum, or for the thinking."""
    too_few = r"max_\w*tokens.*(?:minimum|at least|greater than or equal|>=)"
    return bool(re.search(f"could not finish the message|{too_few}", refusal, re.IGNORECASE))
