"""The published classification tables, with our figures beside theirs."""

import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example
from groundnli.core.labels import LABELS
from groundnli.core.validation import Requirements
from groundnli.evaluation.auditing import Audit
from groundnli.evaluation.reports.comparison import t_test_sentence
from groundnli.evaluation.statistics.bootstrap import clusters_of, interval_over_seeds
from groundnli.evaluation.statistics.comparison import Runs, compare_runs
from groundnli.evaluation.statistics.metrics import correctness
from groundnli.evaluation.statistics.significance import cross_validated_t
from groundnli.evaluation.tags import AUTOMATIC, tagged_places
from groundnli.jobs.judging import judge_all
from groundnli.reports.tables import Table, p_value, percent, points, points_interval
from groundnli.research.published.crossval import cross_validate
from groundnli.research.published.lab import Lab
from groundnli.research.published.reproducing_generation import generation_table

PUBLISHED: dict[str, Any] = tomllib.loads(Path(__file__).with_name("published.toml").read_text())

_TITLES = {
    "fusion": "Merging the photo with the sentences",
    "activation": "Activations",
    "injection": "Injecting the photo into the BiLSTM",
    "pairwise": "BiMPM and multimodal BiMPM",
}


def reproduce(name: str, lab: Lab, tags: Sequence[str] = ()) -> Table:
    makers: dict[str, Callable[[], Table]] = {
        "hard": lambda: _hard(lab),
        "foil": lambda: _foil(lab),
        "tags": lambda: _tags(lab, tags or [AUTOMATIC]),
        "significance": lambda: _significance(lab),
    }
    if name == "generation":
        table, pairs = generation_table(lab, PUBLISHED[name])
        departures = lab.departures(pairs, PUBLISHED["train_entailments"])
    else:
        table = makers[name]() if name in makers else _accuracies(lab, name)
        departures = lab.departures(len(lab.examples("train")), PUBLISHED["train_pairs"])
    note = f"Departures from the published set-up: {'; '.join(departures)}."
    return replace(table, notes=[*table.notes, note])


def _accuracies(lab: Lab, name: str) -> Table:
    seen = {example.photo_key for example in lab.examples("train")}
    controls = {recipe: _control_of(recipe, name) for recipe in PUBLISHED[name]}
    controls |= {"init-product": "bilstm"} if name == "injection" else {}
    recipes = list(dict.fromkeys([*controls, *filter(None, controls.values())]))
    runs = dict(zip(recipes, lab.test_verdicts_of(recipes), strict=True))
    right = {recipe: np.stack(list(map(correctness, runs[recipe]))) for recipe in recipes}
    test = [verdict.example for verdict in runs[recipes[0]][0]]
    interval = partial(interval_over_seeds, clusters=clusters_of(test), seed=lab.training.seed)

    def row(recipe: str) -> list[str]:
        bounds, control = interval(right[recipe]), controls.get(recipe)
        gains = right[recipe] - right[control or recipe]
        return [
            *(recipe, f"{len(lab.examples('train')):,}", percent(right[recipe].mean(), 2)),
            _accuracy(runs[recipe], lambda example: example.photo_key not in seen),
            PUBLISHED[name].get(recipe, ""),
            " to ".join(map(percent, bounds or ())),
            *(
                [control, points(gains.mean()), points_interval(interval(gains))]
                if control
                else [""] * 3
            ),
        ]

    note = (
        f"Tested on {len(test):,} pairs. Of those, {sum(e.photo_key not in seen for e in test):,} "
        f"have a photo that training did not see."
    ) + (f" Each figure is the mean of {len(lab.seeds)} seeds." if len(lab.seeds) > 1 else "")
    header = ["recipe", "training pairs", "ours", "ours, unseen photos", "published"]
    header += ["95% interval", "control", "gain", "its interval"]
    return Table(f"{_TITLES[name]}: test accuracy, %", header, list(map(row, recipes)), [note])


def _control_of(recipe: str, table: str) -> str | None:
    """The recipe that differs from it only in the photo, or in the activation."""
    if table == "activation":
        return recipe.partition(".")[0] if "." in recipe else None
    if recipe in ("mbimpm", "mbimpm-all"):
        return "bimpm"
    if recipe.startswith("merge"):
        return "control-max"
    return "control-last" if recipe.startswith(("init", "par", "attend")) else None


