"""groundnli crossval"""

from typing import Annotated

from typer import Argument, Option

from groundnli.cli import options
from groundnli.cli.groups import Rows, with_groups
from groundnli.cli.results import Output


@with_groups
def crossval(
    a: Annotated[str, Argument(metavar="RECIPE_A")],
    b: Annotated[str, Argument(metavar="RECIPE_B")],
    train_path: options.TrainFile,
    out: options.OutFolder,
    folds: Annotated[int, Option(min=3, metavar="K", help="How many parts to make.")] = 10,
    settings: options.Settings = None,
    _resume: options.AlwaysResumes = False,
    force: options.Force = False,
    store: options.Store = None,
    device: options.Device = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
    *,
    rows: Rows,
) -> None:
    """Test two recipes against each other by cross-validation.

    Example:
      groundnli crossval mbimpm bimpm --train train.tsv --images photos --out folds
    """
    from groundnli.trained.recipes.loading import load_recipes

    output = Output(as_json, markdown)
    recipes = load_recipes([a, b], options.assignments("--set", settings))
    data = rows.dataset(train_path)

    from groundnli.evaluation.reports.comparison import crossval_tables
    from groundnli.research.published.crossval import cross_validate
    from groundnli.research.training.trainings import Training

    training = Training(seed, device, store, resume=not force, force=force)
    figures = cross_validate(recipes, data, folds, out, training)
    output.show(figures, crossval_tables(figures))
