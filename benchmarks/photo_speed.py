"""Photo claims a second: the default judge against a plain transformers loop.

python benchmarks/photo_speed.py DATA --images DIR [--photos 8] [--claims 3]
"""

import argparse
import time
from itertools import islice

import torch
from more_itertools import unique_everseen
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

import groundnli
from groundnli.pretrained.scores import DEFAULT_VISION_MODEL
from groundnli.pretrained.vision_model import QUESTION


def plain_loop():
    """The same model in fp32, image splitting off, one pass a claim."""
    processor = AutoProcessor.from_pretrained(DEFAULT_VISION_MODEL, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(DEFAULT_VISION_MODEL, dtype=torch.float32)
    yes, no = (processor.tokenizer.encode(word)[0] for word in (" Yes", " No"))

    @torch.inference_mode()
    def score(example):
        question = {"type": "text", "text": QUESTION.format(claim=example.claim)}
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": [{"type": "image"}, question]}], add_generation_prompt=True
        )
        inputs = processor(text=prompt, images=[Image.open(example.image)], return_tensors="pt")
        logits = model(**inputs).logits[0, -1]
        return float(logits[yes] - logits[no])

    return lambda examples: [score(example) for example in examples]


def default_judge():
    judge = groundnli.load_judge(use="image", device="cpu")
    return lambda examples: [v.probabilities["entailment"] for v in judge.check_many(examples)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--images", required=True)
    parser.add_argument("--photos", type=int, default=8)
    parser.add_argument("--claims", type=int, default=3, help="claims a photo")
    arguments = parser.parse_args()

    rows = [row for row in groundnli.read_examples(arguments.data, arguments.images) if row.image]
    photos = unique_everseen(row.image for row in rows if row.image.exists())
    warm_up, *photos = islice(photos, arguments.photos + 1)
    claims = (row.claim for row in rows)
    examples = [
        groundnli.Example(claim, image=photo)
        for photo in photos
        for claim in islice(claims, arguments.claims)
    ]

    rates = {}
    for name, load in {"plain loop": plain_loop, "groundnli": default_judge}.items():
        score = load()
        score([groundnli.Example("A dog runs.", image=warm_up)])
        start = time.perf_counter()
        score(examples)
        rates[name] = len(examples) / (time.perf_counter() - start)
        print(f"{name}: {rates[name]:.2f} claims a second")
    print(f"{rates['groundnli'] / rates['plain loop']:.1f} times as fast")


if __name__ == "__main__":
    main()
