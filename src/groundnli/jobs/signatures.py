"""Comparing the signature that a job began under with today's."""

_DRIFTING = ("weights:", "arithmetic:", "edits:")
"""Parts that can change without the user's doing, as on another machine or after an upgrade.
 They only warn."""


def firm(signature: str) -> str:
    return "|".join(part for part in signature.split("|") if not part.startswith(_DRIFTING))


def drift(then: str, now: str) -> str | None:
    """How they differ beyond their firm parts, in words."""
    old, new = (
        ", ".join(p.replace(":", " ") for p in signature.split("|") if p.startswith(_DRIFTING))
        for signature in (then, now)
    )
    if old == new:
        return None
    return (
        f"This job began with {old or 'unrecorded weights and arithmetic'}, and goes on with "
        f"{new}. Its probabilities may differ between earlier and later rows."
    )
