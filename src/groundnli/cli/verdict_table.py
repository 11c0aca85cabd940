"""Verdicts as a table for people."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from more_itertools import chunked
from rich import box
from rich.table import Table
from rich.text import Text

from groundnli.cli.terminal import plain, print_line, stdout
from groundnli.core.examples import SOURCE_NAMES, Source
from groundnli.core.labels import Probabilities
from groundnli.core.verdicts import Verdict, likeliest

_ROWS_A_TABLE = 40
_STYLES = {"entailment": "green", "neutral": "yellow", "contradiction": "red"}
_SAYS = {
    "entailment": "supports it",
    "neutral": "does not settle it",
    "contradiction": "contradicts it",
}


def print_verdicts(verdicts: Iterable[Verdict]) -> None:
    for page in chunked(verdicts, _ROWS_A_TABLE):
        rows = [row for verdict in page for row in _with_sentences(verdict)]
        sources = [s for s in SOURCE_NAMES if any(s in row.evidence for _, row in rows)]
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        table.add_column("claim", overflow="fold")
        for heading in ["verdict", *(f"{SOURCE_NAMES[source]} says" for source in sources)]:
            table.add_column(heading, overflow="fold")
        for name, row in rows:
            claim = plain(name)
            if row.failed_words:
                claim += Text("\n") + plain(f"  fails at: {', '.join(row.failed_words)}", "dim")
            table.add_row(claim, *_cells(row, sources))
        stdout.print(table)
        notes = [note for _, row in rows if (note := _disagreement(row))]
        for note in ["", *notes] if notes else []:
            print_line(note)


def _with_sentences(verdict: Verdict) -> Iterator[tuple[str, Verdict]]:
    prefix = "" if verdict.example.id is None else f"{verdict.example.id}: "
    if len(verdict.sentences) > 1:
        overall = replace(verdict, evidence={}, failed_words=())
        yield f"{prefix}Overall ({len(verdict.sentences)} sentences)", overall
        yield from ((f"- {sentence.example.claim}", sentence) for sentence in verdict.sentences)
    else:
        yield prefix + verdict.example.claim, verdict


def _cells(row: Verdict, sources: Sequence[Source]) -> list[Text]:
    if row.label is None or row.error is not None:
        return [plain(f"error: {row.error}", "red")]
    said = _said(row.probabilities) if row.probabilities else Text(row.label, _STYLES[row.label])
    said.stylize("bold")
    return [said, *(_said(row.evidence[s]) if s in row.evidence else Text() for s in sources)]


def _said(probabilities: Probabilities) -> Text:
    label = likeliest(probabilities)
    return Text(f"{label} {probabilities[label]:.0%}", _STYLES[label])


def _disagreement(row: Verdict) -> str | None:
    said = {source: likeliest(table) for source, table in row.evidence.items()}
    if len(set(said.values())) < 2:
        return None
    return (
        f'The photo and the premise disagree on "{row.example.claim}": '
        f"the photo {_SAYS[said['image']]}, and the premise {_SAYS[said['premise']]}."
    )
