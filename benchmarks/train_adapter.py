"""Train the shipped adapter, with the code of `groundnli tune`. `make adapter` runs it.

python benchmarks/train_adapter.py DATA

DATA has objects/, snli/, photos/ and descriptions/. No photo of a dev or test set is used, but for
the half of descriptions/dev that does not calibrate.
"""

import argparse
import json
import logging
import math
import re
from dataclasses import replace
from pathlib import Path

from claim_sets import described, json_lines, tsv_rows
from more_itertools import map_reduce
from PIL import Image

from groundnli.claims.overlap import stems_in
from groundnli.claims.sentences import sentence_spans
from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.passes import Passes
from groundnli.judging.backends import BASE_TEXT_MODEL, DEFAULT_VISION_MODEL, Backends
from groundnli.judging.calibration.stored import ADAPTER, SHIPPED
from groundnli.judging.config import JudgeConfig
from groundnli.judging.features.prompts import CAPTION_REQUEST
from groundnli.runtime.files import cache_folder, write_text
from groundnli.tuning.photos import usable_rows
from groundnli.tuning.tuner import Tuner

FLICKR_PHOTOS = 420
SELF_DESCRIBED_PHOTOS, DESCRIPTIONS_A_PHOTO = 90, 5


def coco(data, captions=None):
    for row in json_lines(data / "objects/train.jsonl"):
        shared = {"image": f"objects/photos/{row['image']}", "objects": row["objects"]}
        for caption in row["captions"][:captions]:
            yield shared | {"claim": caption, "label": "true"}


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


def descriptions(data, sentences=None):
    for row in described(data, "train"):
        text = row["description"].strip()
        text = text[: sentence_spans(text)[:sentences][-1][1]]
        yield {"image": f"descriptions/photos/{row['image']}", "claim": text, "label": "true"}


def own_descriptions(data, backends):
    """What the vision model says of a photo, model-labelled. It is false if it names a thing that
    has no box and is in no caption, or if the captions contradict it, and true if they entail it.
    """
    rows = json_lines(data / "objects/train.jsonl")
    names = {box["name"] for row in rows for box in row["objects"]} - {"orange"}
    for row in rows[:SELF_DESCRIBED_PHOTOS]:
        image, premise = f"objects/photos/{row['image']}", " ".join(row["captions"])
        said = backends.vision.describe(data / image, CAPTION_REQUEST, DESCRIPTIONS_A_PHOTO)
        known = set(stems_in(" ".join([premise, *(box["name"] for box in row["objects"])])))
        absent = [name for name in names if known.isdisjoint(stems_in(name))]
        for claim, logs in zip(
            said, backends.text.infer([(premise, s) for s in said]), strict=True
        ):
            invents = any(f" {name} " in claim.lower().replace(".", " ") for name in absent)
            if invents or math.exp(logs["contradiction"]) > 0.8:
                yield {"image": image, "claim": claim, "label": "false"}
            elif math.exp(logs["entailment"]) > 0.8:
                yield {"image": image, "claim": claim, "label": "true"}


def trained(tuner, data, rows):
    file = cache_folder() / f"adapter-rows-{tuner.seed}.jsonl"
    write_text(file, "".join(json.dumps(row) + "\n" for row in rows))
    dataset = Dataset(ExampleFile(file, data))
    return tuner.train_on_all(usable_rows(dataset), dataset.signature)


def first_round(config, data):
    rows = [*coco(data), *flickr(data), *descriptions(data)]
    return trained(Tuner(config, Passes(resume=True)), data, rows)


def second_round(config, data):
    """New twins, the model's own errors, and half of the photos at their full size."""
    rows = [*coco(data, 3), *own_descriptions(data, config.backends), *descriptions(data, 6)]
    return trained(Tuner(config, Passes(resume=True), seed=1, full_size_share=0.5), data, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    config = JudgeConfig(Backends({"image": DEFAULT_VISION_MODEL, "premise": BASE_TEXT_MODEL}))
    second_round(replace(config, adapter=first_round(config, data)), data).save(SHIPPED / ADAPTER)


if __name__ == "__main__":
    main()
