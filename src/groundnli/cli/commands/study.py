"""groundnli study"""

from pathlib import Path
from typing import Annotated, Literal, cast, get_args

from typer import Argument, Context, Option, Typer

from groundnli.cli import options
from groundnli.cli.groups import Rows, with_groups
from groundnli.cli.listening import Host, Port
from groundnli.cli.options import UsageError
from groundnli.cli.outputs import claim_outputs
from groundnli.cli.results import Output
from groundnli.cli.terminal import print_line, say
from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Use
from groundnli.core.messages import counted
from groundnli.formats.writing import check_format, write_records
from groundnli.runtime.files import prepare_output, write_json

app = Typer(help="Design, run and analyse human studies.")

Kind = Literal["rating", "tagging", "mismatch"]
Study = Annotated[Path, Argument(metavar="STUDY", help="The study's folder.")]


@app.command()
@with_groups
def create(
    kind: Annotated[Kind, Argument(help="What people are asked.")],
    data: options.Data,
    out: options.OutFolder,
    items: Annotated[int, Option(min=1, metavar="N", help="How many items to sample.")] = 90,
    conditions: Annotated[
        list[str] | None,
        Option(
            "--condition", metavar="NAME=RUN|FILE", help="rating: a generator, or its sentences."
        ),
    ] = None,
    shows: Annotated[
        list[str] | None,
        Option(metavar="NAME=premise|image|both", help="rating: what a condition is shown with."),
    ] = None,
    tag_list: Annotated[
        Path | None,
        Option(metavar="FILE", help='tagging: your own tags, as "name: meaning" lines.'),
    ] = None,
    without_photo: Annotated[
        str | None, Option(metavar="RUN|FILE", help="mismatch: the text model, or its predictions.")
    ] = None,
    with_photo: Annotated[
        str | None, Option(metavar="RUN|FILE", help="mismatch: its multimodal twin.")
    ] = None,
    people: Annotated[
        int, Option(min=2, metavar="N", help="tagging, mismatch: how many share the items.")
    ] = 2,
    subset: options.Subset = None,
    seed: options.Seed = 0,
    *,
    rows: Rows,
) -> None:
    """Make a study's folder, with a seeded sample of items.

    Example:
      groundnli study create tagging --data test.tsv --items 100 --people 4 --out tags
    """
    from groundnli.research.studies.folder import StudyFolder
    from groundnli.research.studies.making import StudyMaker

    folder = StudyFolder(out)
    folder.refuse_if_taken()
    dataset = rows.dataset(data, subset)
    maker = StudyMaker(dataset, folder, items, people, seed)
    if kind == "rating":
        systems, shown = (
            options.assignments("--condition", conditions),
            options.assignments("--shows", shows),
        )
        if len(systems) < 2:
            raise UsageError("A rating study takes --condition NAME=RUN|FILE at least twice.")
        if shown.keys() - systems.keys() or set(shown.values()) - set(get_args(Use)):
            raise UsageError("--shows takes a condition's name, and premise, image or both.")
        design = maker.rating(systems, cast("dict[str, Use]", shown))
    elif kind == "tagging":
        design = maker.tagging(tag_list)
    elif without_photo and with_photo:
        design = maker.mismatch(without_photo, with_photo)
    else:
        raise UsageError("A mismatch study takes --without-photo and --with-photo.")
    print_line(
        f"Made {out}: {counted(len(design.items), 'item')}, for "
        f"{counted(len(design.groups), 'group')} of people. "
        f"Fit the consent text in {out / 'study.json'} to your study, "
        f"then run `groundnli study serve {out}`, and look over the items by your own link."
    )


@app.command()
def serve(study: Study, host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run a study in the browser.

    Example:
      groundnli study serve tags --host 0.0.0.0
    """
    from groundnli.research.studies.folder import StudyFolder
    from groundnli.web.server import Listener
    from groundnli.web.site import Access
    from groundnli.web.study import study_app

    folder = StudyFolder(study)
    site, listener = study_app(folder, Access(host)), Listener(host, port)
    print_line(f"Participants join at {listener.address}")
    print_line(f"Your own link is {listener.address}/organiser?token={folder.organiser_token}")
    listener.serve(site)


@app.command()
def export(
    context: Context,
    study: Study,
    out: Annotated[
        Path, Option("--out", "--output", metavar="FILE.csv", help="The table to write.")
    ],
    force: options.Force = False,
) -> None:
    """Write the answers as a tidy table, one a row.

    Example:
      groundnli study export tags --out answers.csv
    """
    from groundnli.research.studies.answers import AnswerStore
    from groundnli.research.studies.folder import StudyFolder

    rows = AnswerStore(StudyFolder(study)).tidy_rows()
    if not rows:
        raise GroundnliError(f"{study} has no answers yet.")
    check_format(out)
    claim_outputs(context, out)
    prepare_output(out, overwrite=force)
    write_records(out, lambda: rows)
    print_line(f"Wrote {counted(len(rows), 'answer')} to {out}.")


@app.command()
def analyze(
    context: Context,
    source: Annotated[
        Path, Argument(metavar="STUDY|FILE", help="A study, or participant,item,condition,answer.")
    ],
    kind: Annotated[Kind | None, Option(help="A table's kind, if its answers do not tell.")] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR", help="For report.html, report.json and tags.tsv. By default, the study."
        ),
    ] = None,
    encoding: options.Encoding = "utf-8",
    report: options.Report = None,
    force: options.Force = False,
    as_json: options.AsJson = False,
    markdown: options.Markdown = False,
) -> None:
    """Fit the mixed model of a rating study, or measure agreement in the others.

    Example:
      groundnli study analyze answers.csv --out analysis
    """
    from groundnli.research.studies import analysis
    from groundnli.research.studies.report import study_report, study_tables
    from groundnli.research.studies.responses import choices_of, read_responses

    folder = out or (source if source.is_dir() else None)
    files = [folder / name for name in ("report.html", "report.json", "tags.tsv") if folder]
    claim_outputs(context, *files, None if report in files[:1] else report)
    output = Output(as_json, markdown, report, force)
    for file in files:
        prepare_output(file, overwrite=force or not out)
    figures = analysis.analyze(*read_responses(source, kind, encoding), choices_of(source))
    output.show(figures, study_tables(figures))
    output.save(lambda: study_report(source.name, figures))
    if folder:
        study_report(source.name, figures).save(folder / "report.html")
        write_json(folder / "report.json", figures)
        if tags := figures.get("tags"):
            rows = [{"id": item, "tags": ",".join(own)} for item, own in tags.items()]
            write_records(folder / "tags.tsv", lambda: rows)
        say(f"Wrote report.html{', tags.tsv' if tags else ''} and report.json to {folder}.")
