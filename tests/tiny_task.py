"""A made-up task whose label is only in the photo, with a backbone that needs no download."""

import json
import random

import timm
import torch
from helpers import COLOURS, write
from PIL import Image
from safetensors.torch import save_file

from groundnli import LABELS, read_examples
from groundnli.trained.recipes.loading import load_recipe, recipe_names
from groundnli.trained.runs.building import build_collator, untrained_model
from groundnli.trained.runs.items import ItemMaker

PREMISES = ["A thing is here.", "Some thing stands over there today.", "Look!"]
CLAIMS = ["It is so.", "The thing is as it seems to be.", "Yes"]


def recipes_of(*models):
    return [name for name in recipe_names() if load_recipe(name).settings.model in models]


CLASSIFIERS, GENERATORS = recipes_of("encoder", "bimpm"), recipes_of("generator")
VARIANTS = [
    *((name, {}) for name in CLASSIFIERS + GENERATORS),
    ("mbimpm-all", {"aggregation": "max"}),
    ("bimpm", {"strategies": "full,attentive"}),
    ("init", {"pooling": "max", "activation": "sigmoid"}),
]


class TinyTask:
    def __init__(self, folder):
        self.folder, self.backbone = folder, folder / "backbone"
        self._save_backbone()
        self.train, self.dev, self.test = (
            self._save_split(name, photos)
            for name, photos in [("train", 18), ("dev", 6), ("test", 9)]
        )

    def settings(self, recipe, **changes):
        """What makes a recipe small and quick, as `--set` values."""
        small = {
            "word_vectors": "random",
            "word_width": 8,
            "backbone": self.backbone,
            "hidden": 12,
            "head_width": 24,
            "perspectives": 3,
            "character_width": 4,
            "aggregation_width": 8,
            "dropout": 0.05,
            "min_count": 1,
            "epochs": 2,
            "batch_size": 27,
            "learning_rate": 0.02,
            "precision": "float32",
        }
        known = load_recipe(recipe).settings.model_dump()
        return {key: str(value) for key, value in (small | changes).items() if key in known}

    def set_flags(self, recipe, **changes):
        return [f"--set={key}={value}" for key, value in self.settings(recipe, **changes).items()]

    def training(self, recipe, out="run", train=None, dev=None, **changes):
        files = ["--train", train or self.train, "--dev", dev or self.dev, "--out", out]
        return ["train", recipe, *files, *self.set_flags(recipe, **changes)]

    def untrained(self, recipe, device="cpu", **changes):
        """A model that is the same every time, its collator, and items of several lengths."""
        settings = load_recipe(recipe, self.settings(recipe, **changes)).settings
        examples = list(read_examples(self.dev))[::5]
        items = ItemMaker(settings, "cpu", self.folder / "store").items(examples)
        torch.manual_seed(0)
        model, vocabulary, sizes = untrained_model(settings, items)
        collate = build_collator(settings, vocabulary, sizes, torch.device(device))
        return model.to(device).eval(), collate, items

    def _save_backbone(self):
        self.backbone.mkdir()
        torch.manual_seed(0)
        model = timm.create_model("test_resnet")
        for name, weight in model.named_parameters():
            if name.endswith("bn2.weight"):
                torch.nn.init.ones_(weight)
        # Fitting the batch norms to some colours gives features of an ordinary size.
        for _ in range(30):
            model(torch.randn(16, 3, 1, 1).expand(-1, -1, 32, 32))
        save_file(model.state_dict(), self.backbone / "model.safetensors")
        preprocessing = {"input_size": [3, 32, 32], "first_conv": "conv1.0", "classifier": "fc"}
        config = {"architecture": "test_resnet", "pretrained_cfg": preprocessing}
        (self.backbone / "config.json").write_text(json.dumps(config))

    def _save_split(self, name, photos):
        noise = random.Random(name)
        rows = ["id\timage\tlabel\tpremise\tclaim"]
        for number in range(photos):
            label, photo = LABELS[number % 3], f"{name}{number}.png"
            colour = [noise.randrange(30) + 220 * (c == COLOURS[number % 3]) for c in COLOURS]
            Image.new("RGB", (32, 32), tuple(colour)).save(self.folder / photo)
            for premise in PREMISES:
                for claim in CLAIMS:
                    rows.append(f"{len(rows)}\t{photo}\t{label}\t{premise}\t{claim}")
        return write(self.folder / f"{name}.tsv", *rows)
