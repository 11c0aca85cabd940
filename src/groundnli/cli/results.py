"""Showing a command's results in the forms that were asked for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundnli.cli.options import UsageError
from groundnli.cli.terminal import print_json, print_line, print_table, say
from groundnli.reports.tables import Table, as_markdown
from groundnli.runtime.files import prepare_output

if TYPE_CHECKING:
    from groundnli.reports.html import Report


@dataclass(frozen=True)
class Output:
    as_json: bool = False
    markdown: bool = False
    report: Path | None = None
    force: bool = False

    def __post_init__(self) -> None:
        if self.as_json and self.markdown:
            raise UsageError("--json and --markdown do not go together.")
        if self.report:
            prepare_output(self.report, overwrite=self.force)

    def show(self, figures: Mapping[str, Any], tables: Iterable[Table]) -> None:
        summary, signature = figures.get("summary", ""), figures.get("signature", "")
        if self.as_json:
            print_json(figures)
        elif self.markdown:
            parts = [as_markdown(summary), *map(Table.markdown, tables), as_markdown(signature)]
            print("\n\n".join(filter(None, parts)))
        else:
            for line in [summary, ""] if summary else []:
                print_line(line, "bold")
            for table in tables:
                print_line(table.title, "bold")
                print_table(table.header, table.rows, table.text_columns)
                for line in [*table.notes, ""] if table.notes else []:
                    print_line(line)
            if signature:
                print_line(signature, "dim")

    def save(self, make_report: Callable[[], "Report"]) -> None:
        if self.report:
            make_report().save(self.report)
            say(f"Wrote {self.report}.")
