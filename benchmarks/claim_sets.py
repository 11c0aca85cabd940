"""The labelled claims that the judge is fitted on (split "dev") and measured on ("test")."""

import csv
import json
import random
import re
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from more_itertools import map_reduce
from num2words import num2words

from groundnli import Example
from groundnli.claims.lexicon import pluralize
from groundnli.claims.negation import is_negated
from groundnli.claims.overlap import is_near_duplicate, stems_in, words_in
from groundnli.claims.sentences import sentence_spans
from groundnli.core.limits import MAX_PREMISE_CHARACTERS
from groundnli.core.validation import Requirements
from groundnli.evaluation.foils import true_claims_on_wrong_photos
from groundnli.formats.captions import read_captions, with_other_captions
from groundnli.formats.examples import ExampleFile
from groundnli.generation.lexicon import CONTRASTS
from groundnli.jobs.datasets import Dataset

SNLI_PAIRS = {"dev": 270, "test": 450}
DESCRIBED_PHOTOS = 25
QUOTED_PHOTOS = 25


def labelled(path, images=None, limit=None):
    data = Dataset(ExampleFile(path, images), require_image=images is not None, limit=limit)
    return data.usable(Requirements(longest_premise=MAX_PREMISE_CHARACTERS))[0]


def captions(data, split):
    return labelled(data / f"sugarcrepe/{split}.tsv", data / "sugarcrepe/photos")


def answers(data, split):
    return labelled(data / f"answers/{split}.jsonl", data / "answers/photos")


def documents(data, split):
    return labelled(data / f"documents/{split}.jsonl")


def records(data, split):
    return labelled(data / f"records/{split}.jsonl")


def snli(data, split):
    return labelled(data / f"snli/{split}.tsv", data / "photos", SNLI_PAIRS[split])


def tsv_rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def json_lines(path):
    return list(map(json.loads, path.read_bytes().splitlines()))


