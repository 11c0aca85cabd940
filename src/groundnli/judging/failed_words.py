"""Pointing at the words of a fact that is not supported."""

from groundnli.claims.locating import lacking_spans, span_of
from groundnli.claims.negation import denial_in
from groundnli.core.parts import Span
from groundnli.judging.calibration.models import Calibration, ScoredFact
from groundnli.judging.splitting import Fact


def failed_spans(fact: Fact, scored: ScoredFact, calibration: Calibration) -> tuple[Span, ...]:
    """The source that is most against the fact names the words. If it cannot, all have failed."""
    claim, span, features = fact.example.claim, (fact.piece.start, fact.piece.end), scored.features
    unheld = [*(features.printed.unread if features.printed else ())]
    unheld += [value for text in features.texts for value in text.unheld]
    if spans := {found for value in unheld if (found := span_of(value, claim, span))}:
        return tuple(sorted(spans))
    against = {
        source: (own["contradiction"] - own["entailment"])
        for source, own in scored.evidence.items()
    }
    if features.photo and max(against, key=against.__getitem__) == "image":
        weakest = min(features.photo, key=lambda own: calibration.of_assertion(own)["entailment"])
        words = denial_in(fact.piece.words) if weakest.denied else weakest.weakest_words
        if words and not scored.is_silent("image"):
            return (span_of(words, claim, span) or span,)
    if not features.premise:
        return (span,)
    passages = features.premise.passages or [(0, None)]
    read = " ".join((fact.example.premise or "")[start:end] for start, end in passages)
    return tuple(lacking_spans(claim, span, read)) or (span,)
