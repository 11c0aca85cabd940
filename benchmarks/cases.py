"""How many cases of a file get the right label: Supported if they are true, and not if false.

python benchmarks/cases.py FILE.jsonl ...

The cases of wordings.jsonl and exact.jsonl are model-labelled, and are about examples/photos.
"""

import argparse
from pathlib import Path

from more_itertools import map_reduce

import groundnli

PHOTOS = Path(__file__).parents[1] / "examples/photos"


def is_right(verdict):
    return (verdict.label == "entailment") == verdict.example.label


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    judge = groundnli.load_judge()
    for file in parser.parse_args().files:
        verdicts = list(judge.check_many(groundnli.read_examples(file, PHOTOS)))
        print(f"{file}: {sum(map(is_right, verdicts))} of {len(verdicts)}")
        for kind, own in map_reduce(verdicts, lambda v: v.example.extra["kind"]).items():
            print(f"  {kind}: {sum(map(is_right, own))} of {len(own)}")
            for verdict in (verdict for verdict in own if not is_right(verdict)):
                parts = [f"{part.mark} {part.probabilities or ''}"[:36] for part in verdict.parts]
                print(f"    wrong: {verdict.example.claim!r}", verdict.error or parts)


if __name__ == "__main__":
    main()
