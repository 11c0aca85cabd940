"""Fit the coefficients that tell visible facts, unseeable facts and comments apart.

python benchmarks/fit_kinds.py DATA

DATA has snli/, sugarcrepe/, answers/, descriptions/ and documents/. No test file is read.
The statements of kinds.tsv are model-labelled.
"""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from claim_sets import described, json_lines, tsv_rows
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GroupKFold, cross_val_predict, cross_val_score

from groundnli.claims.lexicon import singularize
from groundnli.claims.splitting import split_claim
from groundnli.claims.tagging import noun_phrases, tagged, text_of
from groundnli.evaluation.spans import is_subjective
from groundnli.formats.examples import ExampleFile
from groundnli.judging.kinds import (
    BIAS,
    COEFFICIENTS,
    COEFFICIENTS_BY_WORDS,
    Kinds,
    features_of,
    terms_of,
)
from groundnli.judging.splitting import without_hedges
from groundnli.loading import JudgeSpec

KINDS = Kinds._fields[:3]
UNKNOWN_NOUN_LOGIT, ABSTRACT_NOUN_LOGIT = 0.2, -4
"""By its letters alone, a noun counts as concrete unless it is known to be abstract."""
BEYOND_SIGHT = re.compile(
    r"""\b(
      # who people are to each other
      mother|mom|father|dad|parents?|sons?|daughters?|sisters?|brothers?|siblings?|twins|cousins?
      |wife|husband|(?:girl|boy)friend|friends?|grand(?:ma|pa|mother|father|son|daughter|child\w*)
      |uncle|aunt|niece|nephew|married|related|neighbou?rs?|co-?workers?|colleagues?|boss|owners?
      |strangers?|named|famous|professional\w*|favou?rite|homeless|rich|poor|born|lives|owns
      # what goes on in their minds
      |wants?|wish\w*|hop(?:es?|ing)\b(?!\ over)|think\w*|believ\w+|knows?|likes
      |loves?|hates?|feel\w*
      |enjoy\w*|dream\w*|remember\w*|plan(?:s|ning)|decid\w+|trying|tries|hungry|thirsty|tired|bored
      |sad|nervous|worried|late|lost|learn\w*|practic\w+|wait\w*\ for|prepar\w+\ (?:to|for)
      # why, and what comes before or after
      |because|in\ order|so\ that|for\ (?:his|her|their|fun|money|charity)|about\ to|going\ to|will
      |on\ (?:his|her|their)\ way|after|before|just|first\ time|yesterday|tomorrow|today|tonight
      |ago|every|always|usually|often|(?:last|next)\ (?:week|month|year|night)|years?\ old
      |(?:mon|tues|wednes|thurs|fri|satur|sun)day|birthday|vacation|holiday|anniversary
      |bought|costs?|expensive|won|winning|championship|competition|contest
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
"""It picks the examples of unseeable facts from SNLI's neutral hypotheses."""
ABSTRACT = """accident activity addition advantage advice air amount appearance approach area
arrangement aspect atmosphere attention balance beauty benefit break care case challenge chance
change charm choice collision combination comfort component concern condition connection
contrast conversation culture damage danger day deal decoration delivery design desire
destination detail difference direction display effect effort element emotion end energy
environment event example experience expression fact factor feature feeling flavor focal focus
form front fun function glimpse good grace group habit health help hint history idea impression
interest issue journey joy kind lack level life light lighting location look lot manner matter
meaning measure memory method mind moment mood motion movement nature need number object
obstacle occasion offer one opportunity option order other pace part pattern personality
perspective piece place pleasure point position possibility preference presence problem process
purpose quality question range reason relationship rest result risk role romance routine safety
sale sense service setting shape side situation size skill sort source space speed spirit spot
start state step story style subject success support surrounding system task taste texture theme
thing time tone touch trip type use value variety viewer warmth way weather weight work
world""".split()
"""Model-labelled. Captions have many of them."""


def beyond_sight(text):
    return BEYOND_SIGHT.search(text) or text.rstrip().endswith("?")


class Row(NamedTuple):
    statement: str
    kind: str
    source: str
    group: str
    weight: float = 1


def sample(rows, count):
    return random.Random(0).sample(rows, min(count, len(rows)))


def written():
    rows = tsv_rows(Path(__file__).with_name("kinds.tsv"))
    return [Row(r["statement"], r["kind"], "kinds.tsv", r["statement"], 2) for r in rows]


def from_captions(data):
    """A caption says what can be seen, and so does each of its noun phrases, as a tag."""
    pairs = tsv_rows(data / "snli/train.tsv")
    captions = sample([r["premise"] for r in pairs], 500)
    captions += [r["claim"] for r in tsv_rows(data / "sugarcrepe/dev.tsv")][::2]
    plain = [r["hypothesis"] for r in pairs if r["label"] != "neutral"]
    tags = [text_of(p[p[0].tag == "DT" :]) for c in captions for p in noun_phrases(tagged(c))]
    texts = captions + sample([t for t in plain if not beyond_sight(t)], 700) + sample(tags, 300)
    guesses = [r["hypothesis"] for r in pairs if r["label"] == "neutral"]
    return [
        *(Row(split_claim(t)[0].statement, "visible", "captions", t) for t in texts),
        *(
            Row(split_claim(t)[0].statement, "unseeable", "SNLI's neutrals", t, 0.5)
            for t in sample(list(filter(beyond_sight, guesses)), 600)
        ),
    ]


def from_answers(data):
    for example in ExampleFile(data / "answers/dev.jsonl").read(labelled=True):
        for piece in split_claim(example.claim, example.question):
            kind = "comment" if is_subjective(example, (piece.start, piece.end)) else "visible"
            yield Row(without_hedges(piece.statement), kind, "answers", str(example.image))


def from_descriptions(data):
    """All that people wrote in them can be seen, though it often sounds like a comment."""
    return [
        Row(without_hedges(piece.statement), "visible", "descriptions", row["id"], 0.3)
        for row in described(data, "train")
        for piece in split_claim(row["description"])
    ]


def from_documents(data):
    """Summaries of news. The other answers there are mostly advice."""
    rows = [
        Row(piece.statement, "unseeable", "documents", example.premise, 0.5)
        for example in ExampleFile(data / "documents/dev.jsonl").read(labelled=True)
        for piece in split_claim(example.claim)
        if not example.question
    ]
    return sample(rows, 300)


def nouns_in(statements):
    phrases = (phrase for text in statements for phrase in noun_phrases(tagged(text)))
    return Counter(singularize(own[-1].word) for own in phrases if own[-1].text.islower())


def nouns(data, rows):
    """Each with whether it is concrete. Captions name things, and the nouns that only comments and
    news have are mostly abstract."""
    seen = nouns_in({row["premise"] for row in tsv_rows(data / "snli/train.tsv")})
    texts = {row["premise"] for row in json_lines(data / "documents/train.jsonl")}
    unseen = nouns_in([*texts, *(row.statement for row in rows if row.kind != "visible")])
    anywhere = seen + nouns_in(row.statement for row in rows if row.kind == "visible")
    concrete = dict.fromkeys((noun for noun in seen if seen[noun] >= 5), True)
    abstract = [noun for noun in sorted(unseen) if unseen[noun] > 1 and not anywhere[noun]]
    return concrete | dict.fromkeys([*abstract, *ABSTRACT], False)


def concreteness(model, features, is_concrete):
    print("concrete nouns, held out:", cross_val_score(model, features, is_concrete).mean())
    model.fit(features, is_concrete)
    return np.array([[*model.coef_[0], *model.intercept_]], float)


def fitted(model, features, rows):
    """Each kind's coefficients, with the bias last; and each row's logits while it is held out."""
    _, kinds, sources, groups, weights = map(np.array, zip(*rows, strict=True))
    folds = {"groups": groups, "cv": GroupKFold(5), "params": {"sample_weight": weights}}
    held_out = cross_val_predict(model, features, kinds, method="decision_function", **folds)
    model.fit(features, kinds, sample_weight=weights)
    order = [list(model.classes_).index(kind) for kind in KINDS]
    table = np.column_stack([model.coef_, model.intercept_])[order]
    for style in ("descriptions", "answers"):
        model.fit(features, sources == style, sample_weight=np.where(sources == style, 2, 1))
        table = np.vstack([table, [*model.coef_[0], *model.intercept_]])
    return table.astype(float), held_out[:, order]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    rows = [*written(), *from_captions(data), *from_answers(data), *from_documents(data)]
    rows += from_descriptions(data)
    statements = [row.statement for row in rows]

    encoder, labelled = JudgeSpec().config.backends.encoder, nouns(data, rows)
    model = LogisticRegression(C=0.1, max_iter=1000)
    table, by_vector = fitted(model, features_of(encoder, statements), rows)
    model.set_params(C=0.5, class_weight="balanced")
    vectors = features_of(encoder, list(labelled))
    table = np.vstack([table, concreteness(model, vectors, list(labelled.values()))])
    by_kind = zip(Kinds._fields, table.round(4).tolist(), strict=True)
    COEFFICIENTS.write_text(json.dumps(dict(by_kind)) + "\n")

    words = CountVectorizer(analyzer=terms_of, binary=True, min_df=2)
    table, by_words = fitted(
        LogisticRegression(max_iter=1000), words.fit_transform(statements), rows
    )
    terms = [*words.get_feature_names_out(), BIAS]
    by_word = {term: [*row, 0] for term, row in zip(terms, table.T.round(2).tolist(), strict=True)}
    by_word[BIAS][-1] = UNKNOWN_NOUN_LOGIT
    concrete = {noun[:6] for noun in labelled if labelled[noun]}
    for term in sorted({noun[:6] for noun in ABSTRACT} - concrete):
        by_word.setdefault(term, [0] * len(Kinds._fields))[-1] = ABSTRACT_NOUN_LOGIT
    COEFFICIENTS_BY_WORDS.write_text(json.dumps(by_word, separators=(",", ":")) + "\n")

    print(f"Held out. Rows are labels, and columns predictions: {KINDS}")
    labels = np.array([KINDS.index(row.kind) for row in rows])
    for name, logits in {"words": by_words, "both": by_words + by_vector}.items():
        for source in dict.fromkeys(row.source for row in rows):
            own = [row.source == source for row in rows]
            counts = confusion_matrix(labels[own], logits.argmax(1)[own], labels=range(3))
            print(name, source, counts.tolist())


if __name__ == "__main__":
    main()
