"""groundnli audit"""

from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from groundnli.cli import options
from groundnli.cli.groups import Judging, Rows, with_groups
from groundnli.cli.options import UsageError
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.results import Output
from groundnli.cli.terminal import say


@with_groups
def audit(
    context: Context,
    data: options.Data,
    foils: Annotated[
        Path | None, Option(metavar="FILE", help="Each photo's least similar one, a pair a line.")
    ] = None,
    write_foils: Annotated[
        Path | None, Option(metavar="FILE", help="Write the trials for another program to judge.")
    ] = None,
    predictions: options.Predictions = None,
    backbone: options.Backbone = None,
    subset: options.Subset = None,
    seed: options.Seed = 0,
    report: options.Report = None,
    resume: options.ResumePasses = False,
    force: options.Force = False,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
    *,
    rows: Rows,
    judging: Judging,
) -> None:
    """Find out whether a model really uses the photo.

    Example:
      groundnli audit --data test.tsv --images photos --judge runs/mbimpm --report audit.html
    """
    from groundnli.evaluation.auditing import Audit, blank_beside
    from groundnli.evaluation.reports.audit import audit_report, audit_tables

    if write_foils and (predictions or report):
        raise UsageError("--write-foils comes first. Then audit again with --predictions.")
    claim_outputs(context, report, write_foils, write_foils and blank_beside(write_foils))
    output = Output(as_json, markdown, report, force)
    dataset = rows.dataset(data, subset)
    plan = Audit(dataset, foils, backbone, judging.device, seed)
    if write_foils:
        trials, skipped = plan.write_trials(write_foils, force=force)
        skipped.report()
        say(
            f"Wrote {trials:,} trials to {write_foils}. Give each id a prediction, then repeat "
            "this command with --predictions FILE in place of --write-foils."
        )
        return
    spec = judging.spec()
    with options.passes(resume) as passes:
        result = plan.run(options.system(spec, predictions), passes)
    result.skipped.report()
    output.show(result.figures, audit_tables(result.figures))
    output.save(
        lambda: audit_report(str(predictions or spec.title), result.figures, result.verdicts)
    )
    if result.skipped.counts["failed"]:
        raise Exit(1)
