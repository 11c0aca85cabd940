"""Photo claims a second for each preset and peer, at 1, 3 and 15 claims a photo.

python benchmarks/photo_speed.py TABLE --images DIR [--photos 4]
"""

import argparse
import time
from functools import partial
from itertools import islice

import peers
from more_itertools import unique_everseen

import groundnli

CLAIMS_A_PHOTO = (1, 3, 15)
PLAIN_CLAIMS = 5
"""The plain loop shares nothing between claims, so a few of them give its speed."""


def preset(name):
    judge = groundnli.load_judge(use="image", preset=name, device="cpu")
    return lambda examples: list(judge.check_many(examples))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--images", required=True)
    parser.add_argument("--photos", type=int, default=4)
    arguments = parser.parse_args()

    rows = [row for row in groundnli.read_examples(arguments.table, arguments.images) if row.image]
    photos = unique_everseen(row.image for row in rows if row.image.exists())
    claims = unique_everseen(row.claim for row in rows)
    warm_up, *trials = (
        [
            groundnli.Example(claim, image=photo)
            for photo in islice(photos, photo_count)
            for claim in islice(claims, count)
        ]
        for photo_count, count in [(1, 2), *((arguments.photos, n) for n in CLAIMS_A_PHOTO)]
    )
    methods = {"plain loop": peers.plain_loop, "SigLIP2 cosine": peers.siglip_cosine}
    methods |= {name: partial(preset, name) for name in ("fast", "balanced", "accurate")}
    plain = {}
    for name, load in methods.items():
        score = load()
        score(warm_up)
        for count, examples in zip(CLAIMS_A_PHOTO, trials, strict=True):
            timed = examples[:PLAIN_CLAIMS] if name == "plain loop" else examples
            start = time.perf_counter()
            score(timed)
            rate = len(timed) / (time.perf_counter() - start)
            times = rate / plain.setdefault(count, rate)
            print(f"{name}, {count} a photo: {rate:.2f} claims a second ({times:.1f} times)")


if __name__ == "__main__":
    main()
