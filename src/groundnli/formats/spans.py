"""A row's `spans`: the stretches of its claim that people marked, as false or as subjective."""

import json
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.formats.tables import FieldRow


def spans_in(row: FieldRow) -> list[tuple[int, int, str]] | None:
    """None if the row has none, or its column of that name holds something else."""
    cell: Any = row.cells.get(row.columns.get("spans", ""))
    try:
        listed = json.loads(cell) if isinstance(cell, str) else cell
        spans = [(int(s["start"]), int(s["end"]), str(s.get("kind") or "false")) for s in listed]
    except (ValueError, TypeError, KeyError, OverflowError):
        return None
    written = str(row.cells.get(row.columns.get("claim", "")) or "")
    for start, end, _ in spans:
        if not 0 <= start <= end <= len(written):
            raise GroundnliError(
                f"{row.origin}: the span from {start} to {end} does not lie in the claim, "
                f"which has {len(written)} characters."
            )
    # The claim is read without the spaces around it.
    shift = len(written) - len(written.lstrip())
    return [(start - shift, end - shift, kind.lower()) for start, end, kind in spans]
