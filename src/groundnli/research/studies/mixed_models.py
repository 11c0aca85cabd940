"""Logit mixed models of "totally" against the rest, with crossed random effects."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from more_itertools import map_reduce
from scipy import stats

from groundnli.core.errors import GroundnliError, needing_extra
from groundnli.research.studies.responses import SCALE, Response

FACTORS = ("participant", "item")

_MIN_LEVELS, _MIN_ANSWERS = 3, 10


class CannotFit(GroundnliError):
    """Its message explains why, for the report."""


def contrast(responses: Sequence[Response], a: str, b: str) -> dict[str, Any]:
    """The log-odds of `a` less those of `b`, from a fit on these two conditions."""
    chosen = [response for response in responses if response.condition in (a, b)]
    (fitted,), notes = _fit_with_fallback(chosen, [b, a], _with_slopes, ["condition"])
    estimate, z = float(fitted.beta[1]), float(fitted.beta[1] / fitted.se[1])
    return {"estimate": estimate, "z": z, "p": float(2 * stats.norm.sf(abs(z))), **notes}


def overall_effect(responses: Sequence[Response], conditions: Sequence[str]) -> dict[str, Any]:
    """A likelihood-ratio test of the model with condition against the same one without."""
    (full, null), notes = _fit_with_fallback(
        responses, conditions, _with_interactions, ["condition", "1"]
    )
    statistic, df = max(0.0, float(2 * (full.loglik - null.loglik))), len(conditions) - 1
    return {"chi_square": statistic, "df": df, "p": float(stats.chi2.sf(statistic, df)), **notes}


def fit(responses: Sequence[Response], conditions: Sequence[str], model: str) -> Any:
    """The first condition is the baseline. None if the fit fails."""
    with needing_extra("study", "a mixed model", CannotFit):
        import glmm
    columns: dict[str, list[Any]] = {
        "totally": [float(response.answer == SCALE[0]) for response in responses],
        "condition": [f"c{conditions.index(response.condition):04}" for response in responses],
        **{factor: [getattr(response, factor) for response in responses] for factor in FACTORS},
    }
    for factor in FACTORS:
        columns[f"{factor}_condition"] = [
            ascii((getattr(r, factor), r.condition)) for r in responses
        ]
    with warnings.catch_warnings(action="ignore", category=glmm.DiagnosticWarning):
        try:
            fitted = glmm.fit(columns, model, family="binomial")
            if fitted.singular:
                # On a boundary the Hessian misleads, and lme4 2 does without it too.
                fitted = glmm.fit(columns, model, family="binomial", wald_se="rx")
        except ValueError:
            return None
    return fitted if fitted.converged and all(map(math.isfinite, fitted.se)) else None


def _with_slopes(factor: str) -> str:
    return f"(1 + condition | {factor})"


def _with_interactions(factor: str) -> str:
    """Slopes of one variance. glmm takes no `1 + condition` where condition has no fixed effect."""
    return f"(1 | {factor}) + (1 | {factor}_condition)"


def _fit_with_fallback(
    responses: Sequence[Response],
    conditions: Sequence[str],
    sloped: Callable[[str], str],
    fixed_parts: Sequence[str],
) -> tuple[list[Any], dict[str, Any]]:
    for reason in _obstacles(responses, conditions):
        raise CannotFit(reason)
    slopes = [factor for factor in FACTORS if _varies_within(responses, factor)]
    dropped = [f"by-{f} slope (each {f} has one condition)" for f in FACTORS if f not in slopes]

    def formula(fixed: str) -> str:
        random = (sloped(factor) if factor in slopes else f"(1 | {factor})" for factor in FACTORS)
        return f"totally ~ {fixed} + {' + '.join(random)}"

    while None in (fits := [fit(responses, conditions, formula(x)) for x in fixed_parts]):
        if not slopes:
            raise CannotFit("no model converged, even with random intercepts alone")
        dropped.append(f"by-{slopes.pop()} slope (no convergence)")
    notes = {"formula": formula("condition"), "dropped": dropped}
    return fits, notes | {"singular": bool(fits[0].singular)}


def _obstacles(responses: Sequence[Response], conditions: Sequence[str]) -> Iterator[str]:
    if len(conditions) < 2:
        yield "it takes two conditions"
    for factor in FACTORS:
        if (levels := len({getattr(response, factor) for response in responses})) < _MIN_LEVELS:
            yield f"too few answers: it takes {_MIN_LEVELS} {factor}s, and there are {levels}"
    outcomes = map_reduce(responses, lambda r: r.condition, lambda r: r.answer == SCALE[0])
    for condition, own in outcomes.items():
        if len(own) < _MIN_ANSWERS:
            yield f"too few answers: {condition} has {len(own)}, and it takes {_MIN_ANSWERS}"
        if len(set(own)) == 1:
            alike = "every answer" if own[0] else "no answer"
            yield f'{alike} in {condition} is "totally", so its log-odds have no finite estimate'


def _varies_within(responses: Sequence[Response], factor: str) -> bool:
    seen = map_reduce(responses, lambda r: getattr(r, factor), lambda r: r.condition, set)
    return any(len(conditions) > 1 for conditions in seen.values())
