"""groundnli tune"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from groundnli.cli import options
from groundnli.cli.groups import Rows, with_groups
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.terminal import print_json, print_line
from groundnli.loading import JudgeSpec
from groundnli.runtime.files import prepare_output
from groundnli.runtime.hardware import require_torch


@with_groups
def tune(
    context: Context,
    data: Annotated[
        Path,
        Option(metavar="FILE", help="Photos with true captions. Labels and boxes are optional."),
    ],
    out: Annotated[Path, Option(metavar="FOLDER", help="Where the tuned judge goes.")],
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Start with no adapter, and not from the shipped one.")
    ] = False,
    epochs: Annotated[int, Option(min=1, metavar="N", help="Passes over the photos.")] = 1,
    preset: options.Preset = None,
    vision_model: options.VisionModel = None,
    device: options.Device = None,
    seed: options.Seed = 0,
    resume: options.ResumePasses = False,
    force: options.Force = False,
    as_json: options.AsJson = False,
    *,
    rows: Rows,
) -> None:
    """Train the default judge on your own photos and captions.

    Examples:
      groundnli tune --data captions.csv --images photos --out mine
      groundnli check --input claims.csv --images photos --calibration mine
    """
    from groundnli.evaluation.versus import in_words
    from groundnli.judging.calibration.tuned import RECORD, Tuned, refuse_other_files

    require_torch("Tuning")
    from groundnli.tuning.photos import usable_rows
    from groundnli.tuning.tuner import Tuner

    claim_outputs(context, out)
    refuse_other_files(out)
    dataset, is_done = rows.dataset(data), (out / RECORD).exists()
    if resume and is_done and not force and Tuned.load(out).report["data"] == dataset.signature:
        tuned = Tuned.load(out)
    else:
        prepare_output(out, overwrite=force or not is_done, may_be_folder=True)
        config = JudgeSpec(preset=preset, vision_model=vision_model, device=device).config
        config = replace(config, adapter=None) if from_scratch else config
        with options.passes(resume) as passes:
            tuned = Tuner(config, passes, epochs, seed).tune(
                usable_rows(dataset), dataset.signature
            )
            tuned.save(out)
    report = tuned.report
    if as_json:
        print_json({"out": str(out), **report})
        return
    print_line(
        f"Trained on {report['trained_claims']:,} claims about {report['trained_photos']:,} "
        f"photos, and measured on {report['measured_claims']:,} about "
        f"{report['measured_photos']:,} others."
    )
    gain = {"ours": report["after"], "theirs": report["before"], "figure": "auroc"}
    print_line(in_words(report | gain, "the tuned judge", "the one that it started from"))
    print_line(f"A judge that cannot see gets {report['blind']:.3f}.")
    print_line(
        f"Use it with --calibration {out}."
        if report["helped"]
        else f"Tuning did not help, as far as these photos show. It is in {out} all the same."
    )
