import os
import re
import signal
import time
from pathlib import Path

from groundnli import LABELS, Generator, Judge, Sentence, Verdict
from groundnli.claims.sentences import sentence_spans
from groundnli.core.errors import PhotoError
from groundnli.core.parts import Part
from groundnli.formats.photos import open_photo

COLOURS = ("red", "green", "blue")


def leaning(label, probability=0.8):
    return {name: probability if name == label else (1 - probability) / 2 for name in LABELS}


def write(path, *lines):
    Path(path).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return Path(path)


def colour_of(photo):
    pixel = open_photo(photo).getpixel((0, 0))
    return COLOURS[pixel.index(max(pixel))]


class WordJudge(Judge):
    """A claim follows if it names the colour that the photo has, or else that the premise names."""

    signature = "words"

    def __init__(self):
        self.seen = []
        self.interrupt_after = None

    def check_many(self, examples):
        for example in examples:
            if len(self.seen) == self.interrupt_after:
                raise KeyboardInterrupt
            self.seen.append(example)
            try:
                facts = {"image": colour_of(example.image)} if example.image else {}
            except PhotoError as error:
                yield Verdict(example, error=str(error))
                continue
            if example.premise:
                facts["premise"] = example.premise
            evidence = {source: self._weigh(example.claim, facts[source]) for source in facts}
            yield Verdict.from_probabilities(example, next(iter(evidence.values())), evidence)

    def _weigh(self, claim, fact):
        named = [colour for colour in COLOURS if colour in claim]
        if not named:
            return leaning("neutral")
        return leaning("entailment" if named[0] in fact else "contradiction")


class Listed(Generator):
    """Proposes the same sentences, whatever it is asked."""

    def __init__(self, *texts):
        self.texts, self.asked = texts, []

    def generate_many(self, requests, n=1):
        for request in requests:
            self.asked.append(request)
            yield [Sentence(text, request.label) for text in self.texts[:n]]


class DiesOnce(WordJudge):
    """Kills its process in the middle of a batch, the first time that any does."""

    def check_many(self, examples):
        for verdict in super().check_many(examples):
            if len(self.seen) == 10 and not Path("died").exists():
                Path("died").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            yield verdict


class PartJudge(WordJudge):
    """Cuts a claim into sentences. What is cosy is a comment, and what is slow takes its time."""

    gives_parts = True

    def check_many(self, examples):
        for example in examples:
            time.sleep(0.3 * example.claim.count("slow"))
            try:
                yield self.claim_model.verdict(
                    example, [self._part(example, *s) for s in sentence_spans(example.claim)]
                )
            except PhotoError as error:
                yield Verdict(example, error=str(error))

    def _part(self, example, start, end):
        if "cosy" in (text := example.claim[start:end]):
            return Part(start, end)
        facts = {"image": example.image and colour_of(example.image), "premise": example.premise}
        evidence = {source: self._weigh(text, fact) for source, fact in facts.items() if fact}
        labels = [max(said, key=said.get) for said in evidence.values()]
        colour = re.compile(rf"\b(?:{'|'.join(COLOURS)})\b").search(example.claim, start, end)
        return Part(
            *(start, end, labels[0], leaning(labels[0])),
            evidence=evidence,
            conflict={"entailment", "contradiction"} == set(labels),
            failed=(colour.span(),) if labels[0] == "contradiction" else (),
            passages=tuple(sentence_spans(example.premise))[-1:] if example.premise else (),
        )
