"""groundnli review"""

from pathlib import Path
from typing import Annotated

from typer import Option, launch

from groundnli.cli import options
from groundnli.cli.listening import Host, Port, Token, guarded_access
from groundnli.cli.terminal import print_line, say, stdout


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
    """Keep, drop or edit captions in the browser, and export the cleaned set.

    Examples:
      groundnli review results.jsonl --images photos
      groundnli review results.jsonl --export clean.csv
    """
    from groundnli.curation.cleaning.exporting import export_review, labels_beside
    from groundnli.curation.reviewing.review import Review

    opened = Review(results, images)
    if export:
        labels = decisions or labels_beside(export)
        summary, warning = export_review(opened, export, labels, force=force)
        if warning:
            say(warning, "yellow")
        print_line(summary)
        return
    from groundnli.web.review import review_app
    from groundnli.web.server import Listener

    app = review_app(opened, guarded_access(host, token), sample)
    listener = Listener(host, port)
    print_line(f"Reviewing at {listener.address}{'/?token=YOUR_TOKEN' if token else ''}")
    if browser and stdout.is_terminal and not token:
        launch(listener.address)
    listener.serve(app)
