"""What `evaluate` shows of generated sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from groundnli.core.examples import Example
from groundnli.reports.tables import Table, decimal, percent

if TYPE_CHECKING:
    from groundnli.reports.html import Report

_METRICS = {
    **{f"bleu_{n}": f"BLEU-{n}" for n in (1, 2, 3, 4)},
    "meteor": "METEOR",
    "cider": "CIDEr",
}
_CONTROLS = {
    "copy_premise": "copy the premise",
    "shuffled_premises": "shuffled premises",
    "foil_photo": "least similar photo",
}


def generation_tables(figures: Mapping[str, Any]) -> list[Table]:
    controls = {_CONTROLS[key]: of for key, of in figures["controls"].items()}
    keys = [key for key in _METRICS if key in figures["multi_reference"]]
    scored = {
        "the system": (figures["multi_reference"], figures["perplexity"]),
        "on one reference": (figures["single_reference"], None),
        **{name: (of["multi_reference"], of.get("perplexity")) for name, of in controls.items()},
    }
    scores = Table(
        f"{figures['n']:,} pairs, with {figures['references']:.2f} references on average",
        ["", *(_METRICS[key] for key in keys), "perplexity"],
        [
            [name, *(decimal(of.get(key)) for key in keys), decimal(perplexity, 2)]
            for name, (of, perplexity) in scored.items()
        ],
    )
    shares = {
        "given the label asked for, by the judge": figures["label_agreement"],
        "copies of the premise": figures["copies"],
        "distinct words": figures["distinct_1"],
        "distinct pairs of words": figures["distinct_2"],
        **{f"changed by {name}": of["changed"] for name, of in controls.items() if "changed" in of},
    }
    halves = {"low": "0.3 or less", "high": "over 0.3"}
    return [
        scores,
        Table("The sentences", ["", "%"], [[name, percent(v)] for name, v in shares.items()]),
        Table(
            "By Dice overlap of premise and reference",
            ["overlap", "pairs", "mean CIDEr", "Pearson's r"],
            [
                [name, f"{of['n']:,}", decimal(of["cider"]), decimal(of["r"], 2)]
                for key, name in halves.items()
                if (of := figures["dice"].get(key))
            ],
        ),
    ]


def generation_report(
    name: str, figures: Mapping[str, Any], examples: Sequence[Example], texts: Sequence[str]
) -> "Report":
    from groundnli.reports import plots
    from groundnli.reports.html import EXAMPLES_SHOWN, Block, Card, Gallery, Plot, Report

    scores = figures["multi_reference"]
    conclusion = f"{name} has BLEU-1 {scores['bleu_1']:.3f} and CIDEr {scores['cider']:.3f}."
    if copying := figures["controls"].get("copy_premise"):
        conclusion += f" Copying the premise gives CIDEr {copying['multi_reference']['cider']:.3f}."
    if figures["label_agreement"] is not None:
        conclusion += f" The judge gives {figures['label_agreement']:.0%} the label asked for."
    blocks: list[Block] = [*generation_tables(figures)]
    if points := figures["dice"]["points"]:
        blocks.append(Plot("Overlap of premise and reference", plots.dice_and_cider(points)))
    shown = list(zip(examples, texts, strict=True))[:: max(1, len(texts) // EXAMPLES_SHOWN)]
    cards = [
        Card.of(replace(example, claim=""), ("written", text), ("reference", example.claim))
        for example, text in shown[:EXAMPLES_SHOWN]
    ]
    blocks.append(Gallery("Examples", cards))
    return Report(f"Sentences of {name}", conclusion, blocks, figures["signature"])
