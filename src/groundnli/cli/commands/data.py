"""groundnli data"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option, Typer

from groundnli.cli import options
from groundnli.cli.groups import InputOptions, Rows, with_groups
from groundnli.cli.options import UsageError
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.terminal import print_json, print_line, print_table, say
from groundnli.core.errors import GroundnliError
from groundnli.core.labels import Label
from groundnli.research.corpus import deriving
from groundnli.research.corpus.building import COUNTS, SPLITS, build_corpus
from groundnli.research.corpus.statistics import corpus_statistics
from groundnli.runtime.files import cache_folder, photos_in, prepare_output

app = Typer(help="Fetch, build, describe and split the corpus.")

Tables = Annotated[
    list[Path] | None,
    Argument(metavar="FILE...", help="Tables of pairs, or a corpus's folder.", show_default=False),
]
MoreTables = Annotated[list[Path] | None, Option("--data", metavar="FILE", help="The same.")]


@app.command()
def fetch(
    what: Annotated[Literal["snli", "wordnet"], Argument()] = "snli",
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="By default, snli/ for SNLI and the cache for WordNet."),
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="Another address that has the same file names.")
    ] = None,
) -> None:
    """Download SNLI and its hard set, or the WordNet that two linguistic tags need.

    Example:
      groundnli data fetch --out snli
    """
    from groundnli.research.corpus import fetching

    folder = out or (Path("snli") if what == "snli" else cache_folder() / "corpora")
    for download in fetching.SNLI if what == "snli" else fetching.WORDNET:
        for path in fetching.fetch(download, folder, mirror):
            print_line(str(path))
    if what == "wordnet":
        # NLTK refuses data that others could write to, as they can under many a umask.
        for own in (path, *([] if out else [folder, cache_folder()])):
            own.chmod(own.stat().st_mode & ~0o022)
    else:
        say(
            f"The Flickr30k photos need a signed form: ask at {fetching.FLICKR30K_FORM} and unpack "
            f"the archive. Then run `groundnli data build --snli {folder} --images "
            "flickr30k-images --out corpus`."
        )


@app.command()
def build(
    context: Context,
    out: options.OutFolder,
    snli: Annotated[Path, Option(metavar="DIR", help="What `data fetch` wrote.")] = Path("snli"),
    images: options.Images = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Join SNLI to the Flickr30k photos.

    Example:
      groundnli data build --snli snli --images flickr30k-images --out corpus
    """
    claim_outputs(context, *(out / f"{split}.tsv" for split in (*SPLITS, "hard")))
    report = build_corpus(snli, images, out, force=force)
    if as_json:
        return print_json(report)
    table = [
        [name, *(f"{split[key]:,}" for split in report.values())] for key, name in COUNTS.items()
    ]
    print_table(["pairs", *report], table)
    print_line(f"Wrote {', '.join(f'{split}.tsv' for split in report)} to {out}.")


@app.command()
@with_groups
def stats(
    context: Context,
    tables: Tables = None,
    more: MoreTables = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw the sentence lengths.")
    ] = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
    *,
    rows: InputOptions,
) -> None:
    """Count labels, sentence lengths, and the photos that splits share.

    Example:
      groundnli data stats corpus --plot lengths.png
    """
    paths = _paths(tables, more)
    claim_outputs(context, plot)
    if plot:
        prepare_output(plot, overwrite=force)
    stems_differ = len({path.stem for path in paths}) == len(paths)
    figures = corpus_statistics(
        {path.stem if stems_differ else str(path): rows.file(path).read() for path in paths}
    )
    if plot:
        from groundnli.reports.plots import save_plot, sentence_lengths

        save_plot(sentence_lengths(figures["lengths"]), plot)
    if as_json:
        return print_json(figures)
    labels = list({label: 0 for split in figures["splits"].values() for label in split["labels"]})
    print_table(
        ["split", *labels, "total", "photos"],
        [
            [
                name,
                *(
                    f"{n:,}"
                    for n in [*(of["labels"][k] for k in labels), of["pairs"], of["photos"]]
                ),
            ]
            for name, of in figures["splits"].items()
        ],
    )
    if shared := figures["shared_photos"]:
        table = [[f"{pair['a']} and {pair['b']}", f"{pair['photos']:,}"] for pair in shared]
        print_table(["splits", "photos in both"], table)
    for name, mean in figures["mean_lengths"].items():
        print_line(f"A {name} has {mean:.1f} tokens on average.")


