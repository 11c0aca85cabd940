"""A cleaned data set: a copy of the input, less the rows that are to go."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, permutations
from pathlib import Path

from groundnli.core.errors import GroundnliError
from groundnli.core.spelling import option
from groundnli.curation.cleaning.fates import Fate, Fates, Rule, decided
from groundnli.formats.copying.changes import Change, Changes
from groundnli.formats.copying.inputs import copy_input, prepare_copy
from groundnli.formats.examples import ExampleFile
from groundnli.formats.nesting import Place, altered
from groundnli.formats.results import read_results
from groundnli.formats.rows import Row
from groundnli.formats.shards import root_of
from groundnli.formats.sources import input_of, shard_name
from groundnli.formats.tables import NoRowsError


class NoInputError(GroundnliError):
    """The results do not say where their input is, or it is not there."""


def filter_input(
    results: Path,
    rule: Rule | None,
    output: Path,
    *,
    rejected: Path | None = None,
    moved_to: Path | None = None,
    scores: bool = False,
    force: bool = False,
) -> Counter[str]:
    """How many rows met each fate."""
    whole, targets = input_for(results, moved_to), [output, *filter(None, [rejected])]
    own = [results.resolve(), *(target.resolve() for target in targets)]
    if any(a.is_relative_to(b) for a, b in permutations(own, 2)):
        raise GroundnliError("The results and each output need a place of their own.")
    for target in targets:
        prepare_copy(whole, target, force=force)
    with decided(results, rule) as fates:
        _refuse_if_changed(whole, fates)
        kept = _Side(whole, fates, scores, stays=True)
        copy_input(whole, output, kept.changes)
        if rejected:
            copy_input(whole, rejected, _Side(whole, fates, scores, stays=False).changes)
    return sum(kept.counts.values(), Counter())


def input_for(results: Path, moved_to: Path | None = None) -> ExampleFile:
    if not (source := next(read_results(results)).example.source):
        raise NoInputError(
            f"{results} does not point at an input: it is of typed claims, or of an earlier "
            "release. An export from `groundnli review` can rebuild its rows."
        )
    whole = input_of(source, results)
    whole = replace(whole, path=moved_to) if moved_to else whole
    if not root_of(whole.path).exists():
        raise NoInputError(
            f"{whole.path}, the input of {results}, is gone. If it has moved, name it with "
            f"{option('input')}."
        )
    return whole


def files_behind(results: Path, moved_to: Path | None = None) -> Iterator[Path]:
    """The results, their review and, where it is at hand, their input."""
    yield from (results, Path(f"{results}.review"))
    with suppress(GroundnliError):
        yield from (part.path for part in input_for(results, moved_to).parts)


def _refuse_if_changed(whole: ExampleFile, fates: Fates) -> None:
    parts = {shard_name(whole, part): part for part in whole.parts}
    for name, fingerprint in fates.fingerprints.items():
        if name not in parts or parts[name].fingerprint != fingerprint:
            changed = root_of(whole.path) / name
            raise GroundnliError(f"{changed} has changed since it was checked. Check it again.")


@dataclass
class _Side:
    """The rows that stay, or those that go."""

    whole: ExampleFile
    fates: Fates
    has_scores: bool
    stays: bool
    counts: dict[str, Counter[str]] = field(default_factory=dict)

    def changes(self, part: ExampleFile) -> Changes:
        return Changes(self._of_records(part), has_scores=self.has_scores)

    def _of_records(self, part: ExampleFile) -> Iterator[Change]:
        shard = shard_name(self.whole, part)
        counts = self.counts[shard] = Counter[str]()
        try:
            rows = enumerate(part.claim_rows(), 1)
        except NoRowsError:
            return
        for _, run in groupby(rows, lambda numbered: numbered[1][0].record.number):
            own = list(run)
            fates = {place: self.fates.of(shard, number) for number, (_, place) in own}
            counts.update(fate.reason for fate in fates.values())
            yield self._change(own[0][1][0].record, fates)

    def _change(self, record: Row, fates: dict[Place, Fate]) -> Change:
        ours = [fate for fate in fates.values() if fate.stays == self.stays]
        if not ours:
            return Change(record, is_dropped=True)
        texts = {
            place: fate.text if fate.stays == self.stays else None
            for place, fate in fates.items()
            if place and (fate.text or fate.stays != self.stays)
        }
        weakest = min(ours, key=lambda fate: (fate.label is None, fate.support or 0))
        scores = weakest.scores if self.has_scores else {}
        return Change(record, cells=altered(record.cells, texts), scores=scores)
