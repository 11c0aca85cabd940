"""The quality of verdicts on long answers, long premises, both sources, and odd forms of claim.

python benchmarks/text_quality.py DATA [SECTION ...] [--preset balanced] [--split test]

DATA has answers/, documents/, snli/, photos/ and sugarcrepe/. The claims of forms.jsonl are
model-labelled, and are about COCO photos of SugarCrepe's test set.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from more_itertools import map_reduce
from photo_quality import SNLI_PAIRS, called_entailment, labelled, show

import groundnli
from groundnli import Example
from groundnli.claims.overlap import is_near_duplicate, stems_in
from groundnli.claims.sentences import sentence_spans
from groundnli.core.labels import likeliest
from groundnli.evaluation.spans import measure_spans
from groundnli.evaluation.statistics.metrics import correctness, measure
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.jobs.judging import judge_all


def answers(judge, data, split):
    rows = labelled(data / f"answers/{split}.jsonl", data / "answers/photos")
    return measure_spans(judge_all(judge, rows))


def documents(judge, data, split):
    return measure_spans(judge_all(judge, labelled(data / f"documents/{split}.jsonl")))


def copies(judge, data, split):
    """Sentences of five words or more, as they stand and with one filler word put in front, which
    keeps the judge from finding them word for word."""
    premises = dict.fromkeys(e.premise for e in labelled(data / f"documents/{split}.jsonl"))
    rows = []
    for premise in premises:
        sentences = [premise[start:end] for start, end in sentence_spans(premise)]
        long = [s for s in sentences if len(s.split()) >= 5 and stems_in(s)]
        rows += [
            Example(s, premise=premise) for s in random.Random(0).sample(long, min(6, len(long)))
        ]
    changed = [replace(row, claim=f"Indeed, {row.claim}") for row in rows]
    return {
        "sentences": len(rows),
        "entailed": called_entailment(judge_all(judge, rows)),
        "entailed after a filler": called_entailment(judge_all(judge, changed)),
    }


def with_another_caption(rows):
    """Both twins get the same premise: a true caption of their photo that is neither's source."""
    true = map_reduce((e for e in rows if e.label), lambda e: e.image, lambda e: e.claim)
    choose = random.Random(0).choice
    for twins in map_reduce(rows, lambda e: e.group).values():
        others = [
            c for c in true[twins[0].image] if not any(is_near_duplicate(c, t.claim) for t in twins)
        ]
        if others:
            premise = choose(others)
            yield from (replace(twin, premise=premise) for twin in twins)


def both(judge, data, split):
    rows = labelled(data / f"sugarcrepe/{split}.tsv", data / "sugarcrepe/photos")
    rows = list(with_another_caption(rows))
    pairs = labelled(data / f"snli/{split}.tsv", data / "photos", SNLI_PAIRS)
    pairs = list(with_other_captions(pairs, read_captions(data / "snli/captions.tsv"), 0))
    figures = {}
    for name, own in {"sugarcrepe": rows, "snli": pairs}.items():
        by_photo = judge_all(judge, [replace(row, premise=None) for row in own])
        by_premise = judge_all(judge, [replace(row, image=None) for row in own])
        joined = judge_all(judge, own)
        figure = "auroc" if name == "sugarcrepe" else "accuracy"
        for sources, verdicts in {"photo": by_photo, "caption": by_premise, "both": joined}.items():
            measured = measure(verdicts)
            figures[f"{name}, {figure}, {sources}"] = [
                measured[figure],
                measured["intervals"][figure],
            ]
        stands = [
            photo.label == verdict.label
            for photo, verdict in zip(by_photo, joined, strict=True)
            if photo.label != "neutral" and likeliest(verdict.evidence["premise"]) == "neutral"
        ]
        figures[f"{name}, the photo's label stands"] = [fmean(stands), len(stands)]
        figures[f"{name}, conflicts"] = fmean(verdict.conflict for verdict in joined)
    return figures


def forms(judge, data, _):
    """For each kind: claims, right, right as to supported or not, and right by the commonest
    label, which is the most that one can get without looking."""
    rows = labelled(Path(__file__).with_name("forms.jsonl"), data / "sugarcrepe/photos")
    figures = {}
    for kind, own in map_reduce(judge_all(judge, rows), lambda v: v.example.extra["kind"]).items():
        gold = [verdict.example.label for verdict in own]
        figures[kind] = [
            len(own),
            correctness(own).mean(),
            fmean((v.label == "entailment") == (v.example.label == "entailment") for v in own),
            max(map(gold.count, gold)) / len(gold),
        ]
    return figures


def main():
    sections = {section.__name__: section for section in (answers, documents, copies, both, forms)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--preset", default="balanced")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    judge = groundnli.load_judge(preset=arguments.preset)
    for name in arguments.sections:
        show(name, sections[name](judge, arguments.data, arguments.split))


if __name__ == "__main__":
    main()
