"""Rebuild the table of the dev sets' features, and today's columns of the migration's table.

python benchmarks/build_features.py DATA

DATA has answers/, descriptions/, documents/, objects/, records/, snli/, photos/ and sugarcrepe/.
It takes an hour on two cores. The tables hold ids, offsets and numbers, and no text of the data.
"""

import argparse
from bisect import bisect
from dataclasses import replace
from pathlib import Path

import pyarrow
from claim_sets import (
    answers,
    captions,
    changed_sentences,
    copied_sentences,
    description_twins,
    descriptions,
    documents,
    objects,
    records,
    snli,
    titles,
    with_another_caption,
    with_another_snli_caption,
    without,
    wrong_photos,
    wrong_premises,
)
from more_itertools import chunked
from pyarrow import parquet
from pydantic import TypeAdapter

from groundnli.claims.sentences import sentence_spans
from groundnli.core.errors import GroundnliError
from groundnli.core.labels import gold_name
from groundnli.curation.calibrating import fact_label
from groundnli.judging.calibration.migration import OLD_SIGNALS
from groundnli.judging.features.records import Features
from groundnli.judging.pipeline import split_and_read
from groundnli.loading import JudgeSpec

TABLE = Path(__file__).with_name("dev_features.parquet")
READINGS = {
    "fast": {"preset": "fast"},
    "balanced": {},
    "accurate": {"preset": "accurate"},
    "snli": {"trust": "premise"},
    "untouched": {},
}
FEATURES = TypeAdapter(Features)


def dev_sets(data):
    """For each way of reading, its sets."""
    pairs, texts = snli(data, "dev"), documents(data, "dev")
    others, twins = with_another_snli_caption(data, pairs), captions(data, "dev")
    copies = copied_sentences(texts)
    by_photo = {
        "captions": twins,
        "wrong photos": wrong_photos(twins),
        "answers": answers(data, "dev"),
        "descriptions": descriptions(data, "dev"),
        "titles": titles(data, "dev"),
        "wrong titles": wrong_photos(titles(data, "dev")),
        "snli photos": without("premise", pairs),
    }
    by_adapter = by_photo | {"description twins": description_twins(data, "dev")}
    by_premise = {"copies": copies, "snli premises": without("image", pairs)}
    by_both = {"snli both": pairs, "snli other captions": others}
    changed, wrong = changed_sentences(copies), wrong_premises(data, "dev")
    return {
        "fast": by_adapter,
        "balanced": {
            **by_adapter,
            **by_premise,
            **by_both,
            "objects": objects(data, "dev"),
            "documents": texts,
            "training documents": documents(data, "train"),
            "records": records(data, "dev")[::2],
            "changed copies": changed,
            "wrong premises": wrong,
            "captions with a caption": with_another_caption(twins),
        },
        # Its text model is three times as slow.
        "accurate": by_adapter
        | by_premise
        | {
            "documents": texts[::7],
            "records": records(data, "dev")[::24],
            "changed copies": changed[::4],
            "wrong premises": wrong[::6],
        },
        "snli": by_premise | by_both,
        "untouched": by_photo | by_both,
    }


def config_of(reading, backends=None):
    config = JudgeSpec(backends={} if backends is None else backends, **READINGS[reading]).config
    return replace(config, adapter=None) if reading == "untouched" else config


def label_of(fact):
    """A fact of a title that is mostly in a span of the kind "unseeable" is neutral."""
    start, end = fact.piece.start, fact.piece.end
    spans = [(a, b) for a, b, kind in fact.example.spans or () if kind == "unseeable"]
    if sum(max(0, min(b, end) - max(a, start)) for a, b in spans) > (end - start) / 2:
        return "neutral"
    return None if (label := fact_label(fact)) is None else gold_name(label)


def without_text(features):
    photo = tuple(replace(own, weakest_words=None) for own in features.photo)
    premise, printed = numbers_of(features.premise), features.printed
    if printed:
        carrier = printed.carrier and replace(printed.carrier, weakest_words=None)
        unread = ("",) * len(printed.unread)
        printed = replace(printed, unread=unread, text=numbers_of(printed.text), carrier=carrier)
    features = replace(features, photo=photo, premise=premise, printed=printed)
    return FEATURES.dump_python(features, mode="json")


def numbers_of(text):
    return text and replace(text, passages=(), places=(), unheld=("",) * len(text.unheld))


def rows_of(config, sets):
    named = [(name, example) for name, examples in sets.items() for example in examples]
    named.sort(key=lambda pair: str(pair[1].image))  # So that each photo is encoded once.
    for window in chunked(named, 64):
        read = split_and_read(config, [example for _, example in window])
        for (name, example), facts in zip(window, read, strict=True):
            if isinstance(facts, GroundnliError):
                raise facts
            starts = [start for start, _ in sentence_spans(example.claim)]
            for fact, features in facts:
                yield {
                    "set": name,
                    "id": example.id,
                    "sentence": bisect(starts, fact.piece.start),
                    "start": fact.piece.start,
                    "end": fact.piece.end,
                    "sources": sorted(example.sources),
                    "claim_label": gold_name(example.label),
                    "label": label_of(fact),
                    "is_comment": fact.is_comment,
                    "features": without_text(features),
                }


def renew_old_signals(rows):
    """A fact that is no longer split at the same offsets has no features, and is passed over."""
    found = {(r["reading"], r["set"], r["id"], r["start"], r["end"]): r["features"] for r in rows}
    table = parquet.read_table(OLD_SIGNALS, columns=["set", "id", "start", "end", "signals"])
    keys = [tuple(row.values()) for row in table.drop_columns("signals").to_pylist()]
    today = [found.get(("untouched", *key)) or found.get(("balanced", *key)) for key in keys]
    by_snli = [
        (other := found.get(("snli", *key))) and own | {"premise": other["premise"]}
        if own and own["premise"]
        else own
        for key, own in zip(keys, today, strict=True)
    ]
    for name, column in {"by_passages": today, "by_snli_model": by_snli}.items():
        table = table.append_column(name, pyarrow.array(column))
    parquet.write_table(table, OLD_SIGNALS, compression="zstd")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    backends, rows = {}, []
    for reading, sets in dev_sets(parser.parse_args().data).items():
        config = config_of(reading, backends)
        rows += [{"reading": reading, **row} for row in rows_of(config, sets)]
    parquet.write_table(pyarrow.Table.from_pylist(rows), TABLE, compression="zstd")
    renew_old_signals(rows)


if __name__ == "__main__":
    main()
