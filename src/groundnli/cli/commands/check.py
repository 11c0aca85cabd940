"""groundnli check"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from more_itertools import consume
from typer import Argument, Context, Exit, Option

from groundnli.cli import options
from groundnli.cli.groups import Judging, Rows, with_groups
from groundnli.cli.options import UsageError
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.terminal import say
from groundnli.cli.verdict_table import print_verdicts
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.judges import Judge
from groundnli.core.verdicts import Verdict
from groundnli.curation.checking import check_claims, check_file
from groundnli.curation.tallying import FailOn, Gate, Tally
from groundnli.formats.writing import json_line
from groundnli.jobs.runner import Destination
from groundnli.runtime.files import prepare_output, replacing
from groundnli.runtime.progress import track


@with_groups
def check(
    context: Context,
    claims: Annotated[list[str] | None, Argument(metavar="CLAIM...", show_default=False)] = None,
    *,
    image: Annotated[str | None, Option(metavar="PHOTO", help="The photo to check by.")] = None,
    premise: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="The text, or JSON, to check by. Repeat it for each passage."),
    ] = None,
    question: Annotated[
        str | None, Option(metavar="TEXT", help="What the claims are answers to.")
    ] = None,
    sentences: Annotated[
        bool, Option("--sentences", help="Also give a verdict on each sentence.")
    ] = False,
    explain: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw where the judge looked, for one claim.")
    ] = None,
    input_path: Annotated[
        Path | None,
        Option(
            "--input", metavar="FILE", help="A table of claims, or a folder of captioned photos."
        ),
    ] = None,
    output: options.OutputFile = None,
    resume: options.Resume = False,
    force: options.Force = False,
    report: options.Report = None,
    fail_on: Annotated[
        FailOn | None, Option(help="Exit with status 3 if any claim is such.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="P", help="Unsupported means an entailment probability under P."),
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Judge N random rows, and estimate the rest.")
    ] = None,
    engine: Annotated[
        Literal["local", "ray"],
        Option(help="ray uses the cluster at RAY_ADDRESS, or this machine."),
    ] = "local",
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Ray actors. By default, one a GPU or machine.")
    ] = None,
    rows: Rows,
    judging: Judging,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Check claims against a photo, a premise or both.

    Examples:
      groundnli check --image dog.jpg "A dog runs." "A cat naps."
      groundnli check --input claims.csv --images photos --output results.jsonl
    """
    mistakes = {
        "Give a CLAIM to check, or a file of them with --input.": not (claims or input_path),
        "--input takes claims, photos, premises and questions from its file. Give no others.": (
            input_path and (claims or image or premise or question)
        ),
        "--resume, --sample, --engine and the options for rows go with --input.": (
            not input_path and (resume or sample or engine != "local" or rows != Rows())
        ),
        "--sample does not go with --resume or --engine.": sample and (resume or engine != "local"),
        "--workers goes with --engine ray.": workers and engine != "ray",
        "--explain takes a .png file, --image and one CLAIM.": (
            explain and not (image and len(claims or ()) == 1 and explain.suffix.lower() == ".png")
        ),
        "--threshold is a probability from 0 to 1, for --fail-on unsupported or --sample.": (
            threshold is not None
            and not ((fail_on == "unsupported" or sample) and 0 <= threshold <= 1)
        ),
    }
    for mistake in filter(mistakes.get, mistakes):
        raise UsageError(mistake)
    destination = options.destination(output, resume, force)
    claim_outputs(context, output, destination.journal, report, explain)
    if explain:
        prepare_output(explain, overwrite=force)
    if report:
        _prepare_report(report, input_path, destination)
    spec = replace(judging.spec(), sentences=sentences)
    judge, tally = spec.load(), Tally(Gate(fail_on, threshold))

    if input_path is None:
        if not (image or premise) and judge.sources:
            raise GroundnliError(
                "There is neither a photo nor a premise to check by. Give --image or --premise."
            )
        given: Any = premise[0] if premise and len(premise) == 1 else premise
        examples = [
            Example(claim, premise=given, image=image or None, question=question)
            for claim in claims or []
        ]
        verdicts = list(tally.count(check_claims(judge, examples, destination)))
        if as_json or tally.labels:
            _show(verdicts, as_json, output)
        if explain and tally.labels:
            _draw_overlay(judge, examples[0], explain)
    elif sample:
        from groundnli.curation.sampling import check_sample

        usage = spec.config.backends.server.usage if spec.endpoint else None
        results, estimate = check_sample(
            judge, rows.dataset(input_path), destination, sample, threshold, seed, usage
        )
        _show(tally.count(results), as_json, output)
        say(f"{tally.summary()} {estimate}")
    else:
        from groundnli.jobs.actors import RayEngine

        elsewhere = (
            RayEngine(replace(spec, backends={}).load, spec.device, workers)
            if engine == "ray"
            else None
        )
        with options.resumable(bool(output)):
            _show(
                tally.count(check_file(judge, rows.dataset(input_path), destination, elsewhere)),
                as_json,
                output,
            )
        say(tally.summary() + (f" The results are in {output}." if output else ""))
    if report:
        from groundnli.curation.report import check_report

        name = str(input_path or image or "a premise")
        worst = tally.worst_with_photos(rows.file(input_path) if input_path else None)
        check_report(name, tally, worst, judge.signature).save(report)
        say(f"Wrote {report}.")
    _exit_by(tally)


def _prepare_report(path: Path, input_path: Path | None, destination: Destination) -> None:
    """`--resume` may replace the report of the job's last run, and no other file."""
    from groundnli.curation.report import is_report_of

    if destination.resume and input_path and path.is_file() and not is_report_of(path, input_path):
        raise GroundnliError(f"{path} already exists, and is no report of this job. Name another.")
    prepare_output(path, overwrite=destination.force or destination.resume)


def _show(verdicts: Iterable[Verdict], as_json: bool, output: Path | None) -> None:
    if as_json:
        for verdict in verdicts:
            print(json_line(verdict.to_dict()), flush=True)
    elif output:
        consume(verdicts)
    else:
        print_verdicts(verdicts)


def _draw_overlay(judge: Judge, example: Example, path: Path) -> None:
    from groundnli.curation.explaining import Occlusion

    occlusion = Occlusion(judge, example)
    consume(track(occlusion.steps(), "Hiding regions", occlusion.STEPS))
    with replacing(path) as draft:
        occlusion.overlay().save(draft)
    if occlusion.matters:
        say(f"Wrote {path}. Hiding the orange parts changes the verdict most.")
    else:
        say(f"Wrote {path}, with no marks: no one region changes the verdict.")


def _exit_by(tally: Tally) -> None:
    if tally.matched:
        say(
            f"--fail-on {tally.gate.fail_on} matched {tally.matched:,} of {tally.labels.total():,}."
        )
    if tally.first_error:
        more = f" (and {tally.errors - 1:,} more)" if tally.errors > 1 else ""
        raise GroundnliError(f"{tally.first_error}{more}.")
    if tally.matched:
        raise Exit(options.GATE_MATCHED)
