"""How often a simulated rating study with no true effect is called significant.

python benchmarks/simulated_studies.py [--studies 200]
"""

import argparse
import math
import random

from groundnli.research.studies.design import latin_square
from groundnli.research.studies.mixed_models import contrast
from groundnli.research.studies.responses import SCALE, Response


def simulated_answers(effects, seed, slope_sd=0.4, people=20, items=90):
    """effects: each condition's log-odds of "totally". No real person gave these answers."""
    draw = random.Random(seed)

    def random_effects(count, sd):
        # Each condition gets its share, so that a difference of two has the slope's SD.
        intercepts = [draw.gauss(0, sd) for _ in range(count)]
        return [{c: i + draw.gauss(0, slope_sd / 2**0.5) for c in effects} for i in intercepts]

    of_person, of_item = random_effects(people, 0.6), random_effects(items, 0.8)
    groups, answers = latin_square(items, list(effects)), []
    for person in range(people):
        for item, condition in groups[person % len(groups)]:
            odds = math.exp(
                effects[condition] + of_person[person][condition] + of_item[item][condition]
            )
            answer = SCALE[0] if draw.random() < odds / (1 + odds) else draw.choice(SCALE[1:])
            answers.append(Response(f"p{person}", f"i{item}", condition, answer))
    return answers


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    studies = parser.parse_args().studies
    null = dict.fromkeys(["both", "photo", "text"], 0.3)
    fits = [contrast(simulated_answers(null, seed), "both", "text") for seed in range(studies)]
    for name, count in {
        "significant at 0.05": sum(fit["p"] < 0.05 for fit in fits),
        "dropped a slope": sum(bool(fit["dropped"]) for fit in fits),
        "singular": sum(fit["singular"] for fit in fits),
    }.items():
        print(f"{name}: {count} of {studies}")


if __name__ == "__main__":
    main()
