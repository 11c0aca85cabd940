"""How long the review page takes over each of 100 decisions, on 100,000 rows.

python benchmarks/review_speed.py RESULTS --images DIR

The rows of RESULTS, which `check` wrote as JSON Lines, are repeated. A wait lasts from the key
until the decision is on disk and the next row is chosen. It needs Chromium.
"""

import argparse
import json
import shutil
import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright
from servers import running

ROWS, DECISIONS = 100_000, 100
WAIT = """async done => {
  const start = performance.now();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "k", bubbles: true }));
  const progress = document.getElementById("progress");
  while (document.body.ariaBusy === "true" || !progress.textContent.startsWith(`${done} of`)) {
    await new Promise(setTimeout);
  }
  return performance.now() - start;
}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--images", required=True)
    arguments = parser.parse_args()
    records = list(map(json.loads, arguments.results.read_text().splitlines()))
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        with (results := Path(scratch, "results.jsonl")).open("w") as file:
            for number, record in zip(range(ROWS), cycle(records)):
                print(json.dumps(record | {"id": str(number), "source": None}), file=file)
        start = time.perf_counter()
        with running("review", results, "--images", arguments.images) as (address, _):
            print(f"first opening: {time.perf_counter() - start:.0f} s")
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            page.wait_for_selector(".current img")
            waits = []
            for done in range(1, DECISIONS + 1):
                page.wait_for_timeout(300)
                waits.append(page.evaluate(WAIT, done))
    print(f"waits: median {median(waits):.0f} ms, longest {max(waits):.0f} ms")
    print("those over 100 ms:", {n: round(wait) for n, wait in enumerate(waits, 1) if wait > 100})


if __name__ == "__main__":
    main()
