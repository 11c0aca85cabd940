"""Which examples have which tags: from a file, or computed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.formats.examples import FIELDS
from groundnli.formats.tables import read_fields

AUTOMATIC = "auto"


def tagged_places(examples: Sequence[Example], sources: Iterable[str]) -> dict[str, list[int]]:
    """For each tag, the places of its examples. A source is a file of tags, or "auto"."""
    places: dict[str, set[int]] = defaultdict(set)
    for source in sources:
        if source == AUTOMATIC:
            from groundnli.evaluation.linguistic_tags import Tagger

            tagger = Tagger()
            tags = [tagger.tags(example.premise or "", example.claim) for example in examples]
        else:
            tags = _from_file(Path(source), examples)
        for place, its_tags in enumerate(tags):
            for tag in its_tags:
                places[tag].add(place)
    return {tag: sorted(places[tag]) for tag in sorted(places)}


def _from_file(path: Path, examples: Sequence[Example]) -> list[set[str]]:
    by_id: dict[str | None, set[str]] = defaultdict(set)
    fields = {"id": FIELDS["id"], "tags": ("tags", "tag")}
    for row in read_fields(path, fields, fields, can_choose=False):
        cell = row.cells.get(row.columns.get("tags", ""))
        names = cell if isinstance(cell, list) else re.split("[,;|]", row.text("tags") or "")
        by_id[row.text("id") or ""].update(filter(None, (str(name).strip() for name in names)))
    if not any(example.id in by_id for example in examples):
        raise GroundnliError(f"{path}: none of its ids is in the data.")
    return [by_id[example.id] for example in examples]
