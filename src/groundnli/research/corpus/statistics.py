"""What a corpus holds: labels, sentence lengths and photos."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from statistics import fmean
from typing import Any

from groundnli.core.examples import Example
from groundnli.core.labels import LABELS, gold_name
from groundnli.trained.words.vocabulary import tokenize


def corpus_statistics(splits: Mapping[str, Iterable[Example]]) -> dict[str, Any]:
    lengths: dict[str, Counter[int]] = {"premise": Counter(), "hypothesis": Counter()}
    photos: dict[str, set[str]] = {}
    counts = {}
    for split, examples in splits.items():
        labels = Counter(dict.fromkeys(map(str, LABELS), 0))
        photos[split] = set()
        for example in examples:
            labels["unlabelled" if example.label is None else gold_name(example.label)] += 1
            photos[split].update(filter(None, [example.photo_name]))
            for name, text in (("premise", example.premise), ("hypothesis", example.claim)):
                lengths[name].update([len(tokenize(text))] if text else [])
        counts[split] = {"pairs": labels.total(), "labels": labels, "photos": len(photos[split])}
    return {
        "splits": counts,
        "shared_photos": [
            {"a": a, "b": b, "photos": len(photos[a] & photos[b])}
            for a, b in combinations(photos, 2)
        ],
        "lengths": {name: dict(sorted(seen.items())) for name, seen in lengths.items()},
        "mean_lengths": {name: fmean(seen.elements()) for name, seen in lengths.items() if seen},
    }
