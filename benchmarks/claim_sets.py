"""The labelled claims that the judge is fitted on (split "dev") and measured on ("test")."""

import csv
import json
import random
import re
from dataclasses import replace
from pathlib import Path

from more_itertools import map_reduce

from groundnli import Example
from groundnli.claims.assertions import is_negated
from groundnli.claims.overlap import is_near_duplicate, stems_in
from groundnli.claims.sentences import sentence_spans
from groundnli.core.limits import MAX_PREMISE_CHARACTERS
from groundnli.core.validation import Requirements
from groundnli.evaluation.foils import true_claims_on_wrong_photos
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset

SNLI_PAIRS = {"dev": 270, "test": 450}
DESCRIBED_PHOTOS = 25


def labelled(path, images=None, limit=None):
    data = Dataset(ExampleFile(path, images), require_image=images is not None, limit=limit)
    return data.usable(Requirements(longest_premise=MAX_PREMISE_CHARACTERS))[0]


def captions(data, split):
    return labelled(data / f"sugarcrepe/{split}.tsv", data / "sugarcrepe/photos")


def answers(data, split):
    return labelled(data / f"answers/{split}.jsonl", data / "answers/photos")


def documents(data, split):
    return labelled(data / f"documents/{split}.jsonl")


def snli(data, split):
    return labelled(data / f"snli/{split}.tsv", data / "photos", SNLI_PAIRS[split])


def descriptions(data, split):
    """Five true sentences from each of people's long descriptions of scenes and of people."""
    rows = map(json.loads, (data / f"descriptions/{split}.jsonl").read_bytes().splitlines())
    return [
        Example(
            row["description"][start:end],
            image=data / "descriptions/photos" / row["image"],
            label=True,
            id=f"{row['id']}:{start}",
        )
        for row in [row for row in rows if row["kind"] in ("SO", "PA")][:DESCRIBED_PHOTOS]
        for start, end in sentence_spans(row["description"])[:10:2]
    ]


def titles(data, split):
    """Model-written titles, alt texts and tag lists that fit SugarCrepe's photos.

    In the dev ones, braces mark what no photo can show.
    """
    with Path(__file__).with_name("titles.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        Example(
            re.sub("[{}]", "", row["claim"]),
            image=data / "sugarcrepe/photos" / row["image"],
            label=True,
            id=str(number),
            spans=[
                (found.start() - 2 * n, found.end() - 2 * n - 2, "unseeable")
                for n, found in enumerate(re.finditer("{.*?}", row["claim"]))
            ],
        )
        for number, row in enumerate(rows, 1)
        if row["split"] == split
    ]


def wrong_photos(examples):
    return true_claims_on_wrong_photos(examples, 0)


def without(source, examples):
    return [replace(example, **{source: None}) for example in examples]


def copied_sentences(examples):
    """Sentences of five words or more, each with the document that it is copied from."""
    rows = []
    for premise, (example, *_) in map_reduce(examples, lambda e: e.premise).items():
        sentences = [premise[start:end] for start, end in sentence_spans(premise)]
        long = [s for s in sentences if len(s.split()) >= 5 and stems_in(s)]
        for n, sentence in enumerate(random.Random(0).sample(long, min(6, len(long)))):
            rows.append(Example(sentence, premise=premise, label=True, id=f"{example.id}:{n}"))
    return rows


def changed_sentences(copies):
    """The copied sentences that have a number or an "is", with that changed or denied."""
    rows = []
    for copy in copies:
        claim = re.sub(r"\b\d+\b", lambda number: str(int(number[0]) + 3), copy.claim, count=1)
        if claim == copy.claim and not is_negated(claim):
            claim = re.sub(r"\b(is|are|was|were|will|can) ", r"\1 not ", claim, count=1)
        rows += [replace(copy, claim=claim, label="contradiction")] * (claim != copy.claim)
    return rows


def with_another_snli_caption(data, pairs):
    return list(with_other_captions(pairs, read_captions(data / "snli/captions.tsv"), 0))


def with_another_caption(examples):
    """Both twins get the same premise: a true caption of their photo that is neither's source."""
    true = map_reduce((e for e in examples if e.label), lambda e: e.image, lambda e: e.claim)
    choose, rows = random.Random(0).choice, []
    for twins in map_reduce(examples, lambda e: e.group).values():
        others = [
            c for c in true[twins[0].image] if not any(is_near_duplicate(c, t.claim) for t in twins)
        ]
        if others:
            premise = choose(others)
            rows += [replace(twin, premise=premise) for twin in twins]
    return rows
