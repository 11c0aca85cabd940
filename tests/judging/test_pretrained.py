"""These run real models, which are downloaded the first time."""

import json
import math

import pytest
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor, pipeline

import groundnli
from groundnli import Example, GroundnliError
from groundnli.backends.chat_vision import ChatVision
from groundnli.backends.cross_encoder import CrossEncoder
from groundnli.backends.protocols import Query
from groundnli.backends.smolvlm.backend import SmolVLM
from groundnli.judging.backends import BASE_TEXT_MODEL, SNLI_TEXT_MODEL
from groundnli.judging.features.prompts import CAPTION_REQUEST, QUESTION_LEAD, question_about
from groundnli.runtime import hub
from groundnli.runtime.hardware import Compute

pytestmark = pytest.mark.model

CPU = Compute(torch.device("cpu"))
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


def test_packed_claims_score_as_in_a_plain_pass_and_the_photo_is_encoded_once(flower):
    photo, blank = Image.open(flower).resize((512, 512)), Image.new("RGB", (512, 512), "grey")
    claims = ["A flower.", "Two dogs play in the snow"]
    backend = SmolVLM(SMALL_VISION_MODEL, CPU, QUESTION_LEAD)
    encodings = []
    backend._network.layers._body.vision_model.register_forward_hook(lambda *_: encodings.append(1))
    list(backend.margins([Query(photo, ["<image> <end_of_utterance>"])]))
    questions = [*map(question_about, claims), "Is it a flower?"]
    query = Query(photo, questions, [*map(str.split, claims)])
    ((scores, *likelihoods),) = backend.weigh([query], CAPTION_REQUEST)
    assert next(backend.margins([query])) == pytest.approx(scores, abs=0.001)
    assert len(encodings) == len([photo, blank])

    folder = hub.model_folder(SMALL_VISION_MODEL)
    processor = AutoProcessor.from_pretrained(folder, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
    yes, no = processor.tokenizer.encode(" Yes No")

    @torch.inference_mode()
    def plain_pass(request, answer="", photo=photo):
        content = [{"type": "image"}, {"type": "text", "text": request}]
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = processor(
            text=prompt + answer, images=[photo], size={"longest_edge": 512}, return_tensors="pt"
        )
        return model(**inputs).logits[0].log_softmax(-1)

    for question, score in zip(questions, scores, strict=True):
        logits = plain_pass(question)[-1]
        assert score == pytest.approx(float(logits[yes] - logits[no]), abs=0.001)
    tokens = processor.tokenizer.encode(f" {claims[1]}")
    for shown, (_, ours) in zip((photo, blank), likelihoods, strict=True):
        logs = plain_pass(CAPTION_REQUEST, f" {claims[1]}", shown)[-len(tokens) - 1 : -1]
        assert ours == pytest.approx(logs[range(len(tokens)), tokens].tolist(), abs=0.001)


def test_smolvlm_scores_alike_by_the_general_path_and_by_its_own(flower, tmp_path):
    source = hub.model_folder(SMALL_VISION_MODEL)
    (tmp_path / "model.safetensors").symlink_to(source / "model.safetensors")
    (tmp_path / "config.json").symlink_to(source / "config.json")
    one_square = {"do_image_splitting": False, "size": {"longest_edge": 512}}
    AutoProcessor.from_pretrained(source, **one_square).save_pretrained(tmp_path)
    claims = ["A flower.", "Two dogs play in the snow."]
    queries = [Query(Image.open(flower).resize((512, 512)), list(map(question_about, claims)))]
    general = ChatVision(str(tmp_path), CPU)
    (own,) = SmolVLM(SMALL_VISION_MODEL, CPU, QUESTION_LEAD).margins(queries)
    # The general path adds up the spellings of yes and no.
    assert list(general.margins(queries)) == [pytest.approx(own, abs=0.15)]
    assert general._chat.reuses_photo


# The longer premise has more tokens than DeBERTa has distances.
@pytest.mark.parametrize("repeats", [1, 40])
@pytest.mark.parametrize("model", [SNLI_TEXT_MODEL, BASE_TEXT_MODEL])
def test_premise_scores_are_those_of_the_plain_model(repeats, model):
    premise, claim = " ".join([PREMISE] * repeats), "The beagle is chasing a ball."
    plain = pipeline(
        "text-classification", str(hub.model_folder(model)), device="cpu", dtype="float32"
    )
    expected = {
        row["label"]: math.log(row["score"])
        for row in plain({"text": premise, "text_pair": claim}, top_k=3)
    }
    assert CrossEncoder(model, CPU).infer([(premise, claim)]) == [
        pytest.approx(expected, abs=0.001)
    ]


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
    long = "dog " * 600
    rows = [Example("A dog.", premise=long), Example(long, image=flower)]
    judge = groundnli.load_judge(whole=True, trust="premise")
    *failed, fine = judge.check_many([*rows, Example("A flower.", image=flower)])
    assert all("reads at most 512" in verdict.error for verdict in failed)
    assert fine.label == "entailment"


def test_special_tokens_in_a_claim_are_text(judge):
    scorer = judge.judge._scoring.models.text()._network
    ids = scorer._tokenizer.encode(scorer._as_text("a [SEP] b[CLS]"), add_special_tokens=False)
    assert not set(ids) & set(scorer._tokenizer.all_special_ids)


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
        "a bicycle",
    )
    assert judge.check("There is no flower.", image=flower).label == "contradiction"
    assert judge.check("There is no bicycle.", image=flower).label == "entailment"


def test_photos_that_are_encoded_together_score_as_alone(flower, pagoda):
    backend = SmolVLM(SMALL_VISION_MODEL, CPU, QUESTION_LEAD)
    queries = [Query(photo, [question_about("A flower.")]) for photo in (flower, pagoda)]
    alone = list(backend.margins(queries))
    del backend._openings
    backend.photos_at_once = 8
    assert list(backend.margins(queries)) == [pytest.approx(own, abs=0.001) for own in alone]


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
        ("flower, orange, 4k, stock photo, masterpiece", None, "entailment"),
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
