"""Verdicts as a table for people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import shorten

from more_itertools import chunked
from rich import box
from rich.table import Table
from rich.text import Text

from groundnli.cli.terminal import plain, print_line, stdout
from groundnli.core.examples import SOURCE_NAMES, Source
from groundnli.core.labels import Label, Probabilities, figure_for, stance
from groundnli.core.parts import Part
from groundnli.core.verdicts import Verdict

_ROWS_A_TABLE = 40
_PASSAGE_SHOWN = 160
_STYLES = {"entailment": "green", "neutral": "yellow", "contradiction": "red"}
_SAYS = {
    "entailment": "supports it",
    "neutral": "does not settle it",
    "contradiction": "contradicts it",
}


@dataclass(frozen=True)
class _Row:
    claim: str
    outcome: Text
    lead: str = ""
    evidence: Mapping[Source, Probabilities] = field(default_factory=dict)
    failed: Sequence[str] = ()
    passage: str = ""
    disagrees: bool = False


def print_verdicts(verdicts: Iterable[Verdict]) -> None:
    for page in chunked(verdicts, _ROWS_A_TABLE):
        rows = [row for verdict in page for row in _rows(verdict)]
        sources = [s for s in SOURCE_NAMES if any(s in row.evidence for row in rows)]
        # What one source says alone is the verdict.
        sources = sources if len(sources) > 1 else []
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        table.add_column("claim", overflow="fold")
        for heading in ["verdict", *(f"{SOURCE_NAMES[source]} says" for source in sources)]:
            table.add_column(heading, overflow="fold", min_width=13)
        for row in rows:
            notes = {"fails at": ", ".join(row.failed), "rests on": row.passage}
            lines = [plain(f"  {name}: {note}", "dim") for name, note in notes.items() if note]
            said = (_of_source(row.evidence.get(source)) for source in sources)
            table.add_row(
                Text("\n").join([plain(row.lead + row.claim), *lines]), row.outcome, *said
            )
        stdout.print(table)
        disagreements = [_disagreement(row) for row in rows if row.disagrees]
        for line in ["", *disagreements] if disagreements else []:
            print_line(line)


def _rows(verdict: Verdict) -> Iterator[_Row]:
    lead = "" if verdict.example.id is None else f"{verdict.example.id}: "
    if len(verdict.sentences) > 1:
        yield _Row(f"Overall ({len(verdict.sentences)} sentences)", _outcome(verdict), lead)
        yield from (_whole_row(sentence, "- ") for sentence in verdict.sentences)
    elif len(verdict.parts) > 1:
        yield _Row(f"Overall ({len(verdict.parts)} parts)", _outcome(verdict), lead)
        yield from (_part_row(verdict, part) for part in verdict.parts)
    else:
        yield _whole_row(verdict, lead)


def _whole_row(verdict: Verdict, lead: str) -> _Row:
    facts = verdict.facts
    if verdict.parts and not facts:
        kind = max(part.kind for part in verdict.parts)
        return _Row(verdict.example.claim, Text(f"neutral ({kind})", "dim"), lead)
    differ = len(set(map(stance, verdict.evidence.values()))) > 1
    return _Row(
        verdict.example.claim,
        _outcome(verdict),
        lead,
        verdict.evidence,
        verdict.failed_words,
        _passage(verdict, facts[0]) if len(facts) == 1 else "",
        verdict.conflict if verdict.parts else differ,
    )


def _part_row(verdict: Verdict, part: Part) -> _Row:
    claim = verdict.example.claim
    return _Row(
        claim[part.start : part.end],
        _said(part.label, part.probabilities)
        if part.kind == "fact" and part.label
        else _named(part.mark),
        "- ",
        part.evidence,
        [claim[start:end] for start, end in part.failed if (start, end) != (part.start, part.end)],
        _passage(verdict, part),
        part.conflict,
    )


def _passage(verdict: Verdict, part: Part) -> str:
    """Its text is shown only where the premise is too long to take in at a glance."""
    premise = verdict.example.premise or ""
    places = "; ".join(map(str, part.rests_on))
    if not part.passages or len(premise) <= _PASSAGE_SHOWN:
        return places
    passage = shorten(premise[slice(*part.passages[0])], _PASSAGE_SHOWN, placeholder="\u2026")
    return f"{places}: {passage}" if places else passage


def _outcome(verdict: Verdict) -> Text:
    if verdict.label is None or verdict.error is not None:
        return plain(f"error: {verdict.error}", "red")
    said = _said(verdict.label, verdict.probabilities)
    said.stylize("bold")
    return said


def _named(mark: str) -> Text:
    return Text(mark, _STYLES.get(mark, "dim"))


def _of_source(probabilities: Probabilities | None) -> Text:
    if not probabilities:
        return Text()
    label = stance(probabilities)
    return _named(label) if label == "neutral" else _said(label, probabilities)


def _said(label: Label, probabilities: Probabilities | None) -> Text:
    if not probabilities:
        return _named(label)
    return Text(f"{label} {figure_for(label, probabilities)}", _STYLES[label])


def _disagreement(row: _Row) -> str:
    said = {source: _SAYS[stance(table)] for source, table in row.evidence.items()}
    how = f": the photo {said['image']}, and the premise {said['premise']}" if said else ""
    return f'The photo and the premise disagree on "{row.claim}"{how}.'
