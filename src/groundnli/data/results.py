"""Reading back what `check` wrote, in any of its formats."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.core.labels import LABELS
from groundnli.data.tables import read_fields

_FIELDS = {name: (name,) for name in ("id", "image", "premise", "claim", "label", "error")}


def read_results(path: Path) -> Iterator[dict[str, Any]]:
    """Each row's texts and `label` or `error`, with `support`, `failed_words` and `extra`."""
    for row in read_fields(path, _FIELDS, [], can_choose=False):
        result: dict[str, Any] = {name: row.text(name) for name in _FIELDS}
        try:
            if row.problem or "claim" not in row.columns:
                raise ValueError
            failed = row.cells.get("failed_words") or []
            support = _nested(row.cells, "probabilities").get("entailment")
            if support in (None, "") and not result["error"]:
                support = 1 - LABELS.index(result["label"]) / 2
            yield result | {
                "label": "error" if result["error"] else LABELS[LABELS.index(result["label"])],
                "support": None if result["error"] else float(support or 0),
                "failed_words": json.loads(failed) if isinstance(failed, str) else failed,
                "extra": _nested(row.cells, "extra"),
            }
        except (ValueError, TypeError):
            raise GroundnliError(
                f"{row.origin}: this is not a result of `groundnli check`."
            ) from None


def _nested(cells: Mapping[str, Any], name: str) -> dict[str, Any]:
    """An object of a JSON row, or the dotted columns that a table spells it as."""
    if isinstance(cells.get(name), Mapping):
        return dict(cells[name])
    return {key[len(name) + 1 :]: cell for key, cell in cells.items() if key.startswith(f"{name}.")}
