"""groundnli review"""

from pathlib import Path
from typing import Annotated

from typer import Option, launch

from groundnli.cli import options
from groundnli.cli.listening import Host, Port, Token, guarded_access
from groundnli.cli.terminal import print_line, stdout


def review(
    results: options.Results,
    images: options.Images = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Label a random sample, for `summarize`.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write the cleaned data set, and do not serve.")
    ] = None,
    decisions: Annotated[
        Path | None,
        Option(metavar="FILE", help="The true/false labels. By default, the export's name-labels."),
    ] = None,
    force: options.Force = False,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    token: Token = None,
    browser: Annotated[bool, Option(help="Open the page, when run from a terminal.")] = True,
) -> None:
    """Keep, drop or edit the least supported captions in the browser.

    Examples:
      groundnli review results.jsonl --images photos
      groundnli review results.jsonl --export clean.csv
    """
    from groundnli.curation.cleaning.exporting import export_review
    from groundnli.curation.reviewing import Review
    from groundnli.formats.rows import table_format
    from groundnli.formats.writing import OUTPUT_FORMATS

    if export:
        stem, dot, extensions = export.name.partition(".")
        ending = dot + extensions if table_format(export) in OUTPUT_FORMATS else ".csv"
        labels = decisions or export.with_name(f"{stem}-labels{ending}")
        counts = export_review(Review(results, images), export, labels, force=force)
        print_line(
            f"Kept {counts['keep']:,}, edited {counts['edit']:,} and dropped {counts['drop']:,}; "
            f"{counts['not reviewed']:,} not reviewed stay in. Wrote {export} and {labels}."
        )
        return
    from groundnli.web.review import review_app
    from groundnli.web.server import Listener

    opened = Review(results, images)
    if sample:
        opened.show_sample(sample)
    app = review_app(opened, guarded_access(host, token))
    listener = Listener(host, port)
    print_line(f"Reviewing at {listener.address}{'/?token=YOUR_TOKEN' if token else ''}")
    if browser and stdout.is_terminal and not token:
        launch(listener.address)
    listener.serve(app)
