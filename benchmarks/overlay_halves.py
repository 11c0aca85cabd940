"""On two photos side by side, how much of the overlay falls on the half that a claim is about.

python benchmarks/overlay_halves.py [--save DIR]
"""

import argparse
from pathlib import Path

from PIL import Image
from sklearn.datasets import load_sample_image

import groundnli
from groundnli.workflows.explaining import Occlusion

CLAIMS = {"china.jpg": "There is a pagoda.", "flower.jpg": "There is an orange flower."}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", type=Path)
    folder, judge = parser.parse_args().save, groundnli.load_judge()
    picture = Image.new("RGB", (1280, 427))
    for place, name in enumerate(CLAIMS):
        picture.paste(Image.fromarray(load_sample_image(name)), (640 * place, 0))
    for place, claim in enumerate(CLAIMS.values()):
        occlusion = Occlusion(judge, groundnli.Example(claim, image=picture))
        list(occlusion.steps())
        columns = occlusion.heat().sum(axis=0)
        left = (columns[:2].sum() + columns[2] / 2) / columns.sum()
        print(f"{claim} {1 - left if place else left:.0%} on its own half")
        if folder:
            occlusion.overlay().save(folder / f"overlay{place}.png")


if __name__ == "__main__":
    main()
