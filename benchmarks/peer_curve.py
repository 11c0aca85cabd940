"""SugarCrepe AUROC and claims a second, for each preset and each peer.

python benchmarks/peer_curve.py DATA [METHOD ...] [--llama FOLDER] [--only speed|quality]

Speed is timed in turns, on --photos photos with three captions each. FOLDER is what
get_llama_server.sh made.
"""

import argparse
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import peers
import torch
from claim_sets import labelled
from more_itertools import divide, flatten, map_reduce
from served_quality import free_port, llama_server
from sklearn.metrics import roc_auc_score

import groundnli

ROUNDS = 3


def ours(**settings):
    judge = groundnli.load_judge(use="image", device="cpu", **settings)
    return lambda examples: [verdict.support for verdict in judge.check_many(examples)]


def served(folder, servers):
    port = free_port()
    servers.enter_context(llama_server(folder, port))
    return ours(
        endpoint=f"http://127.0.0.1:{port}/v1", vision_model="smolvlm", preset="fast", concurrency=1
    )


def show_speeds(methods, photos, count):
    """A plain loop shares nothing between claims, so one a photo gives its speed."""
    spare, *photos = (own for own in photos if len(own) >= 3)
    for score in methods.values():
        score(spare[:1])
    claims, seconds = dict.fromkeys(methods, 0), dict.fromkeys(methods, 0)
    for turn, share in enumerate(map(list, divide(ROUNDS, photos[:count]))):
        for name in list(methods)[:: -1 if turn % 2 else 1]:
            rows = list(flatten(own[: 1 if name.startswith("plain") else 3] for own in share))
            start = time.perf_counter()
            methods[name](rows)
            seconds[name] += time.perf_counter() - start
            claims[name] += len(rows)
    for name in methods:
        print(f"{name}: {claims[name] / seconds[name]:.2f} claims a second", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("methods", nargs="*")
    parser.add_argument("--llama", type=Path)
    parser.add_argument("--photos", type=int, default=30)
    parser.add_argument("--only", choices=["speed", "quality"])
    arguments = parser.parse_args()
    rows = labelled(arguments.data / "sugarcrepe/test.tsv", arguments.data / "sugarcrepe/photos")
    photos = list(map_reduce(rows, lambda row: row.image).values())
    with ExitStack() as servers:
        loaders = {
            "plain-float32": partial(peers.plain_loop, torch.float32),
            "plain-bfloat16": partial(peers.plain_loop, torch.bfloat16),
            "siglip2": peers.siglip_cosine,
            **({"llama": partial(served, arguments.llama, servers)} if arguments.llama else {}),
            **{name: partial(ours, preset=name) for name in ("fast", "balanced", "accurate")},
        }
        methods = {name: loaders[name]() for name in arguments.methods or loaders}
        if arguments.only != "quality":
            show_speeds(methods, photos, arguments.photos)
        for name, score in methods.items() if arguments.only != "speed" else ():
            keep = {"keep_photo": True} if name.startswith("plain") else {}
            scores = score(rows := list(flatten(photos)), **keep)
            print(f"{name}: AUROC {roc_auc_score([r.label for r in rows], scores):.3f}", flush=True)


if __name__ == "__main__":
    main()
