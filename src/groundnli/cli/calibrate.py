"""groundnli calibrate"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from groundnli.cli import options
from groundnli.cli.terminal import print_json, print_line
from groundnli.core.files import prepare_output
from groundnli.workflows.datasets import Dataset


def calibrate(
    data: options.Data,
    out: Annotated[Path, Option(metavar="CALIBRATION", help="The JSON file to write.")],
    captions: Annotated[
        Path | None,
        Option(metavar="FILE", help="More captions of the photos, to serve as other premises."),
    ] = None,
    images: options.Images = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    require_image: options.RequireImage = False,
    use: options.Use = None,
    vision_model: options.VisionModel = None,
    text_model: options.TextModel = None,
    device: options.Device = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Fit the default judge's probabilities to your labels, or to other models.

    Example:
      groundnli calibrate --data dev.tsv --images photos --out mine.json
    """
    from groundnli.pretrained.scoring import Scoring
    from groundnli.workflows import calibrating

    prepare_output(out, overwrite=force)
    dataset = Dataset(options.example_file(data, images, columns), None, require_image, limit)
    calibration, skipped = calibrating.calibrate(
        Scoring(vision_model, text_model, device), dataset, use=use, captions=captions, seed=seed
    )
    skipped.report()
    calibration.save(out)
    pairs = {name: head.pairs for name, head in calibration.heads.items()}
    if as_json:
        print_json({"out": str(out), "pairs": pairs, "skipped": skipped.counts.total()})
    else:
        fitted = ", ".join(f"{name} on {count:,} pairs" for name, count in pairs.items())
        print_line(f"Fitted {fitted}. Use it with --calibration {out}.")
    if skipped.counts["failed"]:
        raise Exit(1)
