"""Verdicts as a table for people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from more_itertools import chunked
from rich import box
from rich.table import Table
from rich.text import Text

from groundnli.cli.terminal import plain, print_line, stdout
from groundnli.core.examples import SOURCE_NAMES, Source
from groundnli.core.verdicts import likeliest

Record = Mapping[str, Any]

_ROWS_A_TABLE = 40
_STYLES = {"entailment": "green", "neutral": "yellow", "contradiction": "red"}
_SAYS = {
    "entailment": "supports it",
    "neutral": "does not settle it",
    "contradiction": "contradicts it",
}


def print_verdicts(records: Iterable[Record]) -> None:
    for page in chunked(records, _ROWS_A_TABLE):
        rows = [row for record in page for row in _with_sentences(record)]
        sources = [s for s in SOURCE_NAMES if any(s in row.get("evidence", ()) for _, row in rows)]
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        table.add_column("claim", overflow="fold")
        for heading in ["verdict", *(f"{SOURCE_NAMES[source]} says" for source in sources)]:
            table.add_column(heading, overflow="fold")
        for name, row in rows:
            claim = plain(name)
            if failed := row.get("failed_words"):
                claim += Text("\n") + plain(f"  fails at: {', '.join(failed)}", "dim")
            table.add_row(claim, *_cells(row, sources))
        stdout.print(table)
        notes = [note for _, row in rows if (note := _disagreement(row))]
        for note in ["", *notes] if notes else []:
            print_line(note)


def _with_sentences(record: Record) -> Iterator[tuple[str, Record]]:
    prefix = f"{record['id']}: " if record["id"] is not None else ""
    sentences = record.get("sentences", [])
    if len(sentences) > 1:
        yield (
            f"{prefix}Overall ({len(sentences)} sentences)",
            {**record, "evidence": {}, "failed_words": []},
        )
        yield from ((f"- {sentence['claim']}", sentence) for sentence in sentences)
    else:
        yield prefix + record["claim"], record


def _cells(row: Record, sources: Sequence[Source]) -> list[Text]:
    if "error" in row:
        return [plain(f"error: {row['error']}", "red")]
    label, evidence = row["label"], row.get("evidence", {})
    verdict = _said(row["probabilities"]) if "probabilities" in row else Text(label, _STYLES[label])
    verdict.stylize("bold")
    return [verdict, *(_said(evidence[s]) if s in evidence else Text() for s in sources)]


def _said(probabilities: Any) -> Text:
    label = likeliest(probabilities)
    return Text(f"{label} {probabilities[label]:.0%}", _STYLES[label])


def _disagreement(row: Record) -> str | None:
    said = {source: likeliest(table) for source, table in row.get("evidence", {}).items()}
    if len(set(said.values())) < 2:
        return None
    return (
        f'The photo and the premise disagree on "{row["claim"]}": '
        f"the photo {_SAYS[said['image']]}, and the premise {_SAYS[said['premise']]}."
    )
