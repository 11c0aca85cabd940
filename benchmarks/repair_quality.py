"""How much false text `filter --repair` removes, and how much of the rest it keeps.

python benchmarks/repair_quality.py RESULTS

RESULTS is of a file with `spans`. Text is counted in letters and digits.
"""

import sys
from collections import Counter
from pathlib import Path

from groundnli.claims.repairing import cuts_in
from groundnli.formats.results import read_results


def main():
    counts = Counter()
    for verdict in read_results(Path(sys.argv[1])):
        claim, spans = verdict.example.claim, verdict.example.extra["spans"]
        false = {n for s in spans if s["kind"] == "false" for n in range(s["start"], s["end"])}
        passes = verdict.label != "contradiction"
        cuts = [] if passes else cuts_in(claim, verdict.parts)
        cuts = [(0, len(claim))] if cuts is None else cuts
        gone = {n for start, end in cuts for n in range(start, end)}
        for n in (n for n, character in enumerate(claim) if character.isalnum()):
            counts["repairing", n in false, n in gone] += 1
            counts["dropping rows", n in false, not passes] += 1
    for way in ("repairing", "dropping rows"):
        removed = counts[way, True, True] / (counts[way, True, True] + counts[way, True, False])
        kept = counts[way, False, False] / (counts[way, False, False] + counts[way, False, True])
        print(f"{way}: removes {removed:.1%} of the false text, and keeps {kept:.1%} of the rest")


if __name__ == "__main__":
    main()
