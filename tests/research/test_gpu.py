"""A GPU gives the processor's results. Where there is one, the other tests run on it too."""

import pytest
import torch
from made_up_corpus import write_corpus
from safetensors.torch import load_file
from tiny_task import CLASSIFIERS, GENERATORS, VARIANTS
from torch.nn.functional import cross_entropy
from torch.testing import assert_close

import groundnli
from groundnli import Example
from groundnli.trained.recipes.loading import load_recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

DEVICES = ("cpu", "cuda")


def assert_same_verdicts(examples, tolerance, *judge, **options):
    on_cpu, on_gpu = (
        [
            v.probabilities
            for v in groundnli.load_judge(*judge, **options, device=d).check_many(examples)
        ]
        for d in DEVICES
    )
    assert None not in on_cpu
    assert on_gpu == [pytest.approx(expected, abs=tolerance) for expected in on_cpu]


@pytest.mark.parametrize(("name", "changes"), VARIANTS)
def test_logits_and_gradients(tiny, name, changes):
    def results(device):
        model, collate, items = tiny.untrained(name, device, **changes)
        for module in model.modules():
            # No dropout, but cuDNN's recurrent layers have gradients only while they train.
            module.training = isinstance(module, torch.nn.RNNBase)
        batch = collate(items)
        logits = model(batch)
        cross_entropy(logits, batch.targets).backward()
        return {"logits": logits} | {n: p.grad for n, p in model.named_parameters()}

    assert_close(*map(results, DEVICES), atol=1e-3, rtol=0, check_device=False)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_learns_in_sixteen_bits_and_judges_anywhere(cli, tiny, name):
    trained = cli(*tiny.training(name, epochs=8, precision="auto"), "--device", "cuda", "--json")
    if "image" in load_recipe(name).settings.sources:
        assert trained.json["dev_accuracy"] > 0.9
    assert_same_verdicts(list(groundnli.read_examples(tiny.test)), 0.005, "run")


@pytest.mark.parametrize("name", GENERATORS)
def test_a_generator_trains_in_sixteen_bits_and_scores_anywhere(cli, tiny, word_judge, name):
    training = tiny.training(name, epochs=40, patience=0, precision="auto")
    assert cli(*training, "--device", "cuda").status == 0
    evaluate = ["evaluate", "--data", tiny.test, "--generator", "run", "--backbone", tiny.backbone]
    on_cpu, on_gpu = (cli(*evaluate, "--device", d, "--json").json["perplexity"] for d in DEVICES)
    assert on_gpu == pytest.approx(on_cpu, rel=0.001)
    assert on_gpu < 3


@pytest.mark.parametrize("name", ["mbimpm", "attend-add", "gen-attend"])
def test_a_seed_reproduces_a_run_of_full_size(cli, tiny, tmp_path, name):
    write_corpus(tmp_path, photos=20, pairs=600)
    command = ["train", name, "--train", "train.tsv", "--dev", "dev.tsv", "--device", "cuda"]
    command += ["--set=epochs=1", "--set=word_vectors=random", f"--set=backbone={tiny.backbone}"]
    assert [cli(*command, "--out", run).status for run in "ab"] == [0, 0]
    assert_close(*(load_file(f"{run}/model.safetensors") for run in "ab"), atol=0, rtol=0)


def test_one_program_trains_on_either_device(cli, tiny):
    for run, device in enumerate(DEVICES * 2):
        outcome = cli(*tiny.training("bilstm", str(run)), "--device", device)
        assert (outcome.status, f"on {device}" in outcome.err) == (0, True), outcome.err


def test_a_probe(cli, tiny):
    data = ["--train", tiny.dev, "--dev", tiny.dev, "--device", "cuda"]
    assert cli("train", "probe", *data, "--out", "run").status == 0
    assert_same_verdicts(list(groundnli.read_examples(tiny.test))[:27:9], 0.1, "run")


@pytest.mark.parametrize("preset", ["fast", "balanced", "accurate"])
def test_the_default_judge(pagoda, flower, preset):
    examples = [
        Example(claim, image=photo, premise="A pagoda above a lake.")
        for photo in (pagoda, flower)
        for claim in ("There is an orange flower.", "A tall tower stands beside some trees.")
    ]
    assert_same_verdicts(examples, 0.1, preset=preset)