def _hard(lab: Lab) -> Table:
    hard = _hard_examples(lab)
    rows = [
        [recipe, *_by_class(lab, lab.test_verdicts(recipe), published)]
        for recipe, published in PUBLISHED["hard"].items()
    ]
    title = "The hard set: accuracy, %, ours (published)"
    return Table(title, ["recipe", *LABELS, "overall"], rows, [f"Tested on {len(hard):,} pairs."])


def _foil(lab: Lab) -> Table:
    hard = _hard_examples(lab)
    backbone = lab.recipe("mbimpm").settings.model_dump()["backbone"]
    audit = Audit(lab.dataset("test"), backbone=backbone, device=lab.training.device)
    trials, _ = audit.trials(Requirements(BOTH, BOTH))
    if "least_similar" not in trials:
        raise GroundnliError("The test set has only one photo, so there is no foil.")
    foiled = [example for example in trials["least_similar"] if example.id in lab.hard_ids]
    rows = []
    for recipe, published in PUBLISHED["foil"].items():
        judges = lab.judges(recipe)
        shown = {"own": (hard, PUBLISHED["hard"][recipe]), "foil": (foiled, published)}
        for photo, (examples, theirs) in shown.items():
            runs = [[v for v in judge_all(judge, examples) if v.label] for judge in judges]
            rows.append([recipe, photo, *_by_class(lab, runs, theirs)])
    title = "The hard set with the least similar photo: accuracy, %, ours (published)"
    notes = [f"Tested on {len(hard):,} pairs."]
    return Table(title, ["recipe", "photo", *LABELS, "overall"], rows, notes, text_columns=2)


def _tags(lab: Lab, sources: Sequence[str]) -> Table:
    _hard_examples(lab)
    a, b = (
        [[v for v in run if v.example.id in lab.hard_ids] for run in lab.test_verdicts(recipe)]
        for recipe in ("bimpm", "mbimpm")
    )
    tagged = tagged_places([verdict.example for verdict in a[0]], sources)
    rows = []
    for tag, of in compare_runs(a, b, tagged)["tags"].items():
        published = [f" ({figure})" for figure in PUBLISHED["tags"].get(tag, [])] or ["", ""]
        sides = [
            percent(of[side], 0) + theirs for side, theirs in zip("ab", published, strict=True)
        ]
        rows.append([tag, f"{of['n']:,}", *sides, p_value(of["holm_p"])])
    title = "The hard set by tag: accuracy, %, ours (published)"
    return Table(title, ["tag", "pairs", "bimpm", "mbimpm", "Holm p"], rows)


def _significance(lab: Lab) -> Table:
    published = PUBLISHED["significance"]
    recipes = [lab.recipe(name) for name in published]
    folds = 3 if lab.quick else len(published["bimpm"])
    ours = cross_validate(
        recipes, lab.dataset("train"), folds, lab.folder / "crossval", lab.training
    )
    rows = [
        [name, percent(ours[side]["accuracy"], 2), f"{fmean(published[name]):.2f}"]
        for side, name in zip("ab", published, strict=True)
    ]
    notes = [
        f"Ours, on {folds} folds: {t_test_sentence(ours)}",
        f"From the published folds: {t_test_sentence(cross_validated_t(*published.values()))}",
    ]
    return Table("Cross-validation: mean accuracy, %", ["recipe", "ours", "published"], rows, notes)


def _hard_examples(lab: Lab) -> list[Example]:
    hard = [example for example in lab.examples("test") if example.id in lab.hard_ids]
    if not hard:
        raise GroundnliError(f"No hard pair of {lab.corpus} has its photo.")
    return hard


def _by_class(lab: Lab, runs: Runs, published: Mapping[str, float]) -> list[str]:
    def on_hard(name: str) -> str:
        return _accuracy(runs, lambda e: e.id in lab.hard_ids and name in (e.label, "overall"))

    return [f"{on_hard(name)} ({published[name]:.2f})" for name in (*LABELS, "overall")]


def _accuracy(runs: Runs, counts: Callable[[Example], bool]) -> str:
    chosen = [verdict for run in runs for verdict in run if counts(verdict.example)]
    return percent(float(correctness(chosen).mean()), 2) if chosen else "-"
