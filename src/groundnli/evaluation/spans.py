"""Scoring parts and sentences against the false and subjective spans that people marked."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score, roc_curve

from groundnli.claims.sentences import sentence_spans
from groundnli.core.aggregate import ClaimModel
from groundnli.core.examples import Example
from groundnli.core.parts import Part, Span
from groundnli.core.verdicts import Verdict
from groundnli.evaluation.statistics.bootstrap import clusters_of
from groundnli.evaluation.statistics.metrics import add_auroc

TRUE_FLAGGED = 0.25


class _Unit(NamedTuple):
    example: Example
    is_true: bool
    is_factual: bool
    support: float
    is_flagged: bool
    checked_words: int
    """Zero where it has no fact."""


def is_false(example: Example, span: Span) -> bool:
    return _covered(example, span, "false") > 0


def is_subjective(example: Example, span: Span) -> bool:
    return _covered(example, span, "subjective") > 0.5


def measure_spans(
    verdicts: Sequence[Verdict], claim_model: ClaimModel, seed: int = 0
) -> dict[str, Any]:
    """Empty unless rows have spans and their verdicts have parts and probabilities."""
    marked = [v for v in verdicts if v.example.spans is not None and v.parts and v.probabilities]
    sentences = [
        _unit(v, span, claim_model) for v in marked for span in sentence_spans(v.example.claim)
    ]
    levels = {
        "parts": [_unit(v, (p.start, p.end), claim_model) for v in marked for p in v.parts],
        "sentences": sentences,
        "factual_sentences": [unit for unit in sentences if unit.is_factual],
        "rows": [_row(verdict) for verdict in marked],
    }
    return {name: _figures(units, seed) for name, units in levels.items() if units}


def _covered(example: Example, span: Span, kind: str) -> float:
    start, end = span
    own = ((a, b) for a, b, marked in example.spans or () if marked == kind)
    return sum(max(0, min(b, end) - max(a, start)) for a, b in own) / max(1, end - start)


def _unit(verdict: Verdict, span: Span, claim_model: ClaimModel) -> _Unit:
    example, (start, end) = verdict.example, span
    parts = [part for part in verdict.parts if start <= part.start and part.end <= end]
    facts = [part.probabilities for part in parts if part.probabilities]
    return _Unit(
        example,
        not is_false(example, span),
        not is_subjective(example, span),
        claim_model.probabilities(facts)["entailment"],
        any(part.kind == "fact" and part.label != "entailment" for part in parts),
        _checked_words(example, parts),
    )


def _row(verdict: Verdict) -> _Unit:
    example, is_flagged = verdict.example, verdict.label != "entailment"
    is_true = not is_false(example, (0, len(example.claim)))
    words = _checked_words(example, verdict.parts)
    return _Unit(example, is_true, True, verdict.support, is_flagged, words)


def _checked_words(example: Example, parts: Sequence[Part]) -> int:
    return sum(len(example.claim[p.start : p.end].split()) for p in parts if p.probabilities)


def _figures(units: Sequence[_Unit], seed: int) -> dict[str, Any]:
    """A unit with no fact has no score to rank by. It is counted, and is never flagged."""
    examples, *columns = zip(*units, strict=True)
    true, _, support, flagged, words = map(np.array, columns)
    ranked = words > 0
    figures: dict[str, Any] = {
        "n": len(units),
        "false": int((~true).sum()),
        "no_fact": int((~ranked).sum()),
        "false_with_no_fact": int((~ranked & ~true).sum()),
        "intervals": {},
    }
    add_auroc(figures, true[ranked], support[ranked], clusters_of(examples)[ranked], seed)
    if "auroc" not in figures:
        return figures
    wrongly, rightly, _ = roc_curve(~true[ranked], -support[ranked], drop_intermediate=False)
    return figures | {
        "blind_auroc": float(roc_auc_score(true[ranked], -words[ranked])),
        "false_flagged": float(flagged[~true].mean()),
        "true_flagged": float(flagged[true].mean()),
        "false_flagged_at_quarter": float(rightly[wrongly <= TRUE_FLAGGED].max()),
    }
