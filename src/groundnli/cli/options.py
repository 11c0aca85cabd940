"""The options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, TyperException

from groundnli.backends.protocols import Precision as Precisions
from groundnli.cli.terminal import say
from groundnli.core.errors import EndpointDownError
from groundnli.core.examples import Use as Sources
from groundnli.core.judges import Judge
from groundnli.formats.examples import FIELDS
from groundnli.jobs.passes import Passes, resumable_passes
from groundnli.jobs.runner import Destination
from groundnli.judging.config import Preset as Presets
from groundnli.judging.config import Trust as Trusts
from groundnli.loading import JudgeSpec

_ROWS, _JUDGE, _GENERATOR = "Rows", "Judge", "Generator"


class UsageError(TyperException):
    exit_code = 2


Data = Annotated[Path, Option("--data", metavar="FILE", help="A table of labelled rows.")]
Images = Annotated[
    Path | None,
    Option(
        "--images",
        metavar="DIR",
        help="The folder of photos. By default, the table's own.",
        rich_help_panel=_ROWS,
    ),
]
GATE_MATCHED = 3
"""The exit status of a gate such as `--fail-on`."""

Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=NAME",
        help=f"Name the column of a field: {', '.join(FIELDS)}.",
        rich_help_panel=_ROWS,
    ),
]
Encoding = Annotated[
    str, Option("--encoding", metavar="NAME", help="The table's encoding.", rich_help_panel=_ROWS)
]
Labels = Annotated[
    str | None,
    Option(
        "--labels", metavar="A,B,C", help="What the labels 0, 1 and 2 mean.", rich_help_panel=_ROWS
    ),
]
Limit = Annotated[
    int | None,
    Option(
        "--limit", min=1, metavar="N", help="Only the first N usable rows.", rich_help_panel=_ROWS
    ),
]
RequireImage = Annotated[
    bool, Option("--require-image", help="Only rows whose photo is there.", rich_help_panel=_ROWS)
]
Subset = Annotated[
    Path | None,
    Option("--subset", metavar="IDS", help="Only the ids in this file.", rich_help_panel=_ROWS),
]
JudgeName = Annotated[
    str,
    Option(
        "--judge",
        metavar="NAME|RUN",
        help="A trained run's folder, or your own package.module:factory.",
        rich_help_panel=_JUDGE,
    ),
]
Use = Annotated[
    Sources | None,
    Option(
        "--use",
        help="Judge by just these sources. By default, by all that a row has.",
        rich_help_panel=_JUDGE,
    ),
]
CaptionPerLine = Annotated[
    bool,
    Option("--caption-per-line", help="Each line is a caption of its own.", rich_help_panel=_ROWS),
]
Results = Annotated[Path, Argument(metavar="RESULTS", help="What `check --output` wrote.")]
Preset = Annotated[
    Presets | None,
    Option(
        "--preset",
        help="Speed against quality. By default, balanced.",
        rich_help_panel=_JUDGE,
    ),
]
Whole = Annotated[
    bool,
    Option("--whole", help="Judge each claim in one piece, not by parts.", rich_help_panel=_JUDGE),
]
Trust = Annotated[
    Trusts | None,
    Option(
        "--trust",
        help="By default, either source can settle a claim. premise keeps SNLI's conventions.",
        rich_help_panel=_JUDGE,
    ),
]
Calibration = Annotated[
    Path | None,
    Option(
        "--calibration",
        metavar="FILE",
        help="A file that `groundnli calibrate` wrote.",
        rich_help_panel=_JUDGE,
    ),
]
VisionModel = Annotated[
    str | None,
    Option(
        "--vision-model",
        metavar="NAME",
        help="Another vision model: a Hugging Face name, a folder, or --endpoint's name for it.",
        rich_help_panel=_JUDGE,
    ),
]
TextModel = Annotated[
    str | None,
    Option(
        "--text-model",
        metavar="NAME",
        help="Another NLI model: a Hugging Face name or a folder. Or endpoint:NAME.",
        rich_help_panel=_JUDGE,
    ),
]
Endpoint = Annotated[
    str | None,
    Option(
        "--endpoint",
        metavar="URL",
        help="An OpenAI-compatible server to send photos to. Its key goes in GROUNDNLI_API_KEY.",
        rich_help_panel=_JUDGE,
    ),
]
Concurrency = Annotated[
    int,
    Option(
        "--concurrency",
        min=1,
        metavar="N",
        help="The most requests in flight to --endpoint.",
        rich_help_panel=_JUDGE,
    ),
]
Device = Annotated[
    str | None,
    Option(
        "--device",
        metavar="DEVICE",
        help="cpu, cuda, cuda:1 or mps. By default, the fastest there is.",
        rich_help_panel=_JUDGE,
    ),
]
Precision = Annotated[
    Precisions,
    Option(
        "--precision",
        help="float32 turns off sixteen- and eight-bit arithmetic.",
        rich_help_panel=_JUDGE,
    ),
]
GeneratorName = Annotated[
    str | None,
    Option(
        "--generator",
        metavar="NAME|RUN",
        help="A trained run's folder, or default.",
        rich_help_panel=_GENERATOR,
    ),
]
DecodingMethod = Annotated[
    Literal["greedy", "beam", "sample"],
    Option("--decoding", help="How a trained run picks its words.", rich_help_panel=_GENERATOR),
]
BeamWidth = Annotated[
    int,
    Option(
        "--beam", min=1, max=100, metavar="N", help="The beam's width.", rich_help_panel=_GENERATOR
    ),
]
OutputFile = Annotated[
    Path | None,
    Option("--output", metavar="FILE", help="Write .jsonl, .json, .csv, .tsv or .parquet."),
]
Resume = Annotated[
    bool, Option("--resume", help="Go on with --output, and try its error rows again.")
]
ResumePasses = Annotated[
    bool, Option("--resume", help="Go on from where the same command was interrupted.")
]
TrainFile = Annotated[Path, Option("--train", metavar="FILE", help="The pairs to train on.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a recipe's setting.")
]
Store = Annotated[
    Path | None,
    Option("--store", metavar="DIR", help="Where photo features are kept. By default, the cache."),
]
Predictions = Annotated[
    Path | None,
    Option("--predictions", metavar="FILE", help="Another system's output, in place of a judge."),
]
Tags = Annotated[
    list[str] | None,
    Option("--tags", metavar="FILE|auto", help="Accuracy by the tags in a file, or computed ones."),
]
Backbone = Annotated[
    str | None,
    Option("--backbone", metavar="NAME", help="A timm model or folder. By default, the recipes'."),
]
OutFolder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to write to.")]
AlwaysResumes = Annotated[
    bool, Option("--resume", help="Keep finished runs, and go on with the rest. The default.")
]
Report = Annotated[
    Path | None, Option("--report", metavar="FILE.html", help="Also write a report, as one file.")
]
Markdown = Annotated[bool, Option("--markdown", help="Print the tables as Markdown.")]
Seed = Annotated[int, Option("--seed", min=0, metavar="N", help="Seeds every random choice.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Force = Annotated[bool, Option("--force", help="Replace an existing output.")]


def assignments(option: str, values: list[str] | None) -> dict[str, str]:
    """Repeated `--option KEY=VALUE`, as a mapping."""
    pairs: dict[str, str] = {}
    for text in values or []:
        key, equals, value = text.partition("=")
        if not (key.strip() and equals):
            raise UsageError(f'{option} "{text}" needs an equals sign between a name and a value.')
        if key.strip().lower() in map(str.lower, pairs):
            raise UsageError(f"{option} {key.strip()}= is given twice. Give it once.")
        pairs[key.strip()] = value
    return pairs


def destination(output: Path | None, resume: bool, force: bool) -> Destination:
    if resume and (force or not output):
        raise UsageError("--resume goes with --output, and not with --force.")
    return Destination(output, resume, force)


def system(spec: JudgeSpec, predictions: Path | None) -> Judge | Path:
    if predictions is None:
        return spec.load()
    if spec != JudgeSpec(device=spec.device):
        raise UsageError("--predictions stands in for a judge, so a judge's options do not apply.")
    return predictions


@contextmanager
def resumable(can_resume: bool = True) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. Add --resume to go on from here." if can_resume else "Interrupted.")
        raise
    except EndpointDownError as error:
        hint = " When it is back, add --resume to go on from here." if can_resume else ""
        raise EndpointDownError(f"{error}{hint}") from None


@contextmanager
def passes(resume: bool) -> Iterator[Passes]:
    with resumable(), resumable_passes(resume) as kept:
        yield kept
