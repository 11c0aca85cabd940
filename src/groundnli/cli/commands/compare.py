"""groundnli compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from groundnli.cli import options
from groundnli.cli.groups import DefaultJudging, Rows, with_groups
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.results import Output
from groundnli.loading import load_side

_SIDE = "A run, a judge or a file of predictions. For several seeds: a,b,c or a quoted 'a-*'."


@with_groups
def compare(
    context: Context,
    a: Annotated[str, Argument(metavar="A", help=_SIDE)],
    b: Annotated[str, Argument(metavar="B", help="The other side.")],
    data: options.Data,
    hard: Annotated[
        Path | None,
        Option(metavar="IDS", help="The hard set. By default, hard_ids.txt beside the data."),
    ] = None,
    tags: options.Tags = None,
    subset: options.Subset = None,
    seed: options.Seed = 0,
    report: options.Report = None,
    resume: options.ResumePasses = False,
    force: options.Force = False,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
    *,
    rows: Rows,
    judging: DefaultJudging,
) -> None:
    """Test whether two models differ: overall, on the hard set, by class and by tag.

    Example:
      groundnli compare 'runs/bimpm-*' 'runs/mbimpm-*' --data test.tsv --images photos --tags auto
    """
    from groundnli.evaluation import comparing
    from groundnli.evaluation.reports.comparison import comparison_report, comparison_tables

    claim_outputs(context, report)
    output = Output(as_json, markdown, report, force)
    dataset = rows.dataset(data, subset)
    spec = judging.spec()
    first, second = (load_side(side, spec) for side in (a, b))
    with options.passes(resume) as passes:
        result = comparing.compare(
            first, second, dataset, tags=tags or (), hard=hard, seed=seed, passes=passes
        )
    result.skipped.report()
    output.show(result.figures, comparison_tables(result.figures))
    output.save(lambda: comparison_report(result.figures, result.only_right))
    if result.skipped.counts["failed"]:
        raise Exit(1)
