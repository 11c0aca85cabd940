"""`filter --best`: choosing one caption for each photo."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from groundnli.claims.distinct import telling_facts
from groundnli.claims.overlap import stems_in
from groundnli.core.verdicts import Verdict
from groundnli.curation.cleaning.rule import Outcome
from groundnli.formats.examples import ExampleFile
from groundnli.formats.sources import shard_name

SAYS_AS_MUCH = 0.6
"""A caption with this share of the longest one's words says about as much, and support decides.
A few more words may be just the invented ones."""

_RANKS = {"keep": 3, "edit": 3, "supported": 2, "cant_tell": 1, "repaired": 0}
_ROW = np.dtype([("photo", "i8"), ("rank", "i1"), ("words", "i4"), ("support", "f8")])


def best_rows(data: ExampleFile, outcomes: Iterable[tuple[Verdict, Outcome]]) -> NDArray[np.bool_]:
    """For each result, whether it is the best of those of its photo and question that stay."""
    photos = {shard_name(data, part): _photos(part) for part in data.parts}

    def row(verdict: Verdict, outcome: Outcome) -> tuple[int, int, int, float]:
        source, rank = verdict.example.source or {}, _RANKS.get(outcome.reason, -1)
        own = photos.get(source.get("shard", ""), np.zeros(0))[int(source.get("row", 0)) - 1 :][:1]
        rank -= outcome.reason == "supported" and verdict.label != "entailment"
        words = (
            set(stems_in(" ".join(telling_facts(verdict)))) if rank == _RANKS["supported"] else ()
        )
        return int(own.sum()), rank, len(words), verdict.support

    rows = np.fromiter((row(*pair) for pair in outcomes), _ROW)
    _, groups = np.unique(rows["photo"], return_inverse=True)
    most = np.zeros(len(rows), int)
    np.maximum.at(most, groups, rows["words"])
    says_enough = rows["words"] >= SAYS_AS_MUCH * most[groups]
    order = np.lexsort((-rows["support"], ~says_enough, -rows["rank"], groups))
    firsts = order[np.unique(groups[order], return_index=True)[1]]
    return np.isin(np.arange(len(rows)), firsts) & (rows["rank"] >= 0)


def _photos(part: ExampleFile) -> NDArray[np.int64]:
    """A hash for each row. Results have only a photo's name, which two shards may both use."""
    keys = ((e.photo_key or e.premise, e.question) for e in part.read_shard())
    return np.fromiter(map(hash, keys), np.int64)
