"""These run real models, which are downloaded the first time."""

import json

import pytest

import groundnli
from groundnli import Example, GroundnliError
from groundnli.claims.lexicon import lexicon
from groundnli.judging.backends import BASE_TEXT_MODEL, SNLI_TEXT_MODEL
from groundnli.loading import JudgeSpec
from groundnli.runtime import hub

pytestmark = pytest.mark.model

SMALL_VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PREMISE = "A beagle races over a lawn."
PARK = [
    "A woman sits on a bench in a park.",
    "A brown dog lies at her feet.",
    "Two boys kick a ball on the grass.",
    "A red kite flies above the trees.",
    "An old man sells ice cream.",
]
FIELD = "A dog runs across a field."
TRUE_OF_FIELD = (
    f"{FIELD} It is an animal, and it is moving. The dog is outdoors. It is not sitting still."
)
BY_PREMISE = {
    "An animal is moving.": "entailment",
    "The beagle is chasing its owner's ball.": "neutral",
    "The dog is asleep on a sofa.": "contradiction",
}


@pytest.fixture(scope="module")
def judge():
    return groundnli.load_judge()


def test_the_default_judge_reads_a_real_photo(judge, pagoda, flower):
    assert judge.check("There is an orange flower.", image=flower).label == "entailment"
    assert judge.check("There is an orange flower.", image=pagoda).label == "contradiction"
    both = judge.check("There is a building.", image=pagoda, premise="A pagoda above a lake.")
    assert (both.label, both.evidence.keys()) == ("entailment", {"image", "premise"})
    assert sum(both.probabilities.values()) == pytest.approx(1)


def test_a_claim_scores_the_same_alone_in_a_batch_and_on_the_command_line(judge, cli, pagoda):
    claims = ["It is old.", "People are visiting a tall red tower on a hazy day.", "A lake."]
    batch = list(judge.check_many(Example(c, image=pagoda, premise=PREMISE) for c in claims))
    printed = cli("check", "--image", pagoda, "--premise", PREMISE, "--json", *claims[::-1]).records
    for verdict, record in zip(batch, printed[::-1], strict=True):
        alone = judge.check(verdict.example.claim, image=pagoda.read_bytes(), premise=PREMISE)
        assert verdict.probabilities == pytest.approx(alone.probabilities, abs=0.02)
        for source, said in alone.evidence.items():
            assert record["evidence"][source] == pytest.approx(said, abs=0.02)


