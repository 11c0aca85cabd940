"""Premise pairs a second, against sentence-transformers' CrossEncoder with the same model.

python benchmarks/premise_speed.py TABLE [--pairs 1000]
"""

import argparse
import time
from itertools import islice
from statistics import fmean

import peers

import groundnli


def default_judge():
    judge = groundnli.load_judge(use="premise", device="cpu", whole=True, trust="premise")
    return lambda examples: [verdict.label for verdict in judge.check_many(examples)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--pairs", type=int, default=1000)
    arguments = parser.parse_args()
    examples = list(islice(groundnli.read_examples(arguments.table), arguments.pairs))
    for name, load in {"CrossEncoder": peers.cross_encoder, "groundnli": default_judge}.items():
        label = load()
        label(examples[:8])
        start = time.perf_counter()
        labels = label(examples)
        rate = len(examples) / (time.perf_counter() - start)
        accuracy = fmean(said == e.label for said, e in zip(labels, examples, strict=True))
        print(f"{name}: {rate:.0f} pairs a second, accuracy {accuracy:.3f}")


if __name__ == "__main__":
    main()
