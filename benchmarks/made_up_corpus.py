"""Writes noise with the size and shape of the full grounded corpus: photos, train.tsv, dev.tsv.

python benchmarks/made_up_corpus.py DIR [--photos 31783] [--pairs 545620] [--features]
"""

import argparse
from pathlib import Path

import numpy as np
from more_itertools import chunked
from PIL import Image

from groundnli import LABELS
from groundnli.features.extractors import DEFAULT_BACKBONE
from groundnli.features.store import FeatureStore, as_features
from groundnli.formats.photos import photo_digest

WORDS = 35_000
PREMISE_WORDS, CLAIM_WORDS = 14, 8
CAPTIONS_A_PHOTO = 5
DEV_SHARE = 0.02

draws = np.random.default_rng(0)


def sentence(mean_length):
    length = np.clip(round(draws.gamma(5, mean_length / 5)), 1, 80)
    # Ranks that are uniform in their logarithm follow Zipf's law.
    return " ".join(f"w{rank:.0f}" for rank in WORDS ** draws.random(length))


def write_corpus(folder, photos, pairs):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(photos):
        noise = draws.integers(256, size=(16, 16, 3), dtype=np.uint8)
        Image.fromarray(noise).save(folder / f"{number}.jpg")
    captions = [sentence(PREMISE_WORDS) for _ in range(photos * CAPTIONS_A_PHOTO)]
    for split, count in {"train": pairs, "dev": round(pairs * DEV_SHARE)}.items():
        with (folder / f"{split}.tsv").open("w") as table:
            print("image", "label", "premise", "claim", sep="\t", file=table)
            for row in range(count):
                caption = row % len(captions)
                cells = f"{caption % photos}.jpg", LABELS[row % 3], captions[caption]
                print(*cells, sentence(CLAIM_WORDS), sep="\t", file=table)


def write_features(folder):
    """Noise in the default backbone's place, which spares a processor an hour of extraction."""
    store = FeatureStore(DEFAULT_BACKBONE, folder / "store")
    for photos in chunked(folder.glob("*.jpg"), 500):
        regions = draws.random((len(photos), 49, 512), dtype=np.float32)
        features = as_features(pooled=regions.mean(axis=1), regions=regions)
        store.add(dict(zip(map(photo_digest, photos), features, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=31_783)
    parser.add_argument("--pairs", type=int, default=545_620)
    parser.add_argument("--features", action="store_true", help="also fill DIR/store with noise")
    arguments = parser.parse_args()
    write_corpus(arguments.folder, arguments.photos, arguments.pairs)
    if arguments.features:
        write_features(arguments.folder)


if __name__ == "__main__":
    main()
