"""Making new data sets from old ones."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from groundnli.core.errors import GroundnliError, PhotoError
from groundnli.core.examples import Example
from groundnli.core.labels import Label
from groundnli.core.validation import ANY_PAIR, Requirements
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.formats.photos import photo_digest
from groundnli.formats.writing import check_format, write_examples
from groundnli.jobs.datasets import Dataset
from groundnli.research.corpus.building import SPLITS
from groundnli.research.corpus.splits import split_by_photo
from groundnli.runtime.files import prepare_output


def split_files(paths: Iterable[Path]) -> list[Path]:
    """Each file, and for a corpus's folder, its splits."""
    files = []
    for path in paths:
        inside = [path / f"{split}.tsv" for split in (*SPLITS, "hard")]
        found = list(filter(Path.is_file, inside)) if path.is_dir() else [path]
        if not found:
            raise GroundnliError(f"{path} has no train.tsv, dev.tsv or test.tsv.")
        files += found
    return files


def pooled(datasets: Iterable[Dataset], requirements: Requirements = ANY_PAIR) -> list[Example]:
    examples = []
    for data in datasets:
        usable, skipped = data.usable(requirements)
        skipped.report()
        examples += usable
    return examples


def divide(examples: Sequence[Example], shares: Sequence[float], seed: int) -> list[list[Example]]:
    """A photo is known by its content where its file is there, since copies go by other names."""

    identities = {}
    for key, photo in {example.photo_key: example.image for example in examples}.items():
        try:
            identities[key] = photo_digest(photo) if photo else key
        except PhotoError:
            identities[key] = key
    return split_by_photo(examples, shares, seed, lambda example: identities[example.photo_key])


def write_splits(
    datasets: Sequence[Dataset],
    shares: Mapping[str, float],
    out: Path,
    *,
    label: Label | None,
    seed: int,
    force: bool,
) -> dict[str, list[Example]]:
    names = [name for name, share in shares.items() if share]
    for name in names:
        prepare_output(out / f"{name}.tsv", overwrite=force)
    examples = pooled(datasets)
    # The label is chosen after the division, so that one seed puts a photo in the same split
    # whichever labels are kept.
    parts = divide(examples, [shares[name] for name in names], seed)
    splits = {
        name: [example for example in part if label in (None, example.label)]
        for name, part in zip(names, parts, strict=True)
    }
    for name, part in splits.items():
        if not part:
            raise GroundnliError(f"There are too few {label} pairs: {name}.tsv would have none.")
    for name, part in splits.items():
        write_examples(out / f"{name}.tsv", part)
    return splits


def write_complement(
    data: Dataset, captions: Path, out: Path, *, seed: int, force: bool
) -> tuple[int, int]:
    """How many pairs were written, and how many have no other caption."""
    check_format(out)
    prepare_output(out, overwrite=force)
    examples = pooled([data])
    swapped = list(with_other_captions(examples, read_captions(captions), seed))
    if not swapped:
        raise GroundnliError(f"{captions} has no other caption for any photo of {data.file.path}.")
    write_examples(out, swapped)
    return len(swapped), len(examples) - len(swapped)
