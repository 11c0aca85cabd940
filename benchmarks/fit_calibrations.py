"""Fit the shipped calibrations to the table of the dev sets' features. It takes seconds.

python benchmarks/fit_calibrations.py
"""

from dataclasses import replace

from build_features import FEATURES, TABLE, config_of
from more_itertools import map_reduce
from pyarrow import parquet

from groundnli.backends.protocols import Identity
from groundnli.core.labels import parse_gold
from groundnli.judging.calibration.fitting import LabelledClaim, LabelledFact, fit
from groundnli.judging.calibration.models import UNFITTED, Calibration
from groundnli.judging.calibration.stored import SHIPPED, save_calibration
from groundnli.runtime.hub import PINNED

WEIGHTS = {
    "captions": 1,
    "wrong photos": 2,
    "answers": 2,
    "descriptions": 1,
    "description twins": 1.5,
    "objects": 0.5,
    "titles": 1,
    "wrong titles": 1,
    "snli photos": 0.5,
    "documents": 1,
    "training documents": 1,
    "records": 1,
    "copies": 1,
    "changed copies": 1,
    "wrong premises": 2,
    "snli premises": 1,
    "snli both": 0.1,
    "snli other captions": 0.1,
    "captions with a caption": 0.1,
}
"""What a fact of each set counts for."""
CUT_OFFS_BY = {"captions", "documents", "training documents", "captions with a caption"}
CLAIM_MODEL_BY = {"answers", "documents", "training documents", "records"}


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
        if name in CLAIM_MODEL_BY:
            sets.setdefault(f"{name}' sentences", []).extend(sentences_of(facts, sources))
    return sets


def sentences_of(rows, sources):
    """Each is a claim too, or the claim model would see hardly any of two or three facts."""
    for own in map_reduce(rows, lambda row: row["sentence"]).values():
        facts = [labelled_fact(row) for row in own if not row["is_comment"]]
        if labels := [fact.label for fact in facts if fact.label is not None]:
            yield LabelledClaim(facts, sources, all(labels), teaches=set(), sets_cut_offs=False)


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


def all_claims(reading):
    return as_contradictions(claim for claims in dev_claims(reading).values() for claim in claims)


def stored(calibration, uses, reading):
    config = config_of(reading)
    return Calibration(
        fitted_on=TABLE.name,
        preset=None if reading == "snli" else config.preset,
        adapter=config.adapter.digest if config.adapter and "image" in uses else None,
        trust=config.trust,
        models={s: Identity(n, PINNED[n]) for s, n in config.backends.names.items() if s in uses},
        facts={use: calibration.facts[use] for use in uses},
        claim=calibration.claim,
    )


def fit_all():
    balanced, uses = fit(UNFITTED, all_claims("balanced"))
    fitted = {"balanced": stored(balanced, uses, "balanced")}
    for reading, own in {
        "fast": ["image"],
        "accurate": ["image", "premise"],
        "untouched": ["image"],
    }.items():
        claims = [c for c in all_claims(reading) if len(c.sources) == 1]
        prior = UNFITTED.facts | {"premise": balanced.facts["premise"]}
        calibration, _ = fit(balanced.model_copy(update={"facts": prior}), claims)
        # These readings have too few documents for a claim model, or the premise's cut-offs.
        calibration.facts["premise"].cut_offs = balanced.facts["premise"].cut_offs
        facts = balanced.facts | {use: calibration.facts[use] for use in own}
        fitted[reading] = stored(balanced.model_copy(update={"facts": facts}), uses, reading)
    prior = balanced.model_copy(update={"trust": "premise"})
    prior.facts = UNFITTED.facts | {"image": balanced.facts["image"]}
    return fitted | {"snli": stored(*fit(prior, all_claims("snli")), "snli")}


if __name__ == "__main__":
    for name, calibration in fit_all().items():
        save_calibration(calibration, SHIPPED / f"{name}.json")
