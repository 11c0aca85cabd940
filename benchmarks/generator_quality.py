"""The default generator on premises, as another NLI model sees it, and on photos.

python benchmarks/generator_quality.py TABLE --images DIR [--premises 100] [--photos 50]
"""

import argparse
import time
from itertools import islice, product
from statistics import fmean

from more_itertools import unique_everseen

import groundnli
from groundnli.claims.overlap import is_copy
from groundnli.judging.backends import Backends

OUTSIDER = "facebook/bart-large-mnli"
LABELS = ("entailment", "contradiction")


def from_premises(generator, premises):
    outsider = Backends({"premise": OUTSIDER}).text
    for label in LABELS:
        pairs = [(p, s.text) for p in premises for s in generator.generate(premise=p, label=label)]
        agreed = [max(logs, key=logs.get) == label for logs in outsider.infer(pairs)]
        copies = sum(is_copy(text, premise) for premise, text in pairs)
        print(
            f"{label}: {len(pairs)} of {len(premises)}, {copies} copies, {fmean(agreed):.0%} agreed"
        )
        print(*(f"  {premise} -> {text}" for premise, text in pairs[:8]), sep="\n")


def from_photos(generator, photos, labels):
    """Every sentence is printed, to be read beside its photo."""
    start = time.perf_counter()
    for photo, label in product(photos, labels):
        written = [sentence.text for sentence in generator.generate(image=photo, label=label)]
        print(photo.name, label, written, flush=True)
    print(f"{(time.perf_counter() - start) / len(photos) / len(labels):.1f} s a sentence")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--images", required=True)
    parser.add_argument("--premises", type=int, default=100)
    parser.add_argument("--photos", type=int, default=50)
    parser.add_argument("--skip", type=int, default=0, help="photos to pass over")
    parser.add_argument("--labels", nargs="+", default=groundnli.LABELS)
    arguments = parser.parse_args()
    rows = list(groundnli.read_examples(arguments.table, arguments.images))
    photos = unique_everseen(row.image for row in rows if row.image.exists())
    generator = groundnli.load_generator()
    if premises := list(islice(unique_everseen(row.premise for row in rows), arguments.premises)):
        from_premises(generator, premises)
    if chosen := list(islice(photos, arguments.skip, arguments.skip + arguments.photos)):
        from_photos(generator, chosen, arguments.labels)


if __name__ == "__main__":
    main()
