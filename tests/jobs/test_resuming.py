"""What a job leaves behind, and what `--resume` makes of it."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from helpers import COLOURS, Listed, write
from pyarrow import parquet

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example
from groundnli.generation.verifying import VerifiedGenerator
from groundnli.jobs.journal import Journal
from groundnli.jobs.passes import Passes
from groundnli.jobs.signatures import check_signatures
from groundnli.jobs.tables import TableInput

pytestmark = pytest.mark.usefixtures("word_judge", "rows")

CHECK = ("check", "--input", "in.csv", "--images", "photos")
JOB = (*CHECK, "--output", "o.jsonl")


@pytest.fixture
def rows(cli, photos):
    write("in.csv", "id,image,claim", *(f"{n},{COLOURS[n % 3]}.png,It is red." for n in range(9)))


def files():
    return {path.name for path in Path().iterdir()} - {"photos", "in.csv", "cache"}


def test_a_job_that_ends_well_leaves_only_its_output(cli):
    assert cli(*JOB).status == 0
    assert files() == {"o.jsonl"}


def test_a_job_that_stops_before_its_first_row_leaves_nothing(cli, word_judge):
    word_judge.interrupt_after = 0
    assert cli(*JOB).status == 130
    assert files() == set()


@pytest.mark.parametrize("name", ["o.jsonl", "o.json", "o.csv", "o.parquet", "o.tsv.gz"])
def test_resuming_a_finished_job_keeps_its_output_and_its_exit_status(cli, word_judge, name):
    command = (*CHECK, "--output", name, "--resume", "--fail-on", "contradiction", "--json")
    first = cli(*command)
    written = Path(name).stat()
    again = cli(*command)
    assert again.status == first.status == 3
    assert [r["label"] for r in again.records] == [r["label"] for r in first.records]
    assert "finished already" in again.err
    assert len(word_judge.seen) == 9
    assert Path(name).stat().st_mtime_ns == written.st_mtime_ns
    assert files() == {name}


@pytest.mark.parametrize("first", [("--limit", "3"), ("--sample", "3"), ("--use", "image")])
def test_another_jobs_output_is_not_taken_for_finished(cli, first):
    cli(*JOB, *first)
    written = Path("o.jsonl").read_bytes()
    outcome = cli(*JOB, "--resume")
    assert outcome.status == 1
    assert "--force" in outcome.err
    assert Path("o.jsonl").read_bytes() == written


def test_resuming_replaces_its_own_report_and_no_other_file(cli):
    assert cli(*JOB, "--resume", "--report", "r.html").status == 0
    assert cli(*JOB, "--resume", "--report", "r.html").status == 0
    write("mine.html", "<title>Mine</title>")
    assert cli(*JOB, "--resume", "--report", "mine.html").fails_with("already exists")
    assert cli(*JOB, "--resume", "--report", "in.csv").fails_with("is the input")
    assert cli(*JOB, "--force", "--report", "o.jsonl").fails_with("overlap")
    assert cli(*JOB, "--force", "--report", "o.jsonl.journal").fails_with("overlap")


def test_an_overlay_never_replaces_its_photo(cli):
    photo = ("--image", "photos/red.png", "--explain", "photos/red.png", "--force")
    assert cli("check", "red", *photo).fails_with("is the input")


@pytest.mark.parametrize("name", ["pairs.jsonl", "pairs.tsv"])
def test_resuming_a_finished_generate_writes_nothing_again(cli, monkeypatch, name):
    writer = Listed("It is red.")
    generator = VerifiedGenerator(writer, None, verify=False)
    monkeypatch.setattr(
        "groundnli.cli.commands.generate.build_generator", lambda *_, **__: generator
    )
    command = ("generate", *CHECK[1:], "--label", "entailment", "--output", name, "--resume")
    assert cli(*command).status == 0
    assert cli(*command).status == 0
    assert len(writer.asked) == 9
    assert files() == {name}
    assert "the request has changed" in cli(*command, "-n", "2").err
    assert cli(*command[:-2], "in.csv", "--force").fails_with("is the input")


def test_photos_inside_a_table_are_grouped_and_never_copied_to_the_journal(cli, word_judge, photos):
    held = [(photos / f"{COLOURS[n % 3]}.png").read_bytes() for n in range(9)]
    table = {"id": range(9), "image": held, "claim": ["It is red."] * 9}
    parquet.write_table(pa.table(table), "in.parquet")
    command = ("check", "--input", "in.parquet", "--output", "o.jsonl", "--resume", "--json")
    word_judge.interrupt_after = 4
    cli(*command)
    assert b"PNG" not in Path("o.jsonl.journal").read_bytes()
    word_judge.interrupt_after = None
    labels = [record["label"] for record in cli(*command).records]
    assert labels == ["entailment", "contradiction", "contradiction"] * 3
    assert [example.id for example in word_judge.seen] == list("036125847")


def test_a_table_that_changes_between_its_two_reads_is_refused():
    reads = iter([[Example("A dog.", image=b"dog")], [Example("A dog.", image=b"cat")]])
    with Journal.open(None) as journal, pytest.raises(GroundnliError, match="changed while"):
        list(TableInput(lambda: next(reads)).tasks(journal, 32))


def test_a_table_is_cut_into_tasks_that_keep_each_photo_whole():
    examples = [Example("A dog.", image=Path(f"{n % 20}.jpg")) for n in range(100)]
    with Journal.open(None) as journal:
        tasks = list(TableInput(lambda: examples).tasks(journal, 32))
    photos = [[e.image for batch in task.batches() for _, e in batch] for task in tasks]
    assert [len(own) for own in photos] == [30, 30, 30, 10]
    assert [len(set(own)) for own in photos] == [6, 6, 6, 2]


def test_a_pass_goes_on_where_it_stopped(tmp_path):
    examples, seen = [Example(str(n)) for n in range(5)], []

    def work(rows):
        for row in rows:
            seen.append(row.claim)
            if seen == ["0", "1", "2"]:
                raise KeyboardInterrupt
            yield {"claim": row.claim}

    with pytest.raises(KeyboardInterrupt):
        Passes(tmp_path).run(work, "work", examples, "")
    records = Passes(tmp_path, resume=True).run(work, "work", examples, "")
    assert [record["claim"] for record in records] == list("01234")
    assert seen == list("012234")


@pytest.mark.parametrize(
    ("part", "is_refused"),
    [("pipeline", False), ("shipped", False), ("weights", False), ("calibration", True)],
)
def test_what_an_upgrade_changes_warns_and_a_users_calibration_refuses(
    cli, word_judge, part, is_refused
):
    word_judge.signature, word_judge.interrupt_after = f"judge:default:fast|{part}:1", 2
    cli(*JOB)
    word_judge.signature, word_judge.interrupt_after = f"judge:default:fast|{part}:2", None
    outcome = cli(*JOB, "--resume")
    assert outcome.status == is_refused
    assert ("the judge has changed" if is_refused else f"goes on with {part} 2") in outcome.err


@pytest.mark.parametrize(
    "now",
    [
        "judge:default:fast|pipeline:1|sources:image",
        "judge:default:balanced|pipeline:1|sources:premise",
        "judge:default:balanced|pipeline:1|sources:image|sentences",
        "words|sources:image",
    ],
)
def test_an_earlier_default_judge_is_still_held_to_the_users_options(now):
    then = {"judge": "judge:default:balanced|image:model#2|calibration:b86d|sources:image"}
    check_signatures(then, {"judge": "judge:default:balanced|pipeline:1|sources:image"}, None, True)
    with pytest.raises(GroundnliError, match="the judge has changed"):
        check_signatures(then, {"judge": now}, None, True)


def test_results_inside_an_input_folder_do_not_become_a_shard(cli, word_judge):
    Path("in").mkdir()
    write("in/0.jsonl", json.dumps({"premise": "red", "claim": "red"}))
    command = ("check", "--input", "in", "--output", "in/results.jsonl", "--resume", "--json")
    assert len(cli(*command).records) == 1
    assert len(cli(*command).records) == 1
