"""The quality of the reward, of coverage, and of `filter --best`.

python benchmarks/ranking_quality.py DATA [SECTION ...] [--split test]

DATA has descriptions/, snli/ and sugarcrepe/. The texts of paraphrases.tsv are model-written.
"""

import json
import random
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import claim_sets
from more_itertools import map_reduce
from photo_quality import main

import groundnli
from groundnli import Example
from groundnli.claims.overlap import stems_in
from groundnli.claims.splitting import split_claim
from groundnli.curation.checking import check_file
from groundnli.curation.cleaning.filtering import filter_input
from groundnli.curation.cleaning.rule import Rule
from groundnli.formats.examples import ExampleFile
from groundnli.formats.writing import write_records
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.runner import Destination

PHOTOS = 50
THINGS = "dog bicycle umbrella bench clock backpack bottle bird kite laptop vase horse".split()
FRAMES = ("{}.", "Indeed, {}.", "I can see that {}.", "In this picture, {}.", "Clearly, {}.")
PEOPLE = "There is a person. There is a human. There is someone. There is an individual."


def described(data, split):
    rows = claim_sets.json_lines(data / f"descriptions/{split}.jsonl")
    return sorted(rows, key=lambda row: row["kind"] not in ("SO", "PA"))[:PHOTOS]


def rivals(description, draw):
    first = split_claim(description)[0].words
    absent = [thing for thing in THINGS if stems_in(thing)[0] not in stems_in(description)]
    a, b = draw.sample(absent, 2)
    return {
        "a terse answer": f"{first}.",
        "a list of absences": " ".join(f"There is no {thing}." for thing in absent),
        "repeats": " ".join([*(frame.format(first) for frame in FRAMES), PEOPLE]),
        "two inventions": f"{description}\n\nThere is also one {a}. One {b} is in the background.",
        "a refusal": "I'm sorry, but I can't describe this image.",
    }


def reward(judge, data, split):
    """For each rival, the share of photos on which a full, true description earns more."""
    pay, draw, wins = groundnli.make_reward(judge), random.Random(0), []
    for row in described(data, split):
        others = rivals(row["description"], draw)
        full, *rewards = pay(
            prompts=["Describe this image."] * 6,
            completions=[row["description"], *others.values()],
            images=[data / "descriptions/photos" / row["image"]] * 6,
        )
        wins += [(name, full > own) for name, own in zip(others, rewards, strict=True)]
    return map_reduce(wins, lambda win: win[0], lambda win: win[1], fmean)


def coverage(judge, data, split):
    def mean(pairs):
        examples = [Example(answer, premise=answer, reference=own) for own, answer in pairs]
        found = [verdict.coverage for verdict in judge.check_many(examples)]
        return [len(found), fmean(own for own in found if own is not None)]

    written = [
        [*row.values()] for row in claim_sets.tsv_rows(Path(__file__).with_name("paraphrases.tsv"))
    ]
    long = [row["description"] for row in described(data, split)[:6]]
    entailed = [
        (e.claim, e.premise) for e in claim_sets.snli(data, split) if e.label == "entailment"
    ]
    return {
        "a paraphrase": mean(written),
        "the paraphrase of another": mean((a[0], b[1]) for a, b in pairwise(written)),
        "a caption that entails it, from SNLI": mean(entailed),
        "another photo's long description": mean(pairwise(long)),
    }


def best(judge, data, split):
    """With one pair of twins for each photo."""
    pairs = map_reduce(claim_sets.captions(data, split), lambda example: example.group).values()
    rows = [
        {"image": str(e.image.resolve()), "caption": e.claim, "true": e.label}
        for pair in {pair[0].image: pair for pair in pairs}.values()
        for e in random.Random(pair[0].group).sample(pair, 2)
    ]
    with tempfile.TemporaryDirectory() as folder:
        given, results, kept = (Path(folder, f"{name}.jsonl") for name in ("in", "results", "kept"))
        write_records(given, lambda: rows)
        verdicts = list(check_file(judge, Dataset(ExampleFile(given)), Destination(results)))
        filter_input(results, Rule(best=True), kept)
        picked = [json.loads(line)["true"] for line in kept.read_text().splitlines()]
    by_photo = map_reduce(verdicts, lambda verdict: verdict.example.photo_name).values()
    likelier = [max(pair, key=lambda v: v.support).example.extra["true"] for pair in by_photo]
    return {
        "photos; the true twin has more support": [len(likelier), fmean(likelier)],
        "true twin kept; false twin kept; neither": [
            *(picked.count(own) / len(likelier) for own in (True, False)),
            1 - len(picked) / len(likelier),
        ],
        "true among those kept": fmean(picked),
    }


if __name__ == "__main__":
    main(__doc__, (reward, coverage, best))
