"""The two logistic regressions of a calibration, each with an L2 penalty towards a prior."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, logsumexp, softmax

from groundnli.core.aggregate import ClaimModel, claim_inputs
from groundnli.core.labels import LABELS, Gold
from groundnli.judging.calibration.models import BIAS, FITTED_LABELS, FactModel
from groundnli.judging.features.records import EVIDENCE_AGAINST, EVIDENCE_FOR, Inputs

_DECIMALS = 4

Array = NDArray[Any]


class TrainingCase(NamedTuple):
    inputs: Inputs
    label: Gold
    weight: float = 1


def fit_fact_model(prior: FactModel, cases: Sequence[TrainingCase]) -> FactModel:
    """The label "false" stands for neutral or contradiction, and the prior decides which.

    scikit-learn has neither such partial labels nor a prior.
    """
    names = [*cases[0].inputs, BIAS]
    inputs = np.array([[*case.inputs.values(), 1] for case in cases])  # (cases, names)
    allowed = np.array([[_allows(case.label, label) for label in LABELS] for case in cases])
    mask, weights = np.where(allowed, 0, -np.inf), np.array([case.weight for case in cases])
    start = np.array([[prior.weights[x].get(n, 0) for n in names] for x in FITTED_LABELS])
    # A weight on an input that varies widely does more, so it costs more to move.
    penalty = inputs.var(axis=0).clip(min=1)

    def loss(flat: Array) -> tuple[float, Array]:
        moved = flat.reshape(start.shape) - start
        logs = log_softmax(np.insert(inputs @ (start + moved).T, 1, 0, axis=1), axis=1)
        errors = (np.exp(logs) - softmax(logs + mask, axis=1))[:, ::2]
        value = -weights @ logsumexp(logs + mask, axis=1) + (penalty * moved**2).sum() / 2
        return value, ((weights * errors.T) @ inputs + penalty * moved).ravel()

    signs = ((0, None), (None, 0))
    bounds = [own if name in EVIDENCE_FOR else (None, None) for own in signs for name in names]
    for place, name in enumerate(names):
        bounds[place] = (None, 0) if name in EVIDENCE_AGAINST else bounds[place]
    fitted = _minimum(loss, start.ravel(), bounds).reshape(start.shape).tolist()
    return FactModel(
        weights={
            label: {name: weight for name, weight in zip(names, row, strict=True) if weight}
            for label, row in zip(FITTED_LABELS, fitted, strict=True)
        },
        cases=len(cases),
    )


def fit_claim_model(
    prior: ClaimModel, supports: Sequence[Sequence[float]], is_true: Sequence[bool]
) -> ClaimModel:
    """`supports` has, for each claim, those of its facts."""
    inputs = np.array([[*claim_inputs(own), 1] for own in supports])
    signs, start = np.where(is_true, 1, -1), np.array(astuple(prior), float)

    def loss(weights: Array) -> tuple[float, Array]:
        margins, moved = signs * (inputs @ weights), weights - start
        value = -log_expit(margins).sum() + moved @ moved / 2
        return value, moved - (signs * expit(-margins)) @ inputs

    return ClaimModel(*_minimum(loss, start, [(0, None), (0, None), (None, None)]).tolist())


def _minimum(loss: Any, start: Array, bounds: Any) -> Array:
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-13)
    return np.asarray(found.x).round(_DECIMALS)


def _allows(gold: Gold, label: str) -> bool:
    return gold == (label == "entailment") if isinstance(gold, bool) else gold == label
