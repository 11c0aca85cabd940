"""groundnli summarize"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from groundnli.cli import options
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.results import Output
from groundnli.cli.terminal import say


def summarize(
    context: Context,
    results: Annotated[
        list[Path],
        Argument(metavar="RESULTS...", help="What `check --output` wrote. Each file is a group."),
    ],
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="A column of the input to group the rows by.")
    ] = None,
    fail_above: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="Exit with status 3 if a group has more unsupported facts, or no facts.",
        ),
    ] = None,
    seed: options.Seed = 0,
    report: options.Report = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
) -> None:
    """Tell how much was said and how much of it is unsupported, and compare groups.

    Examples:
      groundnli summarize results.jsonl --by model --report summary.html
      groundnli summarize old.jsonl new.jsonl --fail-above 0.2
    """
    from groundnli.curation.cleaning.filtering import files_behind
    from groundnli.curation.summaries.figures import failures, summary_of
    from groundnli.curation.summaries.report import conclusion, summary_report, summary_tables

    claim_outputs(context, report, inputs=(own for file in results for own in files_behind(file)))
    output = Output(as_json, markdown, report, force)
    figures = summary_of(list(dict.fromkeys(results)), by, seed)
    output.show(figures | {"summary": conclusion(figures)}, summary_tables(figures))
    output.save(lambda: summary_report(", ".join(map(str, results)), figures))
    if fail_above is not None and (failed := failures(figures, fail_above)):
        say(f"--fail-above {fail_above:g}: {'; '.join(failed)}.")
        raise Exit(options.GATE_MATCHED)
