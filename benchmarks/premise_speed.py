"""Premise pairs a second, against sentence-transformers' CrossEncoder with the same model.

python benchmarks/premise_speed.py TABLE [--pairs 1000]
"""

import argparse
import time
from itertools import islice
from statistics import fmean

import peers

import groundnli


def ours(**settings):
    judge = groundnli.load_judge(use="premise", device="cpu", **settings)
    return lambda examples: [verdict.label for verdict in judge.check_many(examples)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--pairs", type=int, default=1000)
    arguments = parser.parse_args()
    examples = list(islice(groundnli.read_examples(arguments.table), arguments.pairs))
    methods = {
        "CrossEncoder": peers.cross_encoder,
        "the same model in groundnli": lambda: ours(whole=True, trust="premise"),
        "the default judge": ours,
    }
    for name, load in methods.items():
        label = load()
        label(examples[:8])
        start = time.perf_counter()
        labels = label(examples)
        rate = len(examples) / (time.perf_counter() - start)
        accuracy = fmean(said == e.label for said, e in zip(labels, examples, strict=True))
        print(f"{name}: {rate:.0f} pairs a second, accuracy {accuracy:.3f}")


if __name__ == "__main__":
    main()
