"""What must hold of every recipe."""

from dataclasses import replace

import pytest
import torch
from helpers import write
from tiny_task import CLASSIFIERS, VARIANTS
from torch.testing import assert_close

import groundnli
from groundnli import Example
from groundnli.trained.recipes.loading import load_recipe, recipe_names


@pytest.mark.parametrize(("name", "changes"), VARIANTS)
def test_padding_and_batch_mates_change_nothing(tiny, name, changes):
    model, collate, items = tiny.untrained(name, **changes)
    assert len({len(item.claim) for item in items}) > 1
    alone = torch.cat([model(collate([item])) for item in items])
    assert_close(model(collate(items)), alone, atol=1e-5, rtol=0)


@pytest.mark.parametrize(("name", "changes"), VARIANTS)
def test_every_parameter_gets_a_gradient(tiny, name, changes):
    model, collate, items = tiny.untrained(name, **changes)
    batch = collate(items)
    torch.nn.functional.cross_entropy(model(batch), batch.targets).backward()
    assert [n for n, p in model.named_parameters() if p.grad is None or not p.grad.any()] == []


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.slow
def test_a_label_that_is_only_in_the_photo_is_learnt_by_just_those_that_see_it(cli, tiny, name):
    trained = cli(*tiny.training(name, epochs=8), "--json").json
    reloaded = cli("evaluate", "--data", tiny.dev, "--judge", "run", "--json").json
    assert reloaded["accuracy"] == pytest.approx(trained["dev_accuracy"])
    accuracy = cli("evaluate", "--data", tiny.test, "--judge", "run", "--json").json["accuracy"]
    if "image" in load_recipe(name).settings.sources:
        assert accuracy > 0.9
    else:
        assert accuracy == pytest.approx(1 / 3)

    judge = groundnli.load_judge("run")
    dev = list(groundnli.read_examples(tiny.dev))
    right = torch.tensor([v.probabilities[v.example.label] for v in judge.check_many(dev)])
    best = judge.judge.trained.record.best
    assert -right.log().mean().item() == pytest.approx(best.dev_loss, abs=1e-4)
    unseen = replace(Example("Zebras yodel.", premise="Naïve €"), image=tiny.folder / "test0.png")
    assert next(judge.check_many([unseen])).error is None


def test_every_recipe_is_listed(cli):
    listed = cli("train", "--list").out
    assert all(f"{name} " in listed for name in recipe_names())


def test_a_users_own_file_is_a_recipe(tmp_path):
    own = write(tmp_path / "mine.toml", 'extends = "mbimpm"', "perspectives = 4")
    settings = load_recipe(str(own), {"matchings": "HP, PI"}).settings
    assert (settings.perspectives, settings.matchings, settings.hidden) == (4, ("HP", "PI"), 100)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("epoch=3", ['"epoch"', '"epochs"']),
        ("epochs=many", ["epochs", "many"]),
        ("activation=gelu", ["activation", "relu"]),
        ("word_vectors=glove.txt", ["glove.txt", "no such file"]),
    ],
)
def test_a_bad_setting_is_named(cli, tiny, setting, words):
    files = ["--train", tiny.train, "--dev", tiny.dev, "--out", "run"]
    outcome = cli("train", "bilstm", *files, "--set", setting)
    assert outcome.status == 1
    assert all(word in outcome.err.splitlines()[-1] for word in words)


def test_a_misspelt_key_in_a_file_is_an_error(cli, tiny):
    write("mine.toml", 'extends = "bimpm"', "perspective = 4")
    arguments = ["--train", tiny.train, "--dev", tiny.dev, "--out", "run"]
    assert cli("train", "mine.toml", *arguments).fails_with("mine.toml", '"perspectives"')