@app.command()
@with_groups
def split(
    context: Context,
    out: options.OutFolder,
    tables: Tables = None,
    more: MoreTables = None,
    dev: Annotated[float, Option(min=0, metavar="SHARE", help="The share for dev.tsv.")] = 0.1,
    test: Annotated[float, Option(min=0, metavar="SHARE", help="The share for test.tsv.")] = 0.1,
    label: Annotated[Label | None, Option(help="Keep only the pairs with this label.")] = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.AsJson = False,
    *,
    rows: Rows,
) -> None:
    """Pool tables and split them again, so that no photo is in two splits.

    Example:
      groundnli data split corpus --label entailment --dev 0.02 --test 0.02 --out entailments
    """
    if not dev + test < 1:
        raise UsageError("--dev and --test are shares, and must leave some of 1 for training.")
    # A corpus's hard set repeats pairs of its test set.
    paths = [p for p in _paths(tables, more) if p.name != "hard.tsv" or p in (tables or more or [])]
    datasets = [rows.dataset(p) for p in paths]
    shares = {"train": 1 - dev - test, "dev": dev, "test": test}
    claim_outputs(context, *(out / f"{name}.tsv" for name, share in shares.items() if share))
    splits = deriving.write_splits(datasets, shares, out, label=label, seed=seed, force=force)
    counts = corpus_statistics(splits)["splits"]
    if as_json:
        return print_json(counts)
    table = [
        [str(out / f"{s}.tsv"), f"{n['pairs']:,}", f"{n['photos']:,}"] for s, n in counts.items()
    ]
    print_table(["file", "pairs", "photos"], table)


@app.command()
@with_groups
def complement(
    context: Context,
    data: options.Data,
    captions: Annotated[Path, Option(metavar="FILE", help="The captions of the photos.")],
    out: Annotated[Path, Option("--out", "--output", metavar="FILE", help="The table to write.")],
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.AsJson = False,
    *,
    rows: Rows,
) -> None:
    """Give each pair another caption of its photo as premise. The labels are inherited.

    Example:
      groundnli data complement --data test.tsv --captions captions.tsv --out complement.tsv
    """
    claim_outputs(context, out)
    dataset = rows.dataset(data)
    written, left_out = deriving.write_complement(dataset, captions, out, seed=seed, force=force)
    if as_json:
        return print_json({"out": str(out), "pairs": written, "no_other_caption": left_out})
    print_line(f"Wrote {written:,} pairs to {out}. {left_out:,} have no other caption.")


@app.command()
@with_groups
def features(
    data: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Only the photos that this table names. By default, all."),
    ] = None,
    backbone: options.Backbone = None,
    store: options.Store = None,
    device: options.Device = None,
    as_json: options.AsJson = False,
    *,
    rows: InputOptions,
) -> None:
    """Extract photo features ahead of training. It is safe to interrupt.

    Example:
      groundnli data features --images flickr30k-images
    """
    from groundnli.core.examples import Example
    from groundnli.features.extractors import DEFAULT_BACKBONE, BackboneExtractor

    if data:
        files = [rows.file(path) for path in deriving.split_files(data)]
        photos = list(
            {e.image: 0 for file in files for e in file.read(required=["image"]) if e.image}
        )
    elif rows.images:
        photos = list(photos_in(rows.images))
    else:
        raise UsageError("Name a folder of photos with --images, or a table with --data.")
    extractor = BackboneExtractor(backbone or DEFAULT_BACKBONE, device, store)
    before = len(extractor.store)
    found = extractor.features([Example("", image=photo) for photo in photos], keep=True)
    errors = [error for error in found if isinstance(error, GroundnliError)]
    if len(errors) == len(found):
        raise GroundnliError(f"No photo could be read{f' (first: {errors[0]})' if errors else ''}.")
    if errors:
        say(f"Skipped {len(errors):,} missing or unreadable photos (first: {errors[0]}).", "yellow")
    stored, new, folder = (
        len(found) - len(errors),
        len(extractor.store) - before,
        extractor.store.folder,
    )
    if as_json:
        return print_json(
            {"photos": stored, "new": new, "skipped": len(errors), "store": str(folder)}
        )
    print_line(f"{folder} has the features of these {stored:,} photos, {new:,} of them new.")


def _paths(tables: list[Path] | None, more: list[Path] | None) -> list[Path]:
    if not (tables or more):
        raise UsageError("Name at least one table, or a corpus's folder.")
    return deriving.split_files([*(tables or []), *(more or [])])
