"""groundnli audit"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from groundnli.cli import options
from groundnli.cli.options import UsageError
from groundnli.cli.results import Output
from groundnli.cli.terminal import say
from groundnli.workflows.datasets import Dataset
from groundnli.workflows.loading import DEFAULT_JUDGE, JudgeSpec


def audit(
    data: options.Data,
    foils: Annotated[
        Path | None, Option(metavar="FILE", help="Each photo's least similar one, a pair a line.")
    ] = None,
    write_foils: Annotated[
        Path | None, Option(metavar="FILE", help="Write the trials for another program to judge.")
    ] = None,
    predictions: options.Predictions = None,
    backbone: options.Backbone = None,
    images: options.Images = None,
    columns: options.Columns = None,
    subset: options.Subset = None,
    limit: options.Limit = None,
    require_image: options.RequireImage = False,
    judge_name: options.JudgeName = DEFAULT_JUDGE,
    use: options.Use = None,
    preset: options.Preset = None,
    calibration: options.Calibration = None,
    vision_model: options.VisionModel = None,
    text_model: options.TextModel = None,
    device: options.Device = None,
    seed: options.Seed = 0,
    report: options.Report = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
) -> None:
    """Find out whether a model really uses the photo.

    Example:
      groundnli audit --data test.tsv --images photos --judge runs/mbimpm --report audit.html
    """
    from groundnli.reports.audit import audit_report, audit_tables
    from groundnli.workflows.auditing import Audit

    if write_foils and (predictions or report):
        raise UsageError("--write-foils comes first. Then audit again with --predictions.")
    output = Output(as_json, markdown, report, force)
    dataset = Dataset(options.example_file(data, images, columns), subset, require_image, limit)
    plan = Audit(dataset, foils, backbone, device, seed)
    if write_foils:
        rows, skipped = plan.write_trials(write_foils, force=force)
        skipped.report()
        say(
            f"Wrote {rows:,} trials to {write_foils}. Give each id a prediction, then repeat this "
            "command with --predictions FILE in place of --write-foils."
        )
        return
    spec = JudgeSpec(judge_name, use, calibration, vision_model, text_model, device, preset)
    result = plan.run(options.system(spec, predictions))
    result.skipped.report()
    output.show(result.figures, audit_tables(result.figures))
    output.save(
        lambda: audit_report(str(predictions or spec.title), result.figures, result.verdicts)
    )
    if result.skipped.counts["failed"]:
        raise Exit(1)
