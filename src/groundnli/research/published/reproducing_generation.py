"""The published table of generators, with our figures beside theirs."""

from collections.abc import Mapping
from statistics import fmean

from groundnli.core.generators import Decoding
from groundnli.evaluation.generated.evaluating import label_agreement, write_one_each
from groundnli.evaluation.generated.figures import references_of
from groundnli.evaluation.generated.overlap_metrics import OverlapMetrics
from groundnli.generation.verifying import VerifiedGenerator
from groundnli.loading import JudgeSpec
from groundnli.reports.tables import Table, decimal, percent
from groundnli.research.corpus.building import SPLITS
from groundnli.research.corpus.deriving import divide
from groundnli.research.published.lab import Lab
from groundnli.trained.runs.generator import RunGenerator

_SHARES = (0.9, 0.05, 0.05)
_COLUMNS = {"bleu_1": "BLEU-1", "meteor": "METEOR", "cider": "CIDEr", "perplexity": "perplexity"}


def generation_table(lab: Lab, published: Mapping[str, Mapping[str, float]]) -> tuple[Table, int]:
    """The table, and how many entailments the published recipes were trained on."""
    metrics, judge = OverlapMetrics(), JudgeSpec(device=lab.training.device).for_snli().load()
    pooled = [example for split in SPLITS for example in lab.examples(split)]
    train, dev, test = divide(pooled, _SHARES, lab.training.seed)
    test = [example for example in test if example.label == "entailment"]
    references = references_of(test, "photo")
    rows = []
    for name, theirs in published.items():
        seeds = []
        for run in lab.runs(name, train, dev):
            generator = RunGenerator(run, Decoding(), lab.training.device)
            texts = write_one_each(VerifiedGenerator(generator, None), test)
            extras = {
                "perplexity": generator.perplexity(test) or 0,
                "entailed": label_agreement(judge, test, texts) or 0,
            }
            seeds.append(metrics.scores(texts, references) | extras)
        ours = {key: fmean(seed[key] for seed in seeds) for key in seeds[0]}
        cells = [
            decimal(ours.get(key), 2 if key == "perplexity" else 3)
            + (f" ({theirs[key]})" if key in theirs else "")
            for key in _COLUMNS
        ]
        pairs = run.read_record().plan.train_pairs
        rows.append([name, f"{pairs:,}", *cells, percent(ours["entailed"], 0)])
    copying = metrics.scores([example.premise or "" for example in test], references)
    rows.append(["copy the premise", "", *(decimal(copying.get(key)) for key in _COLUMNS), ""])
    note = (
        f"Tested on {len(test):,} entailments of unseen photos, with "
        f"{fmean(map(len, references)):.2f} references each on average, by beam search of width 5. "
        "gen-attend learns all three labels and so more words: its perplexity does not compare. "
        "The last column is the share that the judge finds entailed by the premise."
    )
    header = ["recipe", "training pairs", *_COLUMNS.values(), "entailed %"]
    table = Table("Generating entailments: ours (published)", header, rows, [note])
    return table, sum(example.label == "entailment" for example in train)
