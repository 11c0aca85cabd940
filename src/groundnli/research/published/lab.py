"""The runs behind the published tables: trained once, and kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from more_itertools import chunked

from groundnli.core.examples import BOTH, Example
from groundnli.core.judges import Judge
from groundnli.core.messages import counted
from groundnli.core.validation import Requirements
from groundnli.core.verdicts import Verdict
from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.judging import judge_all, without_failures
from groundnli.jobs.selection import HARD_IDS, Skipped, read_ids
from groundnli.loading import JudgeSpec
from groundnli.research.training.trainings import Training
from groundnli.trained.recipes.loading import Recipe, load_recipe, load_recipes
from groundnli.trained.runs.folder import RunFolder

_QUICK_PAIRS = {"train": 2000, "dev": 400, "test": 600}
_AFFORDABLE = {"patience": "2", "aggregation": "max"}
_FEWER_STEPS = {"learning_rate": "0.001", "patience": "1"}
_PUBLISHED_SEEDS = 3


@dataclass
class Lab:
    corpus: Path
    images: Path | None
    out: Path
    training: Training
    quick: bool = False
    glove: Path | None = None
    """With it, the set-up is the papers' own."""
    overrides: Mapping[str, str] = field(default_factory=dict)
    seed_count: int | None = None
    _used: list[Recipe] = field(default_factory=list)
    _examples: dict[str, list[Example]] = field(default_factory=dict)

    @property
    def seeds(self) -> range:
        count = self.seed_count or (_PUBLISHED_SEEDS if self.glove else 1)
        return range(self.training.seed, self.training.seed + count)

    @property
    def folder(self) -> Path:
        """Each set-up has its own runs, so that none is taken for another's."""
        return self.out / "-".join(
            ["runs", *["published"] * bool(self.glove), *["quick"] * self.quick]
        )

    def dataset(self, split: str) -> Dataset:
        """Only pairs that have a photo, so that every model has the same ones."""
        file = ExampleFile(self.corpus / f"{split}.tsv", self.images)
        return Dataset(file, require_image=True, limit=_QUICK_PAIRS[split] if self.quick else None)

    def examples(self, split: str) -> list[Example]:
        if split not in self._examples:
            usable, skipped = self.dataset(split).usable(Requirements(BOTH, BOTH), keep_extra=False)
            skipped.report()
            self._examples[split] = usable
        return self._examples[split]

    @cached_property
    def hard_ids(self) -> set[str]:
        return read_ids(self.corpus / HARD_IDS)

    def recipe(self, name: str) -> Recipe:
        """A name such as `bilstm.tanh` also sets the activation."""
        base, _, activation = name.partition(".")
        if base.startswith("gen-"):
            wanted = {"backbone": "vgg19.tv_in1k"} if self.glove else dict(_FEWER_STEPS)
        elif self.glove:
            wanted = {"word_vectors": str(self.glove), "backbone": "vgg16.tv_in1k"}
        else:
            wanted = dict(_AFFORDABLE)
        wanted |= {"epochs": "2"} if self.quick else {}
        wanted |= {"activation": activation} if activation else {}
        known = load_recipe(base).settings.model_dump().keys()
        load_recipes(["bilstm", "bimpm", base], self.overrides)  # A misspelt key is an error.
        self._used.append(
            load_recipe(
                base, {k: v for k, v in (wanted | dict(self.overrides)).items() if k in known}
            )
        )
        return self._used[-1]

    def runs(self, name: str, train: Sequence[Example], dev: Sequence[Example]) -> list[RunFolder]:
        """One for each seed, trained now if need be."""
        recipe = self.recipe(name)
        runs = [RunFolder(self.folder / f"{name}-{seed}") for seed in self.seeds]
        for seed, run in zip(self.seeds, runs, strict=True):
            replace(self.training, seed=seed).on_examples(recipe, train, dev, run.path)
        return runs

    def judges(self, name: str) -> list[Judge]:
        runs = self.runs(name, self.examples("train"), self.examples("dev"))
        return [JudgeSpec(str(run.path), device=self.training.device).load() for run in runs]

    def test_verdicts(self, name: str) -> list[list[Verdict]]:
        return self.test_verdicts_of([name])[0]

    def test_verdicts_of(self, names: Sequence[str]) -> list[list[list[Verdict]]]:
        """For each recipe and seed, on the pairs that all of them could judge."""
        failed, test = Skipped(), self.examples("test")
        runs = [judge_all(judge, test) for name in names for judge in self.judges(name)]
        runs = without_failures(runs, failed)
        failed.report()
        return list(chunked(runs, len(self.seeds)))

    def departures(self, train_pairs: int, published_pairs: int) -> list[str]:
        """How the runs so far differ from the papers' set-up."""
        settings = {k: v for recipe in self._used for k, v in recipe.settings.model_dump().items()}
        vectors, backbone = settings["word_vectors"], settings["backbone"]
        writes = settings["model"] == "generator"
        differences = {
            f"{train_pairs:,} training pairs, not {published_pairs:,}": train_pairs
            != published_pairs,
            f"word vectors from {vectors}, not GloVe": not (self.glove or writes),
            "learning rate 0.001, not 0.0001": writes and not self.glove,
            f"{backbone}, not VGG": not backbone.startswith("vgg"),
            f"{counted(len(self.seeds), 'seed')}, not 3": len(self.seeds) != 3 and not writes,
            "BiMPM aggregates by max, as the authors' code does, not by a BiLSTM": (
                settings.get("aggregation") == "max"
            ),
            f"early stopping, with patience {settings['patience']}": settings["patience"],
            f"{settings['epochs']} epochs on a sample, far from convergence": self.quick,
            **{f"{key} = {value}": True for key, value in self.overrides.items()},
            'the settings that were not published, which the recipes mark "ours"': True,
        }
        return [difference for difference, holds in differences.items() if holds]
