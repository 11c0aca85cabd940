"""Train the shipped adapter, with the code of `groundnli tune`. `make adapter` runs it.

python benchmarks/train_adapter.py DATA

DATA has objects/, snli/, photos/ and descriptions/. No photo of a dev or test set is used, but for
the half of descriptions/dev that does not calibrate.
"""

import argparse
import json
import logging
import re
from pathlib import Path

from claim_sets import described, json_lines, tsv_rows
from more_itertools import map_reduce
from PIL import Image

from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.passes import Passes
from groundnli.judging.backends import BASE_TEXT_MODEL, DEFAULT_VISION_MODEL, Backends
from groundnli.judging.calibration.stored import ADAPTER, SHIPPED
from groundnli.judging.config import JudgeConfig
from groundnli.runtime.files import cache_folder, write_text
from groundnli.tuning.photos import usable_rows
from groundnli.tuning.tuner import Tuner

FLICKR_PHOTOS = 420


def coco(data):
    for row in json_lines(data / "objects/train.jsonl"):
        shared = {"image": f"objects/photos/{row['image']}", "objects": row["objects"]}
        yield from (shared | {"claim": caption, "label": "true"} for caption in row["captions"])


def flickr(data):
    """Five captions each, and the contradictions and entailments that people wrote for SNLI."""
    others = (tsv_rows(data / f"snli/{name}.tsv") for name in ("dev", "test", "esnlive_test"))
    taken = {row["image"] for rows in others for row in rows}
    pairs = map_reduce(tsv_rows(data / "snli/train.tsv"), lambda row: row["image"])
    captions = map_reduce(tsv_rows(data / "snli/captions.tsv"), lambda row: row["image"])

    def is_large(name):
        with Image.open(data / "photos" / name) as photo:
            return photo.size != (224, 224)

    names = [name for name in pairs if name not in taken and (data / "photos" / name).is_file()]
    names = sorted(filter(is_large, names), key=lambda name: -len(pairs[name]))
    for name in names[:FLICKR_PHOTOS]:
        by_label = map_reduce(pairs[name], lambda row: row["label"], lambda row: row["hypothesis"])
        said = {
            "true": [
                *(row["caption"] for row in captions[name]),
                *by_label.get("entailment", [])[:1],
            ],
            "false": by_label.get("contradiction", [])[:2],
        }
        for label, claims in said.items():
            for claim in (re.sub(r" (?=[,.;'])", "", text) for text in claims):
                yield {"image": f"photos/{name}", "claim": claim, "label": label}


def descriptions(data):
    for row in described(data, "train"):
        image = f"descriptions/photos/{row['image']}"
        yield {"image": image, "claim": row["description"].strip(), "label": "true"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, rows = parser.parse_args().data, cache_folder() / "adapter-rows.jsonl"
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    sources = (coco, flickr, descriptions)
    write_text(rows, "".join(json.dumps(row) + "\n" for own in sources for row in own(data)))
    dataset = Dataset(ExampleFile(rows, data))
    config = JudgeConfig(Backends({"image": DEFAULT_VISION_MODEL, "premise": BASE_TEXT_MODEL}))
    tuner = Tuner(config, Passes(resume=True))
    tuner.train_on_all(usable_rows(dataset), dataset.signature).save(SHIPPED / ADAPTER)


if __name__ == "__main__":
    main()
