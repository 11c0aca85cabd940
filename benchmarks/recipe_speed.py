"""Training pairs a second for recipes at their full size, in a second epoch on made-up data.

python benchmarks/recipe_speed.py [RECIPE ...] [--device cuda] [--pairs 9000]
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from made_up_corpus import write_corpus, write_features

from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset
from groundnli.research.training.trainings import Training
from groundnli.trained.recipes.loading import load_recipe, recipe_names
from groundnli.trained.recipes.settings import WordSettings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", help="by default, all that read words")
    parser.add_argument("--device")
    parser.add_argument("--pairs", type=int, default=9000)
    arguments = parser.parse_args()
    names = arguments.recipes or [
        name for name in recipe_names() if isinstance(load_recipe(name).settings, WordSettings)
    ]
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_corpus(folder, arguments.pairs // 17, arguments.pairs)
        write_features(folder)
        splits = [Dataset(ExampleFile(folder / name)) for name in ("train.tsv", "dev.tsv")]
        training = Training(device=arguments.device, store_root=folder / "store")
        for name in names:
            recipe = load_recipe(name, {"word_vectors": "random", "epochs": "2"})
            record, _ = training.on_files(recipe, *splits, folder / name)
            last = json.loads((folder / name / "metrics.jsonl").read_text().splitlines()[-1])
            print(f"{name}: {record.plan.train_pairs / last['seconds']:,.0f} pairs a second")


if __name__ == "__main__":
    main()
