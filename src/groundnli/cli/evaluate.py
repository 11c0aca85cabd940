"""groundnli evaluate"""

from typer import Exit

from groundnli.cli import options
from groundnli.cli.results import Output
from groundnli.workflows.datasets import Dataset
from groundnli.workflows.loading import DEFAULT_JUDGE, JudgeSpec


def evaluate(
    data: options.Data,
    predictions: options.Predictions = None,
    tags: options.Tags = None,
    images: options.Images = None,
    columns: options.Columns = None,
    subset: options.Subset = None,
    limit: options.Limit = None,
    require_image: options.RequireImage = False,
    judge_name: options.JudgeName = DEFAULT_JUDGE,
    use: options.Use = None,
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
    """Score a judge, or another system's predictions, on labelled rows.

    Examples:
      groundnli evaluate --data test.tsv --images photos --use image
      groundnli evaluate --data test.tsv --predictions mine.tsv --tags auto --report mine.html
    """
    from groundnli.reports.evaluation import evaluation_report, evaluation_tables
    from groundnli.workflows import evaluating

    output = Output(as_json, markdown, report, force)
    dataset = Dataset(options.example_file(data, images, columns), subset, require_image, limit)
    spec = JudgeSpec(judge_name, use, calibration, vision_model, text_model, device)
    result = evaluating.evaluate(options.system(spec, predictions), dataset, seed, tags or ())
    result.skipped.report()
    name = str(predictions or spec.title)
    output.show(result.figures, evaluation_tables(result.figures))
    output.save(lambda: evaluation_report(name, result.figures, result.errors))
    if result.skipped.counts["failed"]:
        raise Exit(1)
