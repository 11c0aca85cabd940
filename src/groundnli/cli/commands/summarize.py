"""groundnli summarize"""

from typing import Annotated

from typer import Context, Option

from groundnli.cli import options
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.results import Output


def summarize(
    context: Context,
    results: options.Results,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="A column of the input to group the rows by.")
    ] = None,
    seed: options.Seed = 0,
    report: options.Report = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
) -> None:
    """Tell how much of a checked file is unsupported, and compare its groups.

    Example:
      groundnli summarize results.jsonl --by model --report summary.html
    """
    from groundnli.curation.cleaning.filtering import files_behind
    from groundnli.curation.summaries.figures import summary_of
    from groundnli.curation.summaries.report import conclusion, summary_report, summary_tables

    claim_outputs(context, report, inputs=files_behind(results))
    output = Output(as_json, markdown, report, force)
    figures = summary_of(results, by, seed)
    output.show(figures | {"summary": conclusion(figures)}, summary_tables(figures))
    output.save(lambda: summary_report(str(results), figures))
