"""groundnli check"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from more_itertools import consume
from typer import Argument, Exit, Option

from groundnli.cli import options
from groundnli.cli.options import UsageError
from groundnli.cli.terminal import say
from groundnli.cli.verdict_table import print_verdicts
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.labels import LABELS
from groundnli.core.sentences import SentenceJudge
from groundnli.data.writing import json_line
from groundnli.workflows.checking import FailOn, Gate, Tally, check_claims, check_file
from groundnli.workflows.datasets import Dataset
from groundnli.workflows.journal import Record
from groundnli.workflows.loading import DEFAULT_JUDGE, JudgeSpec

GATE_MATCHED = 3


def check(
    claims: Annotated[list[str] | None, Argument(metavar="CLAIM...", show_default=False)] = None,
    image: Annotated[str | None, Option(metavar="PHOTO", help="The photo to check by.")] = None,
    premise: Annotated[str | None, Option(metavar="TEXT", help="The text to check by.")] = None,
    sentences: Annotated[
        bool, Option("--sentences", help="Judge each sentence of a claim on its own.")
    ] = False,
    input_path: Annotated[
        Path | None,
        Option("--input", metavar="FILE", help="A table of claims: CSV, TSV, JSON Lines or JSON."),
    ] = None,
    output: options.OutputFile = None,
    resume: options.Resume = False,
    force: options.Force = False,
    fail_on: Annotated[
        FailOn | None, Option(help="Exit with status 3 if any claim is such.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="P", help="Unsupported means an entailment probability under P."),
    ] = None,
    images: options.Images = None,
    columns: options.Columns = None,
    limit: options.Limit = None,
    require_image: options.RequireImage = False,
    judge_name: options.JudgeName = DEFAULT_JUDGE,
    use: options.Use = None,
    preset: options.Preset = None,
    calibration: options.Calibration = None,
    vision_model: options.VisionModel = None,
    text_model: options.TextModel = None,
    device: options.Device = None,
    as_json: options.AsJson = False,
) -> None:
    """Check claims against a photo, a premise or both.

    Examples:
      groundnli check --image dog.jpg "A dog runs." "A cat naps."
      groundnli check --input claims.csv --images photos --output results.jsonl
    """
    if input_path is None:
        if not claims:
            raise UsageError("Give a CLAIM to check, or a file of them with --input.")
        if resume or images or columns or limit or require_image:
            raise UsageError(
                "--resume, --images, --column, --limit and --require-image go with --input."
            )
    elif claims or image or premise:
        raise UsageError("--input takes claims, photos and premises from its file. Give no others.")
    destination = options.destination(output, resume, force)
    if threshold is not None and not (fail_on == "unsupported" and 0 <= threshold <= 1):
        raise UsageError("--threshold is a probability from 0 to 1, for --fail-on unsupported.")

    judge: Judge = JudgeSpec(
        judge_name, use, calibration, vision_model, text_model, device, preset
    ).load()
    if sentences:
        judge = SentenceJudge(judge)
    tally = Tally(Gate(fail_on, threshold))
    if input_path is None:
        if not (image or premise) and judge.sources:
            raise GroundnliError(
                "There is neither a photo nor a premise to check by. Give --image or --premise."
            )
        examples = [Example(claim, premise=premise, image=image or None) for claim in claims or []]
        records = list(tally.count(check_claims(judge, examples, destination)))
        if as_json or tally.labels:
            _show(records, as_json, output)
    else:
        file = options.example_file(input_path, images, columns)
        data = Dataset(file, require_image=require_image, limit=limit)
        try:
            _show(tally.count(check_file(judge, data, destination)), as_json, output)
        except KeyboardInterrupt:
            say("Interrupted. Add --resume to go on from here." if output else "Interrupted.")
            raise
        _summarise(tally, output)
    _exit_by(tally)


def _show(records: Iterable[Record], as_json: bool, output: Path | None) -> None:
    if as_json:
        for record in records:
            print(json_line(record), flush=True)
    elif output:
        consume(records)
    else:
        print_verdicts(records)


def _summarise(tally: Tally, output: Path | None) -> None:
    counts = [f"{tally.labels[label]:,} {label}" for label in LABELS]
    if tally.errors:
        counts.append(f"{tally.errors:,} failed")
    rows = tally.labels.total() + tally.errors
    written = f" Wrote {output}." if output else ""
    say(f"Checked {rows:,} {'row' if rows == 1 else 'rows'}: {', '.join(counts)}.{written}")


def _exit_by(tally: Tally) -> None:
    if tally.matched:
        say(
            f"--fail-on {tally.gate.fail_on} matched {tally.matched:,} of {tally.labels.total():,}."
        )
    if tally.first_error:
        more = f" (and {tally.errors - 1:,} more)" if tally.errors > 1 else ""
        raise GroundnliError(f"{tally.first_error}{more}.")
    if tally.matched:
        raise Exit(GATE_MATCHED)
