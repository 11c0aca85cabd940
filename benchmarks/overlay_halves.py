"""On two photos side by side, how much of the overlay falls on the half that a claim is about.

python benchmarks/overlay_halves.py [TABLE --images DIR] [--pictures 10] [--save DIR]

The claims are each photo's first true one in the table, or two about scikit-learn's photos.
"""

import argparse
from importlib.resources import files
from pathlib import Path
from statistics import mean

from more_itertools import chunked, take, unique_everseen
from PIL import Image, ImageOps

import groundnli
from groundnli import Example
from groundnli.curation.explaining import Occlusion
from groundnli.formats.photos import open_photo

WIDTH, HEIGHT = 640, 427
SAMPLES = [
    Example(claim, image=str(files("sklearn.datasets.images") / name))
    for name, claim in [
        ("china.jpg", "There is a pagoda."),
        ("flower.jpg", "There is an orange flower."),
    ]
]


def true_claims(table, images):
    true = (e for e in groundnli.read_examples(table, images) if e.label in (True, "entailment"))
    return unique_everseen(true, key=lambda example: example.image)


def side_by_side(pair):
    picture = Image.new("RGB", (2 * WIDTH, HEIGHT))
    for half, example in enumerate(pair):
        picture.paste(ImageOps.fit(open_photo(example.image), (WIDTH, HEIGHT)), (WIDTH * half, 0))
    return picture


def share_on(half, heat):
    columns = heat.sum(axis=0)[:: -1 if half else 1]
    return (columns[:2].sum() + columns[2] / 2) / (columns.sum() or 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, nargs="?")
    parser.add_argument("--images", type=Path)
    parser.add_argument("--pictures", type=int, default=10)
    parser.add_argument("--save", type=Path)
    arguments = parser.parse_args()
    examples = true_claims(arguments.table, arguments.images) if arguments.table else SAMPLES
    judge, shares = groundnli.load_judge(), []
    for pair in take(arguments.pictures, chunked(examples, 2)):
        for half, example in enumerate(pair):
            occlusion = Occlusion(judge, Example(example.claim, image=side_by_side(pair)))
            list(occlusion.steps())
            shares.append(share_on(half, occlusion.heat()))
            print(f"{shares[-1]:4.0%} on its own half: {example.claim}")
            if arguments.save:
                occlusion.overlay().save(arguments.save / f"overlay{len(shares)}.png")
    mostly = sum(share > 0.5 for share in shares)
    print(
        f"{mostly} of {len(shares)} fall mostly on their own half; the mean is {mean(shares):.0%}"
    )


if __name__ == "__main__":
    main()
