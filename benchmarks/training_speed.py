"""Training pairs a second for mbimpm, against the same model with textbook broadcast matching.

python benchmarks/training_speed.py TRAIN --images DIR [--steps 6] [--set aggregation=max]
"""

import argparse
import resource
import time
from pathlib import Path
from unittest.mock import patch

import torch
from accelerate import Accelerator
from torch.nn.functional import cosine_similarity

from groundnli.core.validation import Requirements
from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset
from groundnli.research.training.loop import Trainer
from groundnli.trained.models import matching
from groundnli.trained.recipes.loading import load_recipe
from groundnli.trained.runs.batching import length_buckets
from groundnli.trained.runs.building import build_collator, untrained_model
from groundnli.trained.runs.folder import Plan, RunFolder, RunRecord
from groundnli.trained.runs.items import ItemMaker


def broadcast_cosine(a, b, w, u):
    return cosine_similarity(a[..., None, :] * w, b[..., None, :] * u, dim=-1)


def broadcast_pairwise_cosine(a, b, w, u):
    """By way of a batch x M x N x perspectives x width tensor."""
    return broadcast_cosine(a[:, :, None], b[:, None], w, u).mT


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("--images", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()

    settings = load_recipe("mbimpm", dict(text.split("=") for text in arguments.set)).settings
    pairs = (arguments.steps + 1) * settings.batch_size
    data = Dataset(ExampleFile(arguments.train, arguments.images), limit=pairs)
    examples, _ = data.usable(Requirements(settings.sources, settings.sources))
    items = ItemMaker(settings).items(examples, keep_features=True)
    warm_up, *batches = (
        [items[place] for place in places]
        for places in length_buckets(items, settings.batch_size, "benchmark")
    )

    def pairs_a_second(name):
        model, vocabulary, sizes = untrained_model(settings, items)
        plan = Plan(settings=settings, seed=0, train_pairs=pairs, dev_pairs=0, data_hash="")
        collate = build_collator(settings, vocabulary, sizes, torch.device("cpu"))
        record = RunRecord(recipe="mbimpm", plan=plan, sizes={})
        trainer = Trainer(model, collate, RunFolder(Path("unused")), record, Accelerator(cpu=True))
        trainer.step(warm_up)
        start = time.perf_counter()
        for batch in batches:
            trainer.step(batch)
        rate = sum(map(len, batches)) / (time.perf_counter() - start)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(f"{name}: {rate:.0f} pairs a second, peak memory {peak:.2f} GB")
        return rate

    ours = pairs_a_second("groundnli")
    with (
        patch.object(matching, "perspective_cosine", broadcast_cosine),
        patch.object(matching, "pairwise_perspective_cosine", broadcast_pairwise_cosine),
    ):
        textbook = pairs_a_second("broadcast")
    print(f"{ours / textbook:.1f} times as fast")


if __name__ == "__main__":
    main()
