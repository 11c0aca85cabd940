"""A seeded fuzz of all that reads a claim's text, and how its time grows with the text.

python benchmarks/splitter_fuzz.py [--texts 20000]
"""

import argparse
import random
import time

from groundnli.claims.negation import assertions_of
from groundnli.claims.repairing import proposed_repair
from groundnli.claims.splitting import split_claim
from groundnli.core.parts import Part
from groundnli.judging.features.exact import exact_features, key_features, respelt, worked_out
from groundnli.judging.features.passages import passages_in
from groundnli.judging.features.retrieval import Index
from groundnli.values.unseeable import is_unseeable, quotations_in

NOUNS = ("zebra", "lamp")
BITS = [
    *"""a the It they is are has not no n't without and but or nor which who with yes Yes how many
    what likely Sure thanks Here description image 2 0 -12% $4.2 million kg 10:30 pm May 2011 A B
    than most cheapest absent such as null true <think> </think> <br>
    [1] (C) 1. A-12 \u00b2""".split(),
    *',.?!:;|#*->"()[]{}`_\\',
    *("\n", "\n\n", "\r\n", "\n- ", "\n  - ", "\n## ", "\n1. ", "**", "\n```\n", "\n|---|---|\n"),
    *("\n| ", " |\n", '{"', '": "', '", "', '"}', '": ["', '"]'),
]
GROWING = {
    "prose": "A man holds a cup, while a dog sleeps. It is red. ",
    "commas": "ok, ",
    "one sentence": "a dog with no hat and a cat ",
    "a list": "- **Dog:** brown\n",
    "a table": "| a | b |\n|---|---|\n| dog | red |\n",
    "JSON": '{"dog": "red"}\n',
    "brackets": "[(",
}


def random_texts(count, seed):
    """Pairs of a claim and of a text that serves as its question and its premise."""
    draw = random.Random(seed)

    def text():
        bits = draw.choices([*BITS, *NOUNS * 6, chr(draw.randrange(0x3000))], k=draw.randint(1, 30))
        return draw.choice([" ", " ", ""]).join(bits)

    return [(text() + draw.choice(NOUNS), text() + draw.choice("?.")) for _ in range(count)]


def exercise(claim, other):
    pieces, index = split_claim(claim, other), Index(passages_in(other, ()), None)
    for statement in (piece.statement for piece in pieces):
        read = index.nearest(respelt(statement, index), 5)
        exact_features(statement, index, read, other)
        for work in (assertions_of, is_unseeable, quotations_in):
            work(statement)
        for work in (key_features, worked_out):
            work(statement, index)
    labels = ("contradiction", "entailment")
    proposed_repair(claim, [Part(p.start, p.end, labels[n % 2]) for n, p in enumerate(pieces)])
    return pieces


def seconds(text):
    start = time.process_time()
    split_claim(text)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=20000)
    texts, crashes = random_texts(parser.parse_args().texts, seed=1), 0
    for claim, other in texts:
        try:
            exercise(claim, other)
        except Exception as error:
            crashes += 1
            print(repr(error), repr(claim), repr(other))
    print(f"{crashes} crashes in {len(texts):,} texts")
    for name, unit in GROWING.items():
        short, long = (seconds(unit * (size // len(unit))) for size in (10_000, 100_000))
        print(f"{name}: {short:.2f} s for 10,000 characters, {long / short:.1f} times that for ten")


if __name__ == "__main__":
    main()
