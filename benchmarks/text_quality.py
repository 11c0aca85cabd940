"""The quality of verdicts on long answers, long premises, both sources, and odd forms of claim.

python benchmarks/text_quality.py DATA [SECTION ...] [--preset balanced] [--split test]

DATA has answers/, documents/, records/ and sugarcrepe/. The claims of forms.jsonl are
model-labelled, and are about COCO photos of SugarCrepe's test set.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

import claim_sets
import numpy as np
from more_itertools import map_reduce
from photo_quality import calibration_error, labelled_as, main
from sklearn.metrics import roc_auc_score

from groundnli.claims.overlap import stems_in
from groundnli.claims.sentences import sentence_spans
from groundnli.evaluation.spans import is_false, is_subjective, measure_spans
from groundnli.evaluation.statistics.metrics import correctness, measure
from groundnli.jobs.judging import judge_all

LIKE_LENGTH = 1.5
"""Two answers are of like length if neither has more than this many times the other's words."""


def words(verdict):
    return len(verdict.example.claim.split())


def long_text_figures(judge, rows):
    verdicts = judge_all(judge, rows)
    facts = [
        (not is_false(v.example, (part.start, part.end)), part.probabilities["entailment"])
        for v in verdicts
        for part in v.facts
        if not is_subjective(v.example, (part.start, part.end))
    ]
    true, false = ([v for v in verdicts if v.example.label is own] for own in (True, False))
    alike = [
        (a.support > b.support) + (a.support == b.support) / 2
        for a, b in product(true, false)
        if 1 / LIKE_LENGTH <= words(a) / words(b) <= LIKE_LENGTH
    ]
    labels = [verdict.example.label for verdict in verdicts]
    return measure_spans(verdicts, judge.claim_model) | {
        "facts; their calibration error": [
            len(facts),
            calibration_error(*zip(*facts, strict=True)),
        ],
        "sentences: auroc of word overlap": overlap_auroc(rows),
        "false sentences flagged at 8% of true ones": flagged_at(verdicts, judge.claim_model, 0.08),
        "all rows: auroc": roc_auc_score(labels, [verdict.support for verdict in verdicts]),
        "all rows: auroc of length": roc_auc_score(labels, [-words(v) for v in verdicts]),
        "all rows: auroc at like length": fmean(alike),
    }


def answers(judge, data, split):
    return long_text_figures(judge, claim_sets.answers(data, split))


def documents(judge, data, split):
    return long_text_figures(judge, claim_sets.documents(data, split))


def records(judge, data, split):
    return long_text_figures(judge, claim_sets.records(data, split))


def overlap_auroc(rows):
    """Of sentences, by the share of their content words that the premise has."""
    scored = [
        (
            not is_false(row, span),
            fmean([s in known for s in stems_in(row.claim[slice(*span)])] or [1]),
        )
        for row in rows
        for known in [set(stems_in(row.premise or ""))]
        for span in sentence_spans(row.claim)
    ]
    return roc_auc_score(*zip(*scored, strict=True))


def flagged_at(verdicts, claim_model, share):
    """The false sentences that are under the support that only this share of true ones are."""
    supports = {True: [], False: []}
    for verdict in verdicts:
        for start, end in sentence_spans(verdict.example.claim):
            facts = [p.probabilities for p in verdict.facts if start <= p.start and p.end <= end]
            support = claim_model.probabilities(facts)["entailment"] if facts else 1
            supports[is_false(verdict.example, (start, end))].append(support)
    return float((np.array(supports[True]) < np.quantile(supports[False], share)).mean())


def copies(judge, data, split):
    """Sentences as they stand; with a filler word put in front, which keeps the judge from finding
    them word for word; and with a number changed or a "not" put in."""
    rows = claim_sets.copied_sentences(claim_sets.documents(data, split))
    filled = [replace(row, claim=f"Indeed, {row.claim}") for row in rows]
    changed = judge_all(judge, claim_sets.changed_sentences(rows))
    return {
        "sentences, changed ones": [len(rows), len(changed)],
        "supported": labelled_as("entailment", judge_all(judge, rows)),
        "supported after a filler": labelled_as("entailment", judge_all(judge, filled)),
        "supported by a text about something else": labelled_as(
            "entailment", judge_all(judge, claim_sets.wrong_premises(data, split))
        ),
        "changed: supported": labelled_as("entailment", changed),
        "changed: contradicted": labelled_as("contradiction", changed),
    }


def both(judge, data, split):
    """SugarCrepe's AUROC, with another true caption of the photo as the premise."""
    rows = claim_sets.with_another_caption(claim_sets.captions(data, split))
    shown = {
        "photo": claim_sets.without("premise", rows),
        "caption": claim_sets.without("image", rows),
        "both": rows,
    }
    measured = {name: measure(judge_all(judge, own)) for name, own in shown.items()}
    return {name: [of["auroc"], of["intervals"]["auroc"]] for name, of in measured.items()}


def forms(judge, data, _):
    """For each kind: claims, right, right as to supported or not, and right by the commonest
    label, which is the most that one can get without looking."""
    rows = claim_sets.labelled(Path(__file__).with_name("forms.jsonl"), data / "sugarcrepe/photos")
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


if __name__ == "__main__":
    main(__doc__, (answers, documents, records, copies, both, forms))
