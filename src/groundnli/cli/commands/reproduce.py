"""groundnli reproduce"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from groundnli.cli import options
from groundnli.cli.options import UsageError
from groundnli.cli.results import Output
from groundnli.runtime.files import write_json, write_text

TableName = Literal[
    "fusion",
    "activation",
    "injection",
    "pairwise",
    "hard",
    "foil",
    "tags",
    "significance",
    "generation",
]


def reproduce(
    name: Annotated[TableName, Argument(help="The table.")],
    corpus: Annotated[
        Path, Option(metavar="DIR", help="With train.tsv, dev.tsv, test.tsv and hard_ids.txt.")
    ],
    out: options.OutFolder,
    images: options.Images = None,
    quick: Annotated[bool, Option("--quick", help="Two epochs on a sample.")] = False,
    published: Annotated[
        bool, Option("--published", help="The papers' set-up: GloVe, VGG and three seeds.")
    ] = False,
    glove: Annotated[Path | None, Option(metavar="FILE", help="GloVe, for --published.")] = None,
    seeds: Annotated[
        int | None, Option(min=1, metavar="N", help="Train each recipe N times, from --seed up.")
    ] = None,
    tags: options.Tags = None,
    settings: options.Settings = None,
    _resume: options.AlwaysResumes = False,
    force: options.Force = False,
    store: options.Store = None,
    device: options.Device = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
) -> None:
    """Train what a published table needs, and print our figures beside the published ones.

    Example:
      groundnli reproduce fusion --corpus corpus --images flickr30k-images --out tables --quick
    """
    if published != (glove is not None):
        raise UsageError("--published and --glove FILE go together.")
    output = Output(as_json, markdown)

    from groundnli.research.published import reproducing
    from groundnli.research.published.lab import Lab
    from groundnli.research.training.trainings import Training

    training = Training(seed, device, store, resume=not force, force=force)
    overrides = options.assignments("--set", settings)
    lab = Lab(corpus, images, out, training, quick, glove, overrides, seeds)
    table = reproducing.reproduce(name, lab, tags or ())
    figures = {"table": name, **asdict(table)}
    stem = name + lab.folder.name.removeprefix("runs")
    write_json(out / f"{stem}.json", figures)
    write_text(out / f"{stem}.md", table.markdown() + "\n")
    output.show(figures, [table])