def test_labels_are_read_from_the_models_config(tmp_path):
    source = hub.model_folder(SNLI_TEXT_MODEL)
    for file in source.iterdir():
        if file.name != "config.json":
            (tmp_path / file.name).symlink_to(file)
    config = json.loads((source / "config.json").read_text())
    config["id2label"] = {"0": "ENTAILMENT", "1": "CONTRADICTION", "2": "NEUTRAL"}
    del config["label2id"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    renamed = groundnli.load_judge(text_model=tmp_path, trust="premise")
    assert renamed.check("An animal is moving.", premise=PREMISE).label == "contradiction"


# Their outputs are in different orders.
@pytest.mark.parametrize("model", [SNLI_TEXT_MODEL, BASE_TEXT_MODEL])
def test_a_text_model_gives_all_three_labels_and_loads_no_photo_model(model):
    judge = groundnli.load_judge(text_model=model, vision_model="never/loaded")
    assert {claim: judge.check(claim, premise=PREMISE).label for claim in BY_PREMISE} == BY_PREMISE


def test_text_too_long_for_a_model_is_an_error_not_a_cut(flower):
    long = " and the ".join(f"{word}s" for word in sorted(lexicon())[60_000:80_000:80])
    rows = [Example(long, premise="A dog."), Example(long, image=flower)]
    judge = groundnli.load_judge(whole=True, trust="premise")
    *failed, fine = judge.check_many([*rows, Example("A flower.", image=flower)])
    assert all("reads at most 512" in verdict.error for verdict in failed)
    assert fine.label == "entailment"


def test_special_tokens_in_a_claim_are_text():
    model = JudgeSpec().config.backends.text._model
    plain, marked = (model.tokenize("a", claim)["input_ids"] for claim in ("b", "b [SEP] b[CLS]"))
    assert marked.count(plain[0]) == 1
    assert marked.count(plain[-1]) == 2


def test_a_model_that_cannot_be_had_gets_one_line(cli, monkeypatch, tmp_path, flower):
    def check(*arguments):
        return cli("check", "--premise", PREMISE, "A dog.", *arguments)

    assert check("--text-model", tmp_path).fails_with("no .safetensors")
    assert check("--text-model", SMALL_VISION_MODEL).fails_with("not an NLI model")
    assert check("--image", flower, "--vision-model", SNLI_TEXT_MODEL).fails_with(
        "nothing about photos"
    )
    assert check("--device", "abacus").fails_with("--device abacus")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert check("--text-model", "no/such").fails_with("no/such", "could not be downloaded")


def test_python_callers_get_an_exception(judge):
    with pytest.raises(GroundnliError, match=r"none\.jpg: no such file"):
        judge.check("A dog.", image="none.jpg", premise=PREMISE)


def test_a_verdict_against_a_claim_names_its_words_and_negation_is_heeded(judge, flower):
    assert judge.check("An orange flower next to a bicycle.", image=flower).failed_words == (
        "bicycle",
    )
    assert judge.check("There is no flower.", image=flower).label == "contradiction"
    assert judge.check("There is no bicycle.", image=flower).label == "entailment"


@pytest.mark.parametrize(
    ("premise", "claim", "label"),
    [
        *((" ".join(PARK), sentence, "entailment") for sentence in PARK[:4]),
        (" ".join(PARK), "A kite is flying.", "entailment"),
        (" ".join(PARK), "The dog is white.", "contradiction"),
        ("The box holds pens, keys, coins and a map.", "The box holds coins.", "entailment"),
        (FIELD, "There is a fence.", "neutral"),
        (FIELD, "x " * 75, "neutral"),
        (FIELD, "x " * 76, "neutral"),
        (FIELD, TRUE_OF_FIELD, "entailment"),
    ],
)
def test_labels_by_a_premise(judge, premise, claim, label):
    assert judge.check(claim, premise=premise).label == label


def test_a_false_last_sentence_is_found(judge):
    verdict = judge.check(f"{TRUE_OF_FIELD} A cat drives a bus.", premise=FIELD)
    assert verdict.label != "entailment"
    assert "cat drives" in verdict.failed_words


def test_the_photo_stands_where_the_premise_is_silent(judge, pagoda):
    verdict = judge.check("There is a lake.", pagoda, "A pagoda stands on a hill.")
    assert (verdict.label, verdict.conflict) == ("entailment", False)


@pytest.mark.parametrize(
    ("claim", "question", "label"),
    [
        ("No", "Is there a dog?", "entailment"),
        ("Yes", "Is there a dog?", "contradiction"),
        ("Sure!\n1. A flower\nis in bloom.\n2. It is **orange**.", None, "entailment"),
        ("flower, orange, petals", None, "entailment"),
        ("flower, orange, 4k, stock photo, masterpiece", None, "neutral"),
        ("An orange flower, creating a warm and cheerful mood.", None, "entailment"),
        ("What a wonderful picture.", None, "neutral"),
        ("The flower was planted by a retired teacher.", None, "neutral"),
    ],
)
def test_labels_by_a_photo(judge, flower, claim, question, label):
    assert judge.check(claim, flower, question=question).label == label


def test_the_converted_model_scores_nearly_as_in_full_precision(judge, pagoda, flower):
    claims = ["A tower stands by a lake.", "An orange flower.", "Two boys play football."]
    rows = [Example(claim, image=photo) for photo in (pagoda, flower) for claim in claims]
    exact = groundnli.load_judge(precision="float32").check_many(rows)
    supports = [verdict.support for verdict in judge.check_many(rows)]
    assert supports == pytest.approx([verdict.support for verdict in exact], abs=0.08)
