"""groundnli generate"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from groundnli.cli import options
from groundnli.cli.groups import Judging, Rows, with_groups
from groundnli.cli.options import UsageError
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.terminal import print_json, print_table, say
from groundnli.core.errors import GroundnliError
from groundnli.core.generators import Decoding
from groundnli.core.labels import Label
from groundnli.core.limits import MAX_SENTENCES
from groundnli.generation.pairs import generate_file
from groundnli.generation.verifying import VerifiedGenerator
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.journal import Record
from groundnli.jobs.runner import Destination
from groundnli.loading import build_generator
from groundnli.reports.tables import percent


@with_groups
def generate(
    context: Context,
    image: Annotated[str | None, Option(metavar="PHOTO", help="The photo to write from.")] = None,
    premise: Annotated[str | None, Option(metavar="TEXT", help="The text to write from.")] = None,
    label: Annotated[
        Label | None,
        Option("--label", case_sensitive=False, help="By default entailment, or all for --input."),
    ] = None,
    n: Annotated[int, Option("-n", min=1, max=MAX_SENTENCES, help="Sentences for each label.")] = 1,
    chain: Annotated[
        int | None,
        Option(
            min=1, max=MAX_SENTENCES, metavar="N", help="Make each entailment the next premise."
        ),
    ] = None,
    verify: Annotated[
        bool, Option(help="Keep only what the judge gives the label asked for.")
    ] = True,
    generator_name: options.GeneratorName = None,
    decoding: options.DecodingMethod = "beam",
    beam_width: options.BeamWidth = 5,
    input_path: Annotated[
        Path | None, Option("--input", metavar="FILE", help="A table of photos or captions.")
    ] = None,
    output: options.OutputFile = None,
    resume: options.Resume = False,
    force: options.Force = False,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    *,
    rows: Rows,
    judging: Judging,
) -> None:
    """Write sentences that follow from a photo or a premise, or that contradict it.

    Examples:
      groundnli generate --image dog.jpg --label contradiction -n 3
      groundnli generate --input captions.tsv --images photos --output pairs.tsv
    """
    if input_path and (image or premise or chain):
        raise UsageError("--input does not go with --image, --premise or --chain.")
    if not input_path and (output or resume or rows != Rows()):
        raise UsageError("--output, --resume and the options for rows go with --input.")
    if chain and (n > 1 or label not in (None, "entailment")):
        raise UsageError("--chain writes one entailment a step, so -n and --label do not apply.")
    if premise is not None and not premise.strip():
        raise GroundnliError("--premise is empty.")
    destination = options.destination(output, resume, force)
    claim_outputs(context, output, destination.journal)
    spec = judging.spec()
    generator = build_generator(
        generator_name, spec, Decoding(decoding, beam_width, seed), verify=verify
    )
    if input_path:
        labels = [label] if label else generator.labels
        with options.resumable(bool(output)):
            _from_file(generator, rows.dataset(input_path), labels, n, destination, as_json)
    elif chain:
        steps = generator.chain(chain, image, premise)
        _show([s.to_dict() | {"step": k} for k, s in enumerate(steps, 1)], as_json)
        if len(steps) < chain:
            say(f"The chain stopped after {len(steps)} of {chain} steps: nothing new follows.")
    else:
        sentences = generator.generate(image, premise, label or generator.labels[0], n)
        _show([sentence.to_dict() for sentence in sentences], as_json)
        _mention_shortfall(len(sentences), n, verify)


def _from_file(
    generator: VerifiedGenerator,
    data: Dataset,
    labels: Sequence[Label],
    n: int,
    destination: Destination,
    as_json: bool,
) -> None:
    if (results := generate_file(generator, data, labels, n, destination)) is None:
        return
    rows, pairs, errors = 0, 0, []
    for _, _, origin, result in results:
        if "error" in result:
            errors.append(f"{origin}: {result['error']}")
            continue
        rows, pairs = rows + 1, pairs + len(result["pairs"])
        if as_json or not destination.path:
            _show(result["pairs"], as_json)
    written = f" to {destination.path}" if destination.path else ""
    say(f"Wrote {pairs:,} model-labelled pairs from {rows:,} rows{written}.")
    _mention_shortfall(pairs, rows * n * len(labels), verified=True)
    if errors:
        more = f" (and {len(errors) - 1:,} more)" if len(errors) > 1 else ""
        raise GroundnliError(f"{errors[0]}{more}.")


def _mention_shortfall(found: int, asked: int, verified: bool) -> None:
    if found < asked:
        outcome = "passed the judge" if verified else "could be written"
        say(f"Only {found:,} of the {asked:,} sentences asked for {outcome}.", "yellow")


def _show(records: Iterable[Record], as_json: bool) -> None:
    rows = []
    for record in records:
        if as_json:
            print_json(record)
        else:
            sure = (record["probabilities"] or {}).get(record["label"])
            rows.append([record["text"], record["label"], percent(sure, 0)])
    if rows:
        print_table(["sentence", "label", "judge, %"], rows, text_columns=2)
