"""A cleaned data set: a copy of the input, less the rows that are to go."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.core.verdicts import Verdict
from groundnli.curation.cleaning.best import best_rows
from groundnli.curation.cleaning.outcomes import OutcomeIndex, RowOutcome
from groundnli.curation.cleaning.rule import Outcome, Rule, outcomes
from groundnli.curation.reviewing.photos import claim_checksum
from groundnli.curation.reviewing.review import Review, review_file
from groundnli.formats.copying.changes import Change, Changes
from groundnli.formats.copying.editing import RecordEditor
from groundnli.formats.copying.inputs import drafted_copy, prepare_copy, refuse_if_in_input
from groundnli.formats.examples import ExampleFile
from groundnli.formats.nesting import Place
from groundnli.formats.results import read_results
from groundnli.formats.rows import Row
from groundnli.formats.shards import root_of
from groundnli.formats.sources import input_of, shard_name
from groundnli.formats.tables import NoRowsError
from groundnli.runtime.files import locked, refuse_overlap

log = logging.getLogger(__name__)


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
    """Write the copy, and count its rows by the reason for their outcome."""
    data, targets = input_for(results, moved_to), [output, *filter(None, [rejected])]
    refuse_overlap(targets, [results, review_file(results)])
    with ExitStack() as stack:
        for target in targets:
            refuse_if_in_input(data, target)
            stack.enter_context(locked(target))
            prepare_copy(data, target, force=force)
        unjudged = Outcome("unchecked" if rule and rule.max_wrong is not None else "unjudged")
        index = stack.enter_context(OutcomeIndex.of(_outcomes(results, data, rule), unjudged))
        stamps = _stamps(data)
        _refuse_if_changed(data, index)
        editor = RecordEditor(data)
        kept, rest = (_Selection(data, index, editor, scores, stays) for stays in (True, False))
        for target, selection in zip(targets, (kept, rest), strict=False):
            stack.enter_context(drafted_copy(data, target, selection.changes))
        if _stamps(data) != stamps:
            raise GroundnliError(f"{data.path} changed while it was copied. Check it again.")
    return sum(kept.counts.values(), Counter())


def _outcomes(
    results: Path, data: ExampleFile, rule: Rule | None
) -> Iterator[tuple[Verdict, Outcome]]:
    """With the rules that look at all the rows: the best of a photo, and a guarantee."""
    review = Review.if_begun(results)
    decisions, is_best = review.decisions() if review else {}, None
    is_guaranteed = rule is not None and rule.max_wrong is not None
    if rule and rule.best:
        # A guarantee is only for rows that were chosen without a look at the labels.
        is_best = best_rows(data, outcomes(results, rule, {} if is_guaranteed else decisions))
    if rule and rule.max_wrong is not None:
        from groundnli.curation.cleaning.guaranteeing import guaranteed_cut_off

        supports = np.fromiter(
            (np.nan if v.error else v.support for v in read_results(results)), float
        )
        supports = supports if is_best is None else np.where(is_best, supports, np.nan)
        labels = review.sample_labels() if review else {}
        rule = Rule(guaranteed_cut_off(supports, labels, rule.max_wrong), takes_labels=True)
        log.info(
            "By your %d labels, the cut-off is a support of %.3f.", len(labels), rule.threshold
        )
    for place, (verdict, outcome) in enumerate(outcomes(results, rule, decisions)):
        if outcome.reason == "unjudged":
            outcome = Outcome("unchecked") if is_guaranteed else outcome
        elif (
            is_best is not None and outcome.stays and not (is_best[place] or place + 1 in decisions)
        ):
            outcome = Outcome("not_best")
        yield verdict, outcome


def input_for(results: Path, moved_to: Path | None = None) -> ExampleFile:
    if not (source := next(read_results(results)).example.source):
        raise NoInputError(
            f"{results} does not point at an input: it is of typed claims, or of an earlier "
            "release. An export from `groundnli review` can rebuild its rows."
        )
    data = input_of(source, results, moved_to)
    if not root_of(data.path).exists():
        raise NoInputError(
            f"{data.path}, the input of {results}, is gone. If it has moved, name it with "
            f"{option('input')}."
        )
    return data


def files_behind(results: Path) -> Iterator[Path]:
    """The results, their review and, where it is at hand, their input."""
    yield from (results, review_file(results))
    with suppress(GroundnliError):
        yield from (part.path for part in input_for(results).parts)


def _stamps(data: ExampleFile) -> list[tuple[int, int]]:
    return [(s.st_size, s.st_mtime_ns) for s in (part.path.stat() for part in data.parts)]


def _refuse_if_changed(data: ExampleFile, index: OutcomeIndex) -> None:
    parts = {shard_name(data, part): part for part in data.parts}
    for name, fingerprint in index.fingerprints.items():
        if name not in parts or parts[name].fingerprint != fingerprint:
            changed = root_of(data.path) / name
            raise GroundnliError(f"{changed} has changed since it was checked. Check it again.")


class _Selection:
    """The changes that leave only the rows that stay or, for `--rejected`, those that go."""

    def __init__(
        self,
        data: ExampleFile,
        index: OutcomeIndex,
        editor: RecordEditor,
        has_scores: bool,
        stays: bool,
    ) -> None:
        self._data, self._index, self._editor = data, index, editor
        self._has_scores, self._stays = has_scores, stays
        self.counts: dict[str, Counter[str]] = {}
        """By shard, since a conversion reads each twice."""

    def changes(self, part: ExampleFile) -> Changes:
        return Changes(part.path, self._changes_in(part), has_scores=self._has_scores)

    def _changes_in(self, part: ExampleFile) -> Iterator[Change]:
        shard = shard_name(self._data, part)
        counts = self.counts[shard] = Counter[str]()
        try:
            rows = part.claim_rows()
        except NoRowsError:
            return
        stored = self._index.in_shard(shard)
        for _, run in groupby(rows, lambda pair: pair[0].record.number):
            claims = []
            for row, place in run:
                own = next(stored)
                if own.claim not in (None, claim_checksum(row.text("claim") or "")):
                    raise GroundnliError(
                        f"{row.origin}: its claim is not the one in the results. Check it again."
                    )
                counts[own.outcome.reason] += 1
                claims.append((place, own))
            yield self._change(row.record, claims)

    def _change(self, record: Row, claims: Sequence[tuple[Place, RowOutcome]]) -> Change:
        kept = {place: own for place, own in claims if own.outcome.stays == self._stays}
        if not kept:
            return Change(record, is_dropped=True)
        change = Change(record)
        texts = {place: text for place, own in kept.items() if (text := own.outcome.text)}
        if () in texts:
            raise GroundnliError(
                f"{self._data.path}, row {record.number}: it has no claim to put your edit in. "
                "Keep or drop it in `groundnli review`."
            )
        if texts or len(kept) < len(claims):
            dropped = {place for place, _ in claims} - kept.keys()
            change.cells = self._editor.edited(record.cells, texts, dropped, kept.keys())
        if self._has_scores:
            weakest = min(kept.values(), key=lambda own: (own.label is None, own.support or 0))
            change.scores = weakest.scores
        return change
