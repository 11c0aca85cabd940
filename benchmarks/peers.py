"""The methods that groundnli is measured against. Each gives a function that scores examples."""

import torch
from more_itertools import map_reduce
from PIL import Image
from transformers import AutoModel, AutoModelForImageTextToText, AutoProcessor

from groundnli import LABELS, Judge, Verdict
from groundnli.judging.models import DEFAULT_VISION_MODEL, SNLI_TEXT_MODEL
from groundnli.judging.readers.prompts import question_about

SIGLIP = "google/siglip2-base-patch16-224"


def plain_loop():
    """VQAScore's method with our model: fp32, image splitting off, one pass a claim."""
    processor = AutoProcessor.from_pretrained(DEFAULT_VISION_MODEL, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(DEFAULT_VISION_MODEL, dtype=torch.float32)
    yes, no = (processor.tokenizer.encode(word)[0] for word in (" Yes", " No"))

    @torch.inference_mode()
    def score(example):
        question = {"type": "text", "text": question_about(example.claim)}
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": [{"type": "image"}, question]}], add_generation_prompt=True
        )
        inputs = processor(text=prompt, images=[Image.open(example.image)], return_tensors="pt")
        logits = model(**inputs).logits[0, -1]
        return float(logits[yes] - logits[no])

    return lambda examples: [score(example) for example in examples]


def siglip_cosine():
    """CLIPScore's method, in fp32, with each photo encoded once."""
    processor, model = AutoProcessor.from_pretrained(SIGLIP), AutoModel.from_pretrained(SIGLIP)

    @torch.inference_mode()
    def score(examples):
        cosines = {}
        for photo, claims in map_reduce(examples, lambda e: e.image, lambda e: e.claim).items():
            inputs = processor(
                text=[claim.lower() for claim in claims],
                images=Image.open(photo).convert("RGB"),
                padding="max_length",
                max_length=64,
                truncation=True,
                return_tensors="pt",
            )
            output = model(**inputs)
            own = (output.text_embeds @ output.image_embeds[0]).tolist()
            cosines |= {(photo, claim): cosine for claim, cosine in zip(claims, own, strict=True)}
        return [cosines[example.image, example.claim] for example in examples]

    return score


def cross_encoder():
    """Needs sentence-transformers. Gives labels."""
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(SNLI_TEXT_MODEL, device="cpu")
    names = model.model.config.id2label
    return lambda rows: [
        names[n] for n in model.predict([(e.premise, e.claim) for e in rows]).argmax(1)
    ]


class CosineJudge(Judge):
    """For `groundnli evaluate --judge peers:CosineJudge`. Only its ranking means anything."""

    sources = needs = frozenset({"image"})

    def __init__(self):
        self._score = siglip_cosine()

    def check_many(self, examples):
        examples = list(examples)
        for example, cosine in zip(examples, self._score(examples), strict=True):
            shares = (1 + cosine) / 2, 0, (1 - cosine) / 2
            yield Verdict.from_probabilities(example, dict(zip(LABELS, shares, strict=True)))
