"""The figures of each kind of study."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from statistics import fmean
from typing import Any

from more_itertools import map_reduce

from groundnli.core.labels import LABELS
from groundnli.core.messages import counted
from groundnli.research.studies.agreement import Tags, agreement
from groundnli.research.studies.answers import NO_TAG
from groundnli.research.studies.design import PHOTO, TEXT, Kind
from groundnli.research.studies.mixed_models import CannotFit, contrast, overall_effect
from groundnli.research.studies.responses import SCALE, Response


def analyze(
    kind: Kind, responses: Sequence[Response], choices: Sequence[str] | None = None
) -> dict[str, Any]:
    """Under whatever name, the first of `choices` is "totally" or "yes"."""
    people, items = ({getattr(r, name) for r in responses} for name in ("participant", "item"))
    counts = {"answers": len(responses), "participants": len(people), "items": len(items)}
    summary = (
        f"{counted(len(responses), 'answer')} by {counted(len(people), 'person', 'people')} "
        f"on {counted(len(items), 'item')}."
    )
    if kind == "rating":
        figures = _rating(_renamed(responses, SCALE, choices or SCALE), choices or SCALE)
    elif kind == "mismatch":
        figures = _mismatch(_renamed(responses, choices or (), ("yes", "no")))
    else:
        figures = _tagging(responses)
    return {"kind": kind, "summary": summary, **counts, **figures}


def _renamed(
    responses: Sequence[Response], old: Sequence[str], new: Sequence[str]
) -> list[Response]:
    """Choice by choice, where there are as many."""
    names = dict(zip(old, new, strict=True)) if len(old) == len(new) else {}
    return [
        r if r.answer in new else r._replace(answer=names.get(r.answer, r.answer))
        for r in responses
    ]


def _rating(given: Sequence[Response], choices: Sequence[str]) -> dict[str, Any]:
    answers = map_reduce(given, lambda r: r.condition, lambda r: r.answer, Counter)
    scale = list(dict.fromkeys([*choices, *(response.answer for response in given)]))
    responses = [r._replace(answer=SCALE[0 if r.answer == scale[0] else -1]) for r in given]
    conditions, notes = sorted(answers), []

    def attempt(name: str, test: Callable[[], dict[str, Any]]) -> dict[str, Any] | None:
        try:
            result = test()
        except CannotFit as reason:
            notes.append(f"{name} is not tested: {reason}.")
            return None
        if result["dropped"]:
            notes.append(
                f"{name}: dropped the {' and the '.join(result['dropped'])}. Where such a slope "
                "is real, leaving it out makes p too small."
            )
        if result["singular"]:
            notes.append(
                f"{name}: the fit is singular (a variance is 0 or a correlation 1), and is kept."
            )
        return result

    overall = attempt("The overall effect", partial(overall_effect, responses, conditions))
    contrasts = [
        {"a": a, "b": b, **result}
        for a, b in combinations(conditions, 2)
        if (result := attempt(f"{a} against {b}", partial(contrast, responses, a, b)))
    ]
    return {
        "conditions": {
            name: {answer: answers[name][answer] for answer in scale} for name in conditions
        },
        "overall": overall,
        "contrasts": contrasts,
        "notes": notes,
    }


def _tagging(responses: Sequence[Response]) -> dict[str, Any]:
    def tags_of(response: Response) -> Tags:
        return frozenset(filter(None, map(str.strip, re.split("[;,|]", response.answer))))

    by_item = map_reduce(sorted(responses, key=_by_number), lambda response: response.item, tags_of)
    shared = {item: own for item, own in by_item.items() if len(own) > 1}
    figures, notes = agreement(shared), []
    if len(shared) < len(by_item):
        notes.append(
            f"Left out, with only one answer: {counted(len(by_item) - len(shared), 'item')}."
        )
    if figures["scott_pi"] is None:
        reason = "every answer is the same" if shared else "no item has two answers"
        notes.append(f"Agreement cannot be measured: {reason}.")
    majority = {
        item: sorted(
            tag
            for tag in frozenset().union(*own) - {NO_TAG}
            if fmean(tag in tags for tags in own) > 0.5
        )
        for item, own in sorted(shared.items())
    }
    chosen = Counter(tag for own in by_item.values() for tags in own for tag in tags)
    return {
        "agreement": figures,
        "chosen": dict(chosen.most_common()),
        "tags": majority,
        "notes": notes,
    }


def _by_number(response: Response) -> list[str]:
    """So that p2 comes before p10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), response.participant), *response[:4]]


def _mismatch(responses: Sequence[Response]) -> dict[str, Any]:
    def share(own: Sequence[Response], condition: str, answer: str) -> float | None:
        said = [response.answer == answer for response in own if response.condition == condition]
        return fmean(said) if said else None

    def figures(own: Sequence[Response]) -> dict[str, Any]:
        questions = map_reduce(own, lambda r: (r.item, r.condition), lambda r: r.answer)
        agreed = [a == b for answers in questions.values() for a, b in combinations(answers, 2)]
        return {
            "items": len({response.item for response in own}),
            "photo_changed": share(own, PHOTO, "yes"),
            "mislabelled": share(own, TEXT, "no"),
            "raw_agreement": fmean(agreed) if agreed else None,
        }

    by_label = map_reduce(responses, lambda response: (response.label or "").lower())
    overall = figures(responses)
    unmeasured = "Agreement cannot be measured: no item has two answers."
    return {
        "per_class": {label: figures(by_label[label]) for label in LABELS if label in by_label},
        "overall": overall,
        "notes": [unmeasured] if overall["raw_agreement"] is None else [],
    }
