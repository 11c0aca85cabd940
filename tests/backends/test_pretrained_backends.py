"""The default models against transformers' own tokenizers, processors and forward passes."""

import numpy as np
import pytest
import torch
import transformers as hf
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image

from groundnli.backends.chat_vision import ChatVision
from groundnli.backends.cross_encoder import CrossEncoder
from groundnli.backends.protocols import Query
from groundnli.backends.sentence_encoder import SentenceEncoder
from groundnli.backends.smolvlm.backend import SmolVLM
from groundnli.backends.smolvlm.processor import Processor
from groundnli.backends.special_tokens import as_text
from groundnli.runtime.hardware import Compute, choose_compute
from groundnli.runtime.hub import model_folder

pytestmark = pytest.mark.model

VISION_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
SMALL_VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
TEXT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TORCH = Compute("cpu", "torch")
LEAD, REQUEST = "Does this image show", "Describe this image in one short sentence."
QUESTIONS = [f'{LEAD} "{claim}"? Answer yes or no.' for claim in ("A flower.", "Two dogs play")]
ONE_SQUARE = {"do_image_splitting": False, "size": {"longest_edge": 512}}
PIECES = ["a", " dog", "'s", "12", "½", " ", "\n", "\t", "\u200b", "\xa0", "é", "犬", "🐕", "."]
TEXTS = st.lists(st.sampled_from([*PIECES, "<image>", "[SEP]"]) | st.text(max_size=3)).map("".join)


def chat_prompt(processor, request):
    content = [{"type": "image"}, {"type": "text", "text": request}]
    messages = [{"role": "user", "content": content}]
    return processor.apply_chat_template(messages, add_generation_prompt=True)


@pytest.fixture(scope="module")
def processors():
    folder = model_folder(VISION_MODEL)
    return Processor(folder, LEAD), hf.AutoProcessor.from_pretrained(folder, **ONE_SQUARE)


@pytest.fixture(scope="module")
def text_backend():
    return CrossEncoder(TEXT_MODEL, choose_compute("cpu"))


@pytest.fixture(scope="module")
def text_tokenizer():
    return hf.AutoTokenizer.from_pretrained(model_folder(TEXT_MODEL))


@pytest.fixture(scope="module")
def square(flower):
    return Image.open(flower).resize((512, 512), Image.Resampling.LANCZOS)


def test_smolvlms_prompt_and_pixels_are_those_of_transformers(processors, flower, square):
    ours, theirs = processors
    expected = theirs(text=chat_prompt(theirs, f"{LEAD} it?"), images=[square], return_tensors="np")
    ids = ours.photo_prompt + ours.encode(" it?") + ours.answer_prompt
    assert ids == expected["input_ids"][0].tolist()
    assert np.array_equal(ours.pixels(flower), expected["pixel_values"][0, 0])


@settings(max_examples=300)
@given(text=TEXTS)
@example(text="in  1990")
def test_smolvlms_tokens_are_those_of_transformers(processors, text):
    ours, theirs = processors
    assert ours.encode(text) == theirs.tokenizer.encode(text, split_special_tokens=True)


@settings(max_examples=300)
@given(premise=TEXTS, claim=TEXTS.filter(bool))
@example(premise="a [SEP] b[CLS]", claim=" a dog\u200b")
def test_debertas_tokens_are_those_of_transformers(text_backend, text_tokenizer, premise, claim):
    ids = text_backend._model.tokenize(premise, claim)["input_ids"]
    texts = (as_text(text, text_tokenizer.all_special_tokens) for text in (premise, claim))
    assert ids == text_tokenizer.encode(*texts)
    assert ids.count(text_tokenizer.sep_token_id) == 2


@torch.inference_mode()
def test_premise_scores_are_those_of_the_plain_model(text_backend, text_tokenizer):
    folder = model_folder(TEXT_MODEL)
    model = hf.AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    in_torch = CrossEncoder(TEXT_MODEL, TORCH)
    for repeats in (1, 40):  # The longer premise has more tokens than DeBERTa has distances.
        pair = ("A beagle races over a lawn. " * repeats, "The beagle is chasing a ball.")
        logprobs = model(**text_tokenizer(*pair, return_tensors="pt")).logits[0].log_softmax(0)
        expected = {label: float(logprobs[n]) for n, label in model.config.id2label.items()}
        assert in_torch.infer([pair]) == [pytest.approx(expected, abs=0.001)]
        assert text_backend.infer([pair]) == [pytest.approx(expected, abs=0.3, rel=0.15)]


@torch.inference_mode()
def test_sentence_vectors_are_those_of_the_plain_model():
    folder, texts = model_folder(ENCODER), ["A dog runs in the café.", "It feels calm " * 20]
    tokenizer, model = (
        hf.AutoTokenizer.from_pretrained(folder),
        hf.AutoModel.from_pretrained(folder),
    )
    for text, vectors in zip(texts, SentenceEncoder(ENCODER, "cpu").encode(texts), strict=True):
        states = model(**tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        assert vectors == pytest.approx(np.stack([states.mean(0), states.amax(0)]), abs=1e-4)


@pytest.fixture(scope="module")
def small():
    return SmolVLM(SMALL_VISION_MODEL, TORCH, LEAD)


@torch.inference_mode()
def test_packed_claims_score_as_in_a_plain_pass_and_the_photo_is_encoded_once(small, square):
    blank, caption, encodings = Image.new("RGB", (512, 512), "grey"), " Two dogs play", []
    small._model._body.connector.register_forward_hook(lambda *_: encodings.append(1))
    list(small.margins([Query(square, ["<image> <end_of_utterance>"])]))
    questions = [QUESTIONS[0], "Is it a flower?"]
    query = Query(square, questions, [["A", "flower."], caption.split()])
    ((margins, *logprobs),) = small.weigh([query], REQUEST)
    assert next(small.margins([query])) == pytest.approx(margins, abs=0.001)
    assert len(encodings) == len([square, blank])

    folder = model_folder(SMALL_VISION_MODEL)
    processor = hf.AutoProcessor.from_pretrained(folder, **ONE_SQUARE)
    model = hf.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)

    def plain_pass(request, answer="", photo=square):
        text = chat_prompt(processor, request) + answer
        inputs = processor(text=text, images=[photo], return_tensors="pt")
        return model(**inputs).logits[0].log_softmax(-1)

    yes, no = processor.tokenizer.encode(" Yes No")
    for question, margin in zip(questions, margins, strict=True):
        last = plain_pass(question)[-1]
        assert margin == pytest.approx(float(last[yes] - last[no]), abs=0.001)
    ids = processor.tokenizer.encode(caption)
    for photo, (_, ours) in zip((square, blank), logprobs, strict=True):
        rows = plain_pass(REQUEST, caption, photo)[-len(ids) - 1 : -1]
        assert ours == pytest.approx(rows[range(len(ids)), ids].tolist(), abs=0.001)


def test_smolvlm_scores_alike_by_the_general_path_and_by_its_own(small, square, tmp_path):
    source = model_folder(SMALL_VISION_MODEL)
    for file in ("model.safetensors", "config.json"):
        (tmp_path / file).symlink_to(source / file)
    hf.AutoProcessor.from_pretrained(source, **ONE_SQUARE).save_pretrained(tmp_path)
    general, queries = ChatVision(str(tmp_path), TORCH), [Query(square, QUESTIONS)]
    # The general path adds up the spellings of yes and no.
    assert next(general.margins(queries)) == pytest.approx(next(small.margins(queries)), abs=0.15)
    assert general._model.reuses_photo
