"""All the claims that a photo is trained on, and a check that their wording gives nothing away."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from more_itertools import map_reduce

from groundnli.judging.backends import Backends
from groundnli.tuning.photos import Claim, TrainingPhoto
from groundnli.tuning.rewording import with_lead_in, with_negation
from groundnli.tuning.templates import Templates
from groundnli.tuning.twins import false_twins


def claims_of(photos: Sequence[TrainingPhoto], backends: Backends, seed: int) -> list[list[Claim]]:
    """A caption counts as much as all of its twins, so that its wording is as true as false."""
    draw = Random(seed)
    twins, templates = false_twins(photos, backends, draw), Templates(photos, draw)
    copies = Counter(twin.source for twin in twins)
    against = map_reduce(twins, lambda twin: (twin.photo, twin.premise), lambda twin: twin.claim)
    claims = []
    for n, photo in enumerate(photos):
        own = [Claim(words, False, "labelled") for words in photo.false]
        absent = templates.likely_but_absent(photo)
        for words in photo.captions:
            own.append(Claim(words, True, "caption", weight=max(1, copies[n, words])))
            for twin in against.get((n, words), ()):
                own.append(twin)
                if twin.kind == "replaced":
                    own += with_negation(Claim(words, True, "caption"), twin, sorted(absent), draw)
        claims.append([with_lead_in(claim, draw) for claim in own] + templates.claims_about(photo))
    return claims


def blind_auroc(train: Sequence[Claim], test: Sequence[Claim]) -> float:
    """How well a regression on words and pairs of words tells true from false. Ideally 0.5."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    counter = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+")
    model = LogisticRegression(solver="liblinear").fit(
        counter.fit_transform(" ".join(claim.words) for claim in train),
        [claim.is_true for claim in train],
        sample_weight=[claim.weight for claim in train],
    )
    scores = model.decision_function(counter.transform(" ".join(claim.words) for claim in test))
    return float(roc_auc_score([claim.is_true for claim in test], scores))
