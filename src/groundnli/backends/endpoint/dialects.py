"""Which settings a server takes. That is learnt from its refusals."""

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

    def settings(self, tokens: int, temperature: float = 0) -> dict[str, Any]:
        settings: dict[str, Any] = {self.length_setting: tokens}
        if self.takes_temperature:
            settings["temperature"] = temperature
        if self.top_logprobs:
            settings |= {"logprobs": True, "top_logprobs": self.top_logprobs}
        return settings

    def without(self, refusal: str) -> Self | None:
        """A plainer dialect, if the refusal names a setting of this one."""
        if self.top_logprobs and re.search(r"log[ _-]?prob", refusal, re.IGNORECASE):
            return replace(self, top_logprobs=_FEWER[self.top_logprobs])
        if self.takes_temperature and "temperature" in refusal:
            return replace(self, takes_temperature=False)
        if self.length_setting == "max_tokens" and "max_completion_tokens" in refusal:
            return replace(self, length_setting="max_completion_tokens")
        return None
