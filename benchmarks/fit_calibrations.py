"""Fit the shipped calibrations to the table of the dev sets' features. It takes seconds.

python benchmarks/fit_calibrations.py
"""

from dataclasses import replace
from pathlib import Path

from more_itertools import map_reduce
from pyarrow import parquet
from pydantic import TypeAdapter

from groundnli.backends.protocols import Identity
from groundnli.core.labels import parse_gold
from groundnli.judging.calibration.fitting import LabelledClaim, LabelledFact, fit
from groundnli.judging.calibration.models import UNFITTED, Calibration
from groundnli.judging.calibration.stored import SHIPPED, save_calibration
from groundnli.judging.features.records import Features
from groundnli.loading import JudgeSpec
from groundnli.runtime.hub import PINNED

TABLE = Path(__file__).with_name("dev_features.parquet")
FEATURES = TypeAdapter(Features)

WEIGHTS = {
    "captions": 1,
    "wrong photos": 1,
    "answers": 1,
    "descriptions": 0.2,
    "titles": 1,
    "wrong titles": 1,
    "snli photos": 0.5,
    "documents": 1,
    "copies": 1,
    "changed copies": 0.5,
    "snli premises": 1,
    "snli both": 0.1,
    "snli other captions": 0.1,
    "captions with a caption": 0.1,
}
"""What a fact of each set counts for."""
CUT_OFFS_BY = {"captions", "documents", "captions with a caption"}
CLAIM_MODEL_BY = {"answers", "documents"}


def dev_claims(reading):
    """Each set's claims, as that way of reading gave them."""
    rows = parquet.read_table(TABLE, filters=[("reading", "=", reading)]).to_pylist()
    sets = {}
    for (name, _), facts in map_reduce(rows, lambda row: (row["set"], row["id"])).items():
        sources = frozenset(facts[0]["sources"])
        claim = LabelledClaim(
            [labelled_fact(row) for row in facts if not row["is_comment"]],
            sources,
            parse_gold(facts[0]["claim_label"]),
            WEIGHTS[name],
            teaches=sources if len(sources) == 1 else {"both"},
            fits_claim_model=name in CLAIM_MODEL_BY,
            sets_cut_offs=name in CUT_OFFS_BY,
        )
        sets.setdefault(name, []).append(claim)
    return sets


def labelled_fact(row):
    """SNLI's conventions are not ours: a photo contradicts what is false of it, and a premise is
    silent about a subject that it does not mention."""
    features = FEATURES.validate_python(row["features"])
    label = parse_gold(row["label"] or "")
    claim_label = parse_gold(row["claim_label"])
    if claim_label == "contradiction" and row["sources"] == ["premise"]:
        label = "neutral" if features.premise and features.premise.new_subject else label
    return LabelledFact(features, label)


def as_contradictions(claims):
    """What is false of a photo is contradicted by it, where a false sentence about a text may
    merely lack support."""
    labels = {False: "contradiction"}
    return [
        replace(
            claim,
            label=labels.get(claim.label, claim.label),
            facts=[fact._replace(label=labels.get(fact.label, fact.label)) for fact in claim.facts],
        )
        if "image" in claim.sources
        else claim
        for claim in claims
    ]


def as_fast(claim):
    def alone(features):
        return replace(features, photo=tuple(own.margin_alone() for own in features.photo))

    return replace(claim, facts=[f._replace(features=alone(f.features)) for f in claim.facts])


def all_claims(reading):
    return as_contradictions(claim for claims in dev_claims(reading).values() for claim in claims)


def stored(calibration, uses, **settings):
    config = JudgeSpec(**settings).config
    return Calibration(
        fitted_on=TABLE.name,
        preset=settings.get("preset"),
        trust=config.trust,
        models={s: Identity(n, PINNED[n]) for s, n in config.backends.names.items() if s in uses},
        facts={use: calibration.facts[use] for use in uses},
        claim=calibration.claim,
    )


def fit_all():
    claims = all_claims("balanced")
    balanced, uses = fit(UNFITTED, claims)
    fast, _ = fit(UNFITTED, list(map(as_fast, claims)))
    # The large text model read too few documents for cut-offs or a claim model of its own.
    few = [replace(c, fits_claim_model=False, sets_cut_offs=False) for c in all_claims("accurate")]
    accurate, _ = fit(balanced, few)
    accurate.facts["premise"].cut_offs = balanced.facts["premise"].cut_offs
    prior = balanced.model_copy(update={"trust": "premise"})
    prior.facts = UNFITTED.facts | {"image": balanced.facts["image"]}
    snli, snli_uses = fit(prior, all_claims("snli"))
    return {
        "fast": stored(fast, uses, preset="fast"),
        "balanced": stored(balanced, uses, preset="balanced"),
        "accurate": stored(accurate, uses, preset="accurate"),
        "snli": stored(snli, snli_uses, trust="premise"),
    }


if __name__ == "__main__":
    for name, calibration in fit_all().items():
        save_calibration(calibration, SHIPPED / f"{name}.json")
