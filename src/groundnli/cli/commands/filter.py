"""groundnli filter"""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option

from groundnli.cli import options
from groundnli.cli.options import UsageError
from groundnli.cli.terminal import print_json, print_line

_STAYING = {
    "supported": "by the judge",
    "cant_tell": "where it can't tell",
    "repaired": "repaired",
    "keep": "by review",
    "edit": "edited in review",
    "unjudged": "that were not judged",
}
_GOING = {
    "contradicted": "contradicted",
    "no_fact": "with no fact",
    "unsupported": "with too little support",
    "not_best": "that are not their photo's best",
    "unchecked": "that were not judged",
    "drop": "by review",
}


def filter_rows(
    results: options.Results,
    output: Annotated[
        Path, Option(metavar="PATH", help="The cleaned set: a file or, for a folder, a folder.")
    ],
    strict: Annotated[bool, Option("--strict", help="Keep only the Supported rows.")] = False,
    threshold: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="Keep rows with this much support.")
    ] = None,
    keep: Annotated[
        float | None, Option(min=0, max=1, metavar="SHARE", help="Keep this share: the best.")
    ] = None,
    max_wrong: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="SHARE",
            help="Keep what is at most this wrong, with 95% confidence, by a review's sample.",
        ),
    ] = None,
    best: Annotated[bool, Option("--best", help="Keep only each photo's best caption.")] = False,
    repair: Annotated[
        bool, Option("--repair", help="Keep a row if its Contradicted parts can be cut.")
    ] = False,
    rejected: Annotated[Path | None, Option(metavar="PATH", help="Write the rest here.")] = None,
    scores: Annotated[bool, Option("--scores", help="Add the verdict's columns.")] = False,
    moved_to: Annotated[
        Path | None, Option("--input", metavar="PATH", help="The input, if it alone has moved.")
    ] = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
) -> None:
    """Copy the checked data set, in its own format, without its false rows.

    By default, a row goes only if it is Contradicted or has no fact.

    Examples:
      groundnli filter results.jsonl --output clean.csv
      groundnli filter results.jsonl --output clean --keep 0.8 --repair --rejected rest
      groundnli filter results.jsonl --output clean.csv --max-wrong 0.05
    """
    from groundnli.curation.cleaning.filtering import filter_input
    from groundnli.curation.cleaning.rule import Rule

    if strict + sum(bar is not None for bar in (threshold, keep, max_wrong)) > 1:
        raise UsageError("--strict, --threshold, --keep and --max-wrong do not go together.")
    if repair and max_wrong is not None:
        raise UsageError("--max-wrong does not go with --repair: no label vouches for a repair.")
    counts = filter_input(
        results,
        Rule(threshold, keep, repair, strict, best, max_wrong),
        output,
        rejected=rejected,
        moved_to=moved_to,
        scores=scores,
        force=force,
    )
    kept = sum(counts[reason] for reason in _STAYING)
    if as_json:
        print_json({"rows": counts.total(), "kept": kept, "by_reason": dict(counts)})
        return
    written = " and ".join(map(str, filter(None, (output, rejected))))
    print_line(
        f"Kept {kept:,} of {counts.total():,} rows{_why(counts, _STAYING)}. Wrote {written}."
    )
    if kept < counts.total():
        print_line(f"Dropped {counts.total() - kept:,}{_why(counts, _GOING)}.")
    if max_wrong is not None:
        print_line(f"With 95% confidence, at most {100 * max_wrong:g}% of the kept rows are wrong.")
    if counts["cant_tell"]:
        print_line(
            "To be stricter, use --strict (only Supported rows), --threshold P or --keep SHARE."
        )


def _why(counts: Counter[str], reasons: dict[str, str]) -> str:
    named = [f"{counts[reason]:,} {words}" for reason, words in reasons.items() if counts[reason]]
    return f": {', '.join(named)}" if named else ""
