"""groundnli evaluate"""

from typing import Any

from typer import Exit

from groundnli.cli import options
from groundnli.cli.terminal import print_json, print_line, print_table
from groundnli.workflows.datasets import Dataset
from groundnli.workflows.loading import DEFAULT_JUDGE, JudgeSpec

_FIGURES = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "auroc": "AUROC",
    "pairwise": "pairwise",
    "ece": "calibration error (ECE)",
}


def evaluate(
    data: options.Data,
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
    as_json: options.AsJson = False,
) -> None:
    """Score a judge on labelled rows.

    Example:
      groundnli evaluate --data test.tsv --images photos --use image
    """
    from groundnli.workflows import evaluating

    dataset = Dataset(options.example_file(data, images, columns), subset, require_image, limit)
    judge = JudgeSpec(judge_name, use, calibration, vision_model, text_model, device).load()
    evaluation = evaluating.evaluate(judge, dataset, seed)
    evaluation.skipped.report()
    if as_json:
        print_json(evaluation.figures)
    else:
        _print_figures(evaluation.figures)
    if evaluation.skipped.counts["failed"]:
        raise Exit(1)


def _print_figures(figures: dict[str, Any]) -> None:
    def interval(key: str) -> str:
        bounds = figures["intervals"].get(key)
        return f"{bounds[0]:.3f} to {bounds[1]:.3f}" if bounds else ""

    print_table(
        [f"{figures['n']:,} rows, {figures['skipped']:,} skipped", "value", "95% interval"],
        [[name, f"{figures[k]:.3f}", interval(k)] for k, name in _FIGURES.items() if k in figures],
    )
    print_table(
        ["class", "rows", "precision", "recall", "F1"],
        [
            [name, f"{of['n']:,}", *(f"{of[key]:.3f}" for key in ("precision", "recall", "f1"))]
            for name, of in figures["per_class"].items()
        ],
    )
    print_table(
        ["gold \\ verdict", *figures["confusion"]],
        [[name, *(f"{n:,}" for n in row.values())] for name, row in figures["confusion"].items()],
    )
    print_line(figures["signature"], "dim")
