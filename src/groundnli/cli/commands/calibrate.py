"""groundnli calibrate"""

from itertools import cycle
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from groundnli.cli import options
from groundnli.cli.groups import JudgeOptions, Rows, with_groups
from groundnli.cli.options import UsageError
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.terminal import print_json, print_line
from groundnli.core.examples import BOTH
from groundnli.runtime.files import prepare_output


@with_groups
def calibrate(
    context: Context,
    data: Annotated[
        list[Path], Option(metavar="FILE", help="Three-way or true/false labels. Can be repeated.")
    ],
    out: Annotated[Path, Option(metavar="CALIBRATION", help="The JSON file to write.")],
    images: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="One folder of photos, or one for each --data."),
    ] = None,
    captions: Annotated[
        Path | None,
        Option(metavar="FILE", help="More captions of the photos, to serve as other premises."),
    ] = None,
    wrong_photos: Annotated[
        bool, Option("--wrong-photos", help="Also learn from true claims put with a wrong photo.")
    ] = False,
    false_weight: Annotated[
        float, Option(min=0.01, max=100, metavar="W", help="What a row labelled false counts for.")
    ] = 1,
    columns: options.Columns = None,
    encoding: options.Encoding = "utf-8",
    labels: options.Labels = None,
    limit: options.Limit = None,
    require_image: options.RequireImage = False,
    seed: options.Seed = 0,
    resume: options.ResumePasses = False,
    force: options.Force = False,
    as_json: options.AsJson = False,
    *,
    judge_options: JudgeOptions,
) -> None:
    """Fit the default judge's probabilities to your labels, and propose a threshold.

    Example:
      groundnli calibrate --data dev.tsv --images photos --out mine.json
    """
    from groundnli.curation.calibrating import Calibrator
    from groundnli.judging.calibration.stored import save_calibration

    if images and len(images) not in (1, len(data)):
        raise UsageError("Give --images once, or once for each --data.")
    claim_outputs(context, out)
    prepare_output(out, overwrite=force)
    datasets = [
        Rows(folder, columns, encoding, labels, limit=limit, require_image=require_image).dataset(
            path
        )
        for path, folder in zip(data, cycle(images or [None]))
    ]
    spec = judge_options.spec()
    with options.passes(resume) as passes:
        calibrator = Calibrator(
            spec.config, passes, spec.use, captions, wrong_photos, seed, false_weight
        )
        calibration, cut = calibrator.fit(datasets)
    calibrator.skipped.report()
    save_calibration(calibration, out)
    pairs = {name: model.cases for name, model in calibration.facts.items()}
    if as_json:
        # The model for both sources is fitted only on facts that both speak to, which may be few.
        pairs |= {"both": pairs.get("both", 0)} if pairs.keys() >= BOTH else {}
        print_json({"out": str(out), "pairs": pairs, **calibrator.skipped.figures(), **cut})
    else:
        fitted = ", ".join(f"{name} on {count:,} pairs" for name, count in pairs.items())
        print_line(f"Fitted {fitted}. Use it with --calibration {out}.")
        if cut:
            print_line(
                f"On these rows, --threshold {cut['threshold']} flags {cut['recall']:.0%} of the "
                f"false claims (recall), and {cut['precision']:.0%} of what it flags "
                "is false (precision)."
            )
    if calibrator.skipped.counts["failed"]:
        raise Exit(1)
