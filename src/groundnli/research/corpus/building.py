"""V-SNLI: SNLI's pairs, each joined to the Flickr30k photo that its premise describes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.core.labels import LABELS
from groundnli.core.messages import option
from groundnli.formats.examples import ExampleFile
from groundnli.formats.writing import write_examples
from groundnli.jobs.selection import HARD_IDS
from groundnli.runtime.files import prepare_output, write_text
from groundnli.runtime.progress import track

SPLITS = ("train", "dev", "test")
COUNTS = {
    "read": "in SNLI",
    "malformed": "malformed",
    "no_label": "no gold label",
    "visual_genome": "Visual Genome",
    "pairs": "kept",
    **{str(label): label for label in LABELS},
    "photo_missing": "photo missing",
}


def build_corpus(snli: Path, images: Path | None, out: Path, *, force: bool) -> dict[str, Any]:
    """Write each split that `snli` has. Pairs whose photo is missing are kept, and counted."""
    files = _snli_files(snli)
    for split in files:
        prepare_output(out / f"{split}.tsv", overwrite=force)
    report = {}
    for split, path in files.items():
        counts: Counter[str] = Counter()
        examples = track(ExampleFile(path, images).read(labelled=True, required=["image"]), split)
        pairs = list(_grounded(examples, counts))
        write_examples(out / f"{split}.tsv", pairs)
        if split == "hard":
            write_text(out / HARD_IDS, "".join(f"{pair.id}\n" for pair in pairs))
        report[split] = {name: counts[name] for name in COUNTS}
    return report


def _snli_files(folder: Path) -> dict[str, Path]:
    files = {}
    for split, stem in {**{split: split for split in SPLITS}, "hard": "test_hard"}.items():
        names = [f"snli_1.0_{stem}{end}" for end in (".jsonl", ".jsonl.gz", ".txt", ".txt.gz")]
        found = (path for name in names for path in (folder / name, folder / "snli_1.0" / name))
        if path := next(filter(Path.is_file, found), None):
            files[split] = path
    if not files:
        raise GroundnliError(
            f"{folder} has no snli_1.0_train.jsonl or other SNLI file. "
            f"Get them with `groundnli data fetch {option('out', folder)}`."
        )
    return files


def _grounded(examples: Iterable[Example], counts: Counter[str]) -> Iterator[Example]:
    for example in examples:
        counts["read"] += 1
        if example.problem or not (example.claim and example.premise):
            counts["malformed"] += 1
        elif example.label is None:
            counts["no_label"] += 1
        elif example.image_name is None:
            counts["visual_genome"] += 1
        else:
            counts.update(["pairs", str(example.label)])
            counts["photo_missing"] += not Path(str(example.image)).is_file()
            yield replace(example, extra={})
