"""The quality of a preset's verdicts on photos alone.

python benchmarks/photo_quality.py DATA [--preset balanced] [--split test]
    [--whole] [--trust premise]

DATA has snli/, photos/ and sugarcrepe/. The claims of behaviour.tsv are model-labelled, and are
about COCO photos of SugarCrepe's test set.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from more_itertools import map_reduce

import groundnli
from groundnli.core.limits import MAX_PREMISE_CHARACTERS
from groundnli.core.validation import Requirements
from groundnli.evaluation.foils import true_claims_on_wrong_photos
from groundnli.evaluation.statistics.metrics import measure
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.judging import judge_all

SNLI_PAIRS = 450
WRONG_SHARE = 0.05


def labelled(path, images=None, limit=None):
    data = Dataset(ExampleFile(path, images), require_image=images is not None, limit=limit)
    return data.usable(Requirements(longest_premise=MAX_PREMISE_CHARACTERS))[0]


def show(section, figures):
    print(section)
    for name, value in figures.items():
        print(f"  {name}:", json.loads(json.dumps(value), parse_float=lambda x: round(float(x), 3)))


def called_entailment(verdicts):
    return fmean(verdict.label == "entailment" for verdict in verdicts)


def caption_figures(verdicts):
    figures, by_truth = measure(verdicts), map_reduce(verdicts, lambda v: v.example.label)
    true, false = (
        np.array([v.probabilities["entailment"] for v in by_truth[t]]) for t in (True, False)
    )
    # Weighted as a set in which one caption in twenty is wrong.
    below = [
        (1 - WRONG_SHARE) * (true < s).mean() + WRONG_SHARE * (false < s).mean() for s in false
    ]
    return {
        **{name: figures[name] for name in ("auroc", "pairwise", "intervals")},
        "true called entailment": called_entailment(by_truth[True]),
        "false called entailment": called_entailment(by_truth[False]),
        **{
            f"wrong in the lowest {cut:.0%}": fmean(b < cut for b in below)
            for cut in (0.05, 0.1, 0.25)
        },
    }


def snli_figures(judge, examples, captions):
    others = list(with_other_captions(examples, captions, 0))
    shown = {
        "photo": [replace(example, premise=None) for example in examples],
        "premise": [replace(example, image=None) for example in examples],
        "both": examples,
        "other caption": [replace(example, image=None) for example in others],
        "other caption and photo": others,
    }
    measured = {name: measure(judge_all(judge, rows)) for name, rows in shown.items()}
    return {
        name: [of["accuracy"], of["intervals"]["accuracy"], of["ece"]]
        for name, of in measured.items()
    }


def behaviour_figures(verdicts):
    """For each kind: claims, right as to supported or not, and right among all three labels."""
    return {
        kind: [
            len(own),
            fmean((v.label == "entailment") == (v.example.label == "entailment") for v in own),
            fmean(v.label == v.example.label for v in own),
        ]
        for kind, own in map_reduce(verdicts, lambda v: v.example.extra["kind"]).items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--preset", default="balanced")
    parser.add_argument("--split", default="test")
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--trust")
    arguments = parser.parse_args()
    data, coco = arguments.data, arguments.data / "sugarcrepe/photos"
    judge = groundnli.load_judge(
        preset=arguments.preset, whole=arguments.whole, trust=arguments.trust
    )
    captions = labelled(data / f"sugarcrepe/{arguments.split}.tsv", coco)
    snli = labelled(data / f"snli/{arguments.split}.tsv", data / "photos", SNLI_PAIRS)
    behaviour = labelled(Path(__file__).with_name("behaviour.tsv"), coco)
    figures = {
        "sugarcrepe": caption_figures(judge_all(judge, captions)),
        "wrong photo called entailment": {
            name: called_entailment(judge_all(judge, true_claims_on_wrong_photos(rows, 0)))
            for name, rows in {"sugarcrepe": captions, "snli": snli}.items()
        },
        "snli": snli_figures(judge, snli, read_captions(data / "snli/captions.tsv")),
        "behaviour": behaviour_figures(judge_all(judge, behaviour)),
    }
    for section, rows in figures.items():
        show(section, rows)


if __name__ == "__main__":
    main()
