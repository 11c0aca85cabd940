"""The methods that groundnli is measured against. Each gives a function that scores examples."""

import torch
from more_itertools import map_reduce
from PIL import Image
from transformers import AutoModel, AutoModelForImageTextToText, AutoProcessor

from groundnli.judging.backends import DEFAULT_VISION_MODEL, SNLI_TEXT_MODEL
from groundnli.judging.features.prompts import question_about

SIGLIP = "google/siglip2-base-patch16-224"


def plain_loop(dtype):
    """VQAScore's method with our model: image splitting off, and one whole pass a claim.

    `keep_photo` reuses the vision tower's output for a photo, which gives the same scores sooner.
    """
    processor = AutoProcessor.from_pretrained(DEFAULT_VISION_MODEL, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(DEFAULT_VISION_MODEL, dtype=dtype)
    yes, no = (processor.tokenizer.encode(word)[0] for word in (" Yes", " No"))

    @torch.inference_mode()
    def score(example, kept):
        question = {"type": "text", "text": question_about(example.claim)}
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": [{"type": "image"}, question]}], add_generation_prompt=True
        )
        inputs = processor(text=prompt, images=[Image.open(example.image)], return_tensors="pt")
        if example.image not in kept:
            kept[example.image] = model.get_image_features(
                inputs["pixel_values"], inputs["pixel_attention_mask"]
            ).pooler_output
        tokens = inputs["input_ids"]
        words = model.get_input_embeddings()(tokens)
        words[tokens == model.config.image_token_id] = kept[example.image][0]
        output = model(inputs_embeds=words, logits_to_keep=1)
        return float(output.logits[0, -1, yes] - output.logits[0, -1, no])

    def score_all(examples, keep_photo=False):
        kept = {}
        return [score(example, kept if keep_photo else {}) for example in examples]

    return score_all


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
