"""The cross-validated paired t test of two recipes."""

import logging
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from more_itertools import flatten

from groundnli.core.errors import GroundnliError
from groundnli.core.validation import Requirements
from groundnli.evaluation.statistics.metrics import correctness
from groundnli.evaluation.statistics.significance import cross_validated_t
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.judging import judge_all, without_failures
from groundnli.jobs.selection import Skipped
from groundnli.loading import JudgeSpec
from groundnli.research.corpus.deriving import divide
from groundnli.research.training.trainings import Training
from groundnli.runtime.files import write_json
from groundnli.trained.recipes.loading import Recipe

log = logging.getLogger(__name__)


def cross_validate(
    recipes: Sequence[Recipe], data: Dataset, folds: int, out: Path, training: Training
) -> dict[str, Any]:
    """Each fold's two runs are kept in `out`, and those that are finished are not trained again."""
    sources = recipes[0].settings.sources | recipes[1].settings.sources
    examples, skipped = data.usable(Requirements(sources, sources), keep_extra=False)
    skipped.report()
    parts = divide(examples, [1] * folds, training.seed)
    results = []
    for fold in range(folds):
        log.info("Fold %d of %d.", fold + 1, folds)
        test, dev, *rest = parts[fold:] + parts[:fold]
        train = list(flatten(rest))
        runs = []
        for side, recipe in zip("ab", recipes, strict=True):
            folder = out / f"fold-{fold + 1}" / f"{side}-{recipe.name}"
            training.on_examples(recipe, train, dev, folder)
            runs.append(judge_all(JudgeSpec(str(folder), device=training.device).load(), test))
        failed = Skipped()
        a, b = map(correctness, without_failures(runs, failed))
        failed.report()
        if not len(a):
            raise GroundnliError(f"No pair of fold {fold + 1} could be judged.")
        sizes = {"train_pairs": len(train), "test_pairs": len(a)}
        results.append({"a": float(a.mean()), "b": float(b.mean()), **sizes})
    accuracies = [[fold[side] for fold in results] for side in "ab"]
    figures = {
        **{
            side: {"recipe": recipe.name, "accuracy": fmean(scores)}
            for side, recipe, scores in zip("ab", recipes, accuracies, strict=True)
        },
        "folds": results,
        **cross_validated_t(*accuracies),
        **skipped.figures(),
    }
    write_json(out / "crossval.json", figures)
    return figures