def described(data, split):
    """The first pictures of scenes and people. "train" is half of dev, with none of those."""
    rows = json_lines(data / f"descriptions/{'dev' if split == 'train' else split}.jsonl")
    rows.sort(key=lambda row: row["kind"] not in ("SO", "PA"))
    return (
        rows[DESCRIBED_PHOTOS:][: len(rows) // 2] if split == "train" else rows[:DESCRIBED_PHOTOS]
    )


def descriptions(data, split):
    """Five true sentences from each of people's long descriptions of scenes and of people."""
    return [
        Example(
            row["description"][start:end],
            image=data / "descriptions/photos" / row["image"],
            label=True,
            id=f"{row['id']}:{start}",
        )
        for row in described(data, split)
        for start, end in sentence_spans(row["description"])[:10:2]
    ]


def description_twins(data, split):
    """Those sentences that have a word of a list of contrasts, with it changed to one that the
    whole description lacks. Training's twins are made in another way."""
    texts = {row["id"]: set(words_in(row["description"])) for row in described(data, split)}
    contrasts = {word: group for group in CONTRASTS for word in group}
    choose, rows = random.Random(0).choice, []
    for true in descriptions(data, split):
        changes = [
            (found, new)
            for found in re.finditer(r"(?<![\w-])[a-z]+(?![\w-])", true.claim)
            for new in contrasts.get(found[0], ())
            if new not in texts[true.id.partition(":")[0]]
        ]
        if changes:
            found, new = choose(changes)
            claim = true.claim[: found.start()] + new + true.claim[found.end() :]
            spans = [(found.start(), found.start() + len(new), "false")]
            rows.append(replace(true, claim=claim, label=False, spans=spans))
    return rows


def quotations(data, split):
    """Print that people quoted in their descriptions, two from a picture. A twin has a digit
    changed or, with none, a word from another quotation."""
    draw, rows, claims = random.Random(0), json_lines(data / f"descriptions/{split}.jsonl"), []
    quoted = [
        re.findall(r'["\u201c](\w[ -!#-~]{2,40}?)[,.]?["\u201d]', row["description"])
        for row in rows
    ]
    words = sorted({word for own in quoted for word in " ".join(own).split() if word.isalpha()})
    for row, texts in [pair for pair in zip(rows, quoted, strict=True) if pair[1]][:QUOTED_PHOTOS]:
        for text in texts[:2]:
            twin = re.sub(r"\d", lambda digit: str((int(digit[0]) + 3) % 10), text, count=1)
            new = draw.choice([word for word in words if word not in row["description"]])
            twin = twin if twin != text else " ".join([*text.split()[:-1], new])
            image = data / "descriptions/photos" / row["image"]
            claims += [
                Example(f'The picture has the words "{own}".', image=image, label=own == text)
                for own in (text, twin)
            ]
    return claims


def objects(data, split):
    """Pairs of a true and a false claim from people's boxes, in wordings that training lacks."""
    draw, rows = random.Random(0), json_lines(data / f"objects/{split}.jsonl")
    seen = [box["name"] for row in rows for box in row["objects"] if box["name"] != "person"]
    claims = []
    for row in rows:
        boxes = map_reduce(row["objects"], lambda box: box["name"], lambda box: box["box"])
        areas = {name: [(c - a) * (d - b) for a, b, c, d in own] for name, own in boxes.items()}
        said = set(stems_in(" ".join(row["captions"])))
        absent = draw.choice([n for n in seen if n not in boxes and said.isdisjoint(stems_in(n))])
        pairs = {}
        if large := [name for name in boxes if name != "person" and max(areas[name]) > 0.02]:
            wording = draw.choice(["You can't see any {} here.", "The photo lacks any {}."])
            pairs["negation"] = wording, absent, draw.choice(large)
        if tiny := [name for name in boxes if max(areas[name]) < 0.003]:
            pairs["tiny things"] = "Somewhere there is a {}.", draw.choice(tiny), absent
        for name, own in sorted(areas.items(), key=lambda item: len(item[1])):
            count, wording = len(own), f"I count {{}} {pluralize(name)} in all."
            if 1 < count <= 5 and min(own) > 0.01:
                wrong = draw.choice([n for n in (count - 1, count + 1, count + 2) if n > 1])
                pairs["counts"] = wording, num2words(count), num2words(wrong)
            elif 5 < count < 13:
                wrong = draw.choice([n for n in (count - 3, count - 2, count + 2) if n > 5])
                pairs["large counts"] = wording, num2words(count), num2words(wrong)
            middle = sum(boxes[name][0][::2]) / 2
            if count == 1 and own[0] > 0.01 and abs(middle - 0.5) > 0.15:
                sides = ("left", "right") if middle < 0.5 else ("right", "left")
                pairs["left and right"] = f"The {name} is on the {{}} side.", *sides
        image = data / "objects/photos" / row["image"]
        claims += [
            Example(wording.format(word), image=image, label=label, extra={"kind": kind})
            for kind, (wording, *words) in pairs.items()
            for word, label in zip(words, (True, False), strict=True)
        ]
    return [replace(claim, id=str(number)) for number, claim in enumerate(claims)]


def titles(data, split):
    """Model-written titles, alt texts and tag lists that fit SugarCrepe's photos.

    In the dev ones, braces mark what no photo can show.
    """
    rows = tsv_rows(Path(__file__).with_name("titles.tsv"))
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


def wrong_premises(data, split):
    """True sentences, long and short, each with a long text about something else."""
    texts = list(dict.fromkeys(example.premise for example in documents(data, split)))
    others = [row["description"] for row in described(data, "train")]
    pairs = [
        *zip(descriptions(data, split), cycle(others), strict=False),
        *zip([e for e in snli(data, split) if e.label == "entailment"], cycle(texts), strict=False),
    ]
    return [
        Example(example.claim, premise=premise, label="neutral", id=str(number))
        for number, (example, premise) in enumerate(pairs)
    ]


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
