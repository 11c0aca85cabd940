"""groundnli train"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from groundnli.cli import options
from groundnli.cli.groups import Rows, with_groups
from groundnli.cli.options import UsageError
from groundnli.cli.terminal import print_json, print_line, print_table


def _list_recipes(asked: bool) -> None:
    if asked:
        from groundnli.trained.recipes.loading import load_recipe, recipe_names

        rows = [(name, load_recipe(name).about) for name in recipe_names()]
        print_table(["recipe", "what it is"], rows, text_columns=2)
        raise Exit


@with_groups
def train(
    recipe: Annotated[
        str, Argument(metavar="RECIPE", help="A name from --list, or your own TOML file.")
    ],
    train_path: options.TrainFile,
    dev: Annotated[Path, Option(metavar="FILE", help="The pairs that choose the best epoch.")],
    out: Annotated[Path, Option(metavar="RUN", help="The folder to write the run to.")],
    settings: options.Settings = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the last checkpoint.")] = False,
    force: options.Force = False,
    dev_limit: Annotated[
        int | None, Option(min=1, metavar="N", help="Dev pairs to use. By default, --limit.")
    ] = None,
    store: options.Store = None,
    device: options.Device = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    _list: Annotated[
        bool, Option("--list", callback=_list_recipes, is_eager=True, help="List the recipes.")
    ] = False,
    *,
    rows: Rows,
) -> None:
    """Train a published model, or a probe on the default judge.

    Example:
      groundnli train mbimpm --train train.tsv --dev dev.tsv --images photos --out runs/mbimpm
    """
    from groundnli.trained.recipes.loading import load_recipe

    if resume and force:
        raise UsageError("--resume and --force do not go together.")
    chosen = load_recipe(recipe, options.assignments("--set", settings))
    data = rows.dataset(train_path)
    dev_data = replace(data, file=replace(data.file, path=dev), limit=dev_limit or rows.limit)

    from groundnli.research.training.trainings import Training

    with options.resumable():
        outcome = Training(seed, device, store, resume, force).on_files(chosen, data, dev_data, out)
    if outcome is None:
        return
    record, skipped = outcome
    assert record.best is not None
    writes = record.plan.settings.model == "generator"
    perplexity = math.exp(record.best.dev_loss)
    if as_json:
        print_json(
            {
                "run": str(out),
                "recipe": record.recipe,
                "train_pairs": record.plan.train_pairs,
                "dev_pairs": record.plan.dev_pairs,
                "skipped": skipped,
                "epochs": record.epochs_run,
                "best_epoch": record.best.epoch,
                "dev_accuracy": record.best.dev_accuracy,
                **({"dev_perplexity": perplexity} if writes else {}),
            }
        )
    else:
        score = (
            f"perplexity {perplexity:.2f}" if writes else f"accuracy {record.best.dev_accuracy:.3f}"
        )
        print_line(
            f"Kept epoch {record.best.epoch} of {record.epochs_run}, with dev {score}. "
            f"Use it with {'--generator' if writes else '--judge'} {out}."
        )
