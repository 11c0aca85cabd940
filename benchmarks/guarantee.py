"""Simulated reviews of `filter --max-wrong`, on the judge's real scores.

python benchmarks/guarantee.py DATA

DATA has sugarcrepe/. Each data set draws its rows from the scores of its true and false captions.
"""

import argparse
from pathlib import Path

import claim_sets
import numpy as np

import groundnli
from groundnli.evaluation.statistics.guarantee import safe_cut_off


def simulated(true, false, reviews=1000, rows=10_000, wrong=0.15, bound=0.1, labels=500):
    """The share of reviews whose bound fails, and the rows kept as a share of the most possible."""
    random, failed, kept = np.random.default_rng(0), 0, []
    is_wrong = np.arange(rows) < wrong * rows
    for _ in range(reviews):
        supports = np.where(is_wrong, random.choice(false, rows), random.choice(true, rows))
        sample = random.choice(rows, labels, replace=False)
        cut_off = safe_cut_off(supports, supports[sample], is_wrong[sample], bound)
        stays = supports >= (np.inf if cut_off is None else cut_off)
        failed += is_wrong[stays].sum() > bound * stays.sum()
        order = np.argsort(-supports)
        is_cut = np.append(np.diff(supports[order]) < 0, True)
        sizes = np.arange(1, rows + 1)
        kept.append(stays.sum() / sizes[is_cut & (is_wrong[order].cumsum() <= bound * sizes)].max())
    return failed / reviews, float(np.mean(kept))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rows = claim_sets.captions(parser.parse_args().data, "test")
    verdicts = list(groundnli.load_judge().check_many(rows))
    true, false = ([v.support for v in verdicts if v.example.label is own] for own in (True, False))
    print("The bound fails in {:.1%}. It keeps {:.0%} of the most.".format(*simulated(true, false)))


if __name__ == "__main__":
    main()
