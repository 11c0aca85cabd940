"""The server's latency on a new and a known photo, then eight clients for a minute.

python benchmarks/server_load.py PHOTO_DIR [--seconds 60]
"""

import argparse
import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from statistics import median

import httpx
from servers import running

CLIENTS = 8
PHOTOS_TIMED = 26
"""More than the server keeps encoded, so that its memory has settled before the load starts."""


def gigabytes(process):
    return (
        int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1e6
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    photos = iter(sorted(arguments.photos.glob("*.jpg")))

    with running("serve") as (address, server), httpx.Client(base_url=address, timeout=300) as http:

        def check(photo, claim):
            return http.post(
                "/v1/check", data={"claims": [claim]}, files={"image": photo.read_bytes()}
            )

        claims = "A person is standing in a room.", "A dog is sleeping on the floor."
        times = [
            [check(photo, claim).elapsed.total_seconds() for claim in claims]
            for photo, _ in zip(photos, range(PHOTOS_TIMED), strict=False)
        ]
        first, second = map(median, zip(*times, strict=True))
        print(
            f"first claim {first:.2f} s, second {second:.2f} s: {second / first:.2f} of the first"
        )

        end = time.monotonic() + arguments.seconds

        def client(number):
            outcomes = []
            for turn in count():
                if time.monotonic() > end:
                    return outcomes
                claim = f"There are {turn} people near door {number}."
                response = check(next(photos), claim)
                own = response.is_success and response.json()["verdicts"][0]["claim"] == claim
                outcomes.append(f"{response.status_code}, {'its own' if own else 'not its own'}")

        with ThreadPoolExecutor(CLIENTS) as pool:
            results, memory = pool.map(client, range(CLIENTS)), []
            while time.monotonic() < end:
                memory.append(f"{gigabytes(server):.2f}")
                time.sleep(arguments.seconds / 6)
            print(dict(Counter(outcome for own in results for outcome in own)))
        print("memory, GB:", *memory, f"{gigabytes(server):.2f}")


if __name__ == "__main__":
    main()
