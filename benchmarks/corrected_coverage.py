"""How often the corrected rate's interval covers the truth, in 500 random samples of 100.

python benchmarks/corrected_coverage.py RESULTS

RESULTS is of a file with true/false labels, which stand in for the reviewer.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from groundnli.evaluation.statistics.assisted import assisted_rate
from groundnli.formats.results import read_results


def simulated(wrong, doubt, samples=500, size=100):
    """The coverage, the mean width, and that of Wilson's interval on the sample alone."""
    draw, rows = np.random.default_rng(0), []
    for _ in range(samples):
        chosen = draw.choice(len(wrong), size, replace=False)
        _, (low, high) = assisted_rate(wrong[chosen], doubt[chosen], doubt)
        own = binomtest(int(wrong[chosen].sum()), size).proportion_ci(method="wilson")
        rows.append((low <= wrong.mean() <= high, high - low, own.high - own.low))
    return np.mean(rows, axis=0).tolist()


def main():
    verdicts = list(read_results(Path(sys.argv[1])))
    is_wrong = np.array([str(v.example.extra["label"]).lower() == "false" for v in verdicts])
    doubts = np.array([1 - verdict.support for verdict in verdicts])
    for rate in (0.05, 0.2, 0.5):
        # So many that a sample is a small share of them, and gains nothing from that.
        weights = np.where(is_wrong, rate / is_wrong.sum(), (1 - rate) / (~is_wrong).sum())
        rows = np.random.default_rng(0).choice(len(verdicts), 50_000, p=weights)
        covered, width, own = simulated(is_wrong[rows].astype(float), doubts[rows])
        print(f"{rate:.0%} wrong: covers {covered:.1%}; width {width:.3f}, against {own:.3f}")


if __name__ == "__main__":
    main()
