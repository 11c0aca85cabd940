"""The quality of a preset's verdicts on photos alone.

python benchmarks/photo_quality.py DATA [SECTION ...] [--preset balanced] [--split test]
    [--whole] [--trust premise] [--calibration FOLDER]

DATA has descriptions/, objects/, snli/, photos/ and sugarcrepe/. The claims of behaviour.tsv and
titles.tsv are model-labelled, and are about SugarCrepe's photos.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import claim_sets
import numpy as np
from drawn_print import drawn_claims
from more_itertools import map_reduce

import groundnli
from groundnli.claims.overlap import words_in
from groundnli.curation.cleaning.rule import DROPPED, Rule
from groundnli.evaluation.spans import is_false
from groundnli.evaluation.statistics.metrics import measure, reliability
from groundnli.jobs.judging import judge_all

WRONG_SHARE = 0.05


def show(section, figures):
    print(section)
    for name, value in figures.items():
        rounded = json.loads(json.dumps(value), parse_float=lambda x: round(float(x), 3))
        print(f"  {name}:", rounded, flush=True)


def labelled_as(label, verdicts):
    return fmean(verdict.label == label for verdict in verdicts)


def dropped(verdicts):
    """By `filter` with no option."""
    return fmean(Rule().reason(verdict) in DROPPED for verdict in verdicts)


def calibration_error(is_true, supports):
    """The expected calibration error of support, in ten bins."""
    bins = reliability(np.array(supports), np.array(is_true, float))
    return sum(own["n"] * abs(own["accuracy"] - own["confidence"]) for own in bins) / len(supports)


def marks_the_change(false, true):
    """Whether the first marked word of a twin is one that differs from its true caption's."""
    ours, theirs = (words_in(verdict.example.claim) for verdict in (false, true))
    changed = set(ours) - set(theirs) or {a for a, b in zip(ours, theirs, strict=False) if a != b}
    return not changed.isdisjoint(words_in(false.failed_words[0])[:1])


def captions(judge, data, split):
    rows = claim_sets.captions(data, split)
    verdicts = judge_all(judge, rows + claim_sets.wrong_photos(rows))
    verdicts, on_wrong_photos = verdicts[: len(rows)], verdicts[len(rows) :]
    figures, by_truth = measure(verdicts), map_reduce(verdicts, lambda v: v.example.label)
    true, false = (np.array([v.support for v in by_truth[own]]) for own in (True, False))
    sources = {verdict.example.group: verdict for verdict in by_truth[True]}
    marked = [
        marks_the_change(v, sources[v.example.group]) for v in by_truth[False] if v.failed_words
    ]
    # Weighted as a set in which one caption in twenty is wrong.
    below = [
        (1 - WRONG_SHARE) * (true < s).mean() + WRONG_SHARE * (false < s).mean() for s in false
    ]
    groups = (by_truth[True], by_truth[False], on_wrong_photos)
    return {
        **{name: figures[name] for name in ("auroc", "pairwise", "intervals")},
        "calibration error": calibration_error(
            [e.label for e in rows], [v.support for v in verdicts]
        ),
        "supported: true, false, on a wrong photo": [labelled_as("entailment", g) for g in groups],
        "dropped: true, false, on a wrong photo": list(map(dropped, groups)),
        "false that pass where 75% of true do": float((false >= np.quantile(true, 0.25)).mean()),
        "marked twins; the first word is the changed one": [len(marked), fmean(marked)],
        "wrong in the lowest 5%, 10%, 25%": [
            fmean(b < c for b in below) for c in (0.05, 0.1, 0.25)
        ],
    }


def titles(judge, data, split):
    verdicts = judge_all(judge, claim_sets.titles(data, split))
    return {"titles": len(verdicts), "dropped": dropped(verdicts)}


def descriptions(judge, data, split):
    rows = claim_sets.descriptions(data, split)
    verdicts = judge_all(judge, rows + claim_sets.description_twins(data, split))
    true, twins = verdicts[: len(rows)], verdicts[len(rows) :]
    facts = [part for verdict in true for part in verdict.facts]
    changed = [p for v in twins for p in v.parts if is_false(v.example, (p.start, p.end))]
    return {
        "sentences, facts, twins": [len(true), len(facts), len(twins)],
        "true facts supported": labelled_as("entailment", facts),
        "true facts contradicted": labelled_as("contradiction", facts),
        "true sentences dropped": dropped(true),
        "changed facts supported": labelled_as("entailment", changed),
        "twins supported": labelled_as("entailment", twins),
        "auroc": measure(verdicts)["auroc"],
    }


def objects(judge, data, split):
    """For each kind: claims, AUROC, and the shares of true and of false ones that are supported."""
    verdicts = judge_all(judge, claim_sets.objects(data, split))
    return {
        kind: [
            len(own),
            measure(own)["auroc"],
            *(labelled_as("entailment", own[first::2]) for first in (0, 1)),
        ]
        for kind, own in map_reduce(verdicts, lambda v: v.example.extra["kind"]).items()
    }


def drawn_print(judge, _, split):
    """For each wording, and for all: the shares of true and of false claims that are supported."""
    verdicts = judge_all(judge, drawn_claims(split))
    groups = {**map_reduce(verdicts, lambda v: v.example.group), f"all {len(verdicts)}": verdicts}
    return {
        name: [labelled_as("entailment", own[first::2]) for first in (0, 1)]
        for name, own in groups.items()
    }


def quoted_print(judge, data, split):
    verdicts = judge_all(judge, claim_sets.quotations(data, split))
    return {
        "quotations": len(verdicts) // 2,
        "supported: true, false": [labelled_as("entailment", verdicts[n::2]) for n in (0, 1)],
        "true ones contradicted": labelled_as("contradiction", verdicts[::2]),
    }


def snli(judge, data, split):
    pairs = claim_sets.snli(data, split)
    others = claim_sets.with_another_snli_caption(data, pairs)
    shown = {
        "photo": [replace(example, premise=None) for example in pairs],
        "premise": [replace(example, image=None) for example in pairs],
        "both": pairs,
        "other caption": [replace(example, image=None) for example in others],
        "other caption and photo": others,
    }
    verdicts = iter(judge_all(judge, [row for rows in shown.values() for row in rows]))
    measured = {name: measure([next(verdicts) for _ in rows]) for name, rows in shown.items()}
    return {name: [of["accuracy"], of["intervals"]["accuracy"]] for name, of in measured.items()}


def behaviour(judge, data, _):
    """For each kind: claims, right among all three labels, and right as to supported or not."""
    rows = claim_sets.labelled(
        Path(__file__).with_name("behaviour.tsv"), data / "sugarcrepe/photos"
    )
    by_kind = map_reduce(judge_all(judge, rows), lambda verdict: verdict.example.extra["kind"])
    return {
        kind: [
            len(own),
            fmean(v.label == v.example.label for v in own),
            fmean((v.label == "entailment") == (v.example.label == "entailment") for v in own),
        ]
        for kind, own in by_kind.items()
    }


SECTIONS = (captions, titles, descriptions, objects, drawn_print, quoted_print, snli, behaviour)


def main(description=__doc__, sections=SECTIONS):
    named = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", default=list(named))
    parser.add_argument("--split", default="test")
    parser.add_argument("--whole", action="store_true")
    for setting in ("--preset", "--trust", "--calibration"):
        parser.add_argument(setting)
    settings = vars(parser.parse_args())
    data, chosen, split = (settings.pop(name) for name in ("data", "sections", "split"))
    judge = groundnli.load_judge(**settings)
    for name in chosen:
        show(name, named[name](judge, data, split))


if __name__ == "__main__":
    main()
