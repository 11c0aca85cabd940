"""A program written against release 8888ce2. It uses every name in its docs/python.md.

It may never change: if it fails, groundnli has broken a promise.
"""

from pathlib import Path

import groundnli
from groundnli import LABELS, Example, Generator, GroundnliError, Judge, Sentence, Verdict


class Colours(Judge):
    sources, needs, signature = frozenset({"image", "premise"}), frozenset({"image"}), "colours"

    def check_many(self, examples):
        for example in examples:
            red, _, blue = groundnli.open_photo(example.image).getpixel((48, 48))
            seen = ("red" if red > blue else "blue") in example.claim
            said = dict(zip(LABELS, (0.8, 0.1, 0.1) if seen else (0.1, 0.1, 0.8), strict=True))
            if "?" in example.claim:
                yield Verdict(example, error="it is a question")
            elif "dog" in example.claim:
                yield Verdict(
                    example, "neutral", said, evidence={"image": said}, failed_words=("dog",)
                )
            else:
                yield Verdict.from_probabilities(example, said)


def with_its_own_judge():
    judge = groundnli.load_judge("users_program:Colours", use="image", device="cpu")
    assert (judge.sources, judge.needs) == ({"image"}, {"image"})
    assert judge.signature.startswith("colours")
    for photo in (
        "circle.png",
        Path("circle.png").read_bytes(),
        groundnli.open_photo("circle.png"),
    ):
        verdict = judge.check("It is red.", photo, "A premise.")
        assert (verdict.label, verdict.probabilities["entailment"]) == ("entailment", 0.8)
    example = Example(
        "A dog.", premise="P.", image="circle.png", label="neutral", id="1", caption_id="c",
        group="g", extra={"question": "Why?"},
    )  # fmt: skip
    judged, failed = judge.check_many([example, Example("Red?", image="circle.png")])
    assert (judged.example, judged.failed_words, judged.sentences) == (example, ("dog",), ())
    assert judged.to_dict() == {
        "id": "1", "image": "circle.png", "premise": "P.", "claim": "A dog.", "label": "neutral",
        "probabilities": judged.probabilities, "evidence": dict(judged.evidence),
        "failed_words": ["dog"], "extra": {"question": "Why?"},
    }  # fmt: skip
    assert (failed.label, failed.error) == (None, "it is a question")
    rows = groundnli.read_examples(
        "few.tsv", ".", {"claim": "premise"}, encoding="ascii", labels=[]
    )
    assert [(row.id, row.claim[:5], row.label) for row in rows][-1] == ("9", "A red", LABELS[2])
    try:
        judge.check("It is red.")
    except GroundnliError as error:
        return str(error)


def with_the_pretrained_models():
    judge = groundnli.load_judge(
        name="default", use="both", preset="fast", calibration="fast.json", device="cpu",
        vision_model="HuggingFaceTB/SmolVLM-500M-Instruct",
        text_model="cross-encoder/nli-deberta-v3-small",
    )  # fmt: skip
    verdict = judge.check(claim="A red circle.", image="circle.png", premise="A big red circle.")
    assert (verdict.label, set(verdict.evidence)) == ("entailment", {"image", "premise"})
    generator = groundnli.load_generator(name="default", verify=True, device="cpu", seed=0)
    (sentence,) = generator.generate(None, "A man sits on a red bench.", label="entailment", n=1)
    assert isinstance(generator, Generator)
    assert isinstance(sentence, Sentence)
    told = {"text": sentence.text, "label": "entailment", "probabilities": sentence.probabilities}
    assert sentence.to_dict().items() >= told.items()
    return sentence.label
