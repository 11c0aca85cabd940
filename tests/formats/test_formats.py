"""Spreadsheets, Parquet, caption files and encodings, and what is written read back."""

import datetime
import json
import re
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import groundnli
from groundnli import Example
from groundnli.formats.writing import write_examples, write_records


def read(path, **options):
    return [
        (e.id, e.photo_name, e.claim, e.label) for e in groundnli.read_examples(path, **options)
    ]


def test_a_sheet_with_a_title_and_padded_ids_reads_like_the_clean_file(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the other sheet"])
    sheet = book.create_sheet()
    for row in (
        ["My claims"],
        [],
        [" ID ", "Photo", "Claim", "Label"],
        [7, "a.jpg", "NA", True],
        [],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "claims.xlsx")
    assert read(tmp_path / "claims.xlsx") == [("007", "a.jpg", "NA", True)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_not_guessed(cli, word_judge, encoding):
    Path("in.csv").write_text("premise,claim\nred,A red café.\n", encoding=encoding)
    assert cli("check", "--input", "in.csv").fails_with("not UTF-8", "--encoding")
    checked = cli("check", "--input", "in.csv", "--encoding", encoding, "--json")
    assert checked.json["claim"] == "A red café."


def test_numbered_labels_are_asked_about(cli, word_judge):
    write("in.csv", "premise,claim,label", "red,red,2", "red,blue,0.0", "red,red,-1")
    assert cli("evaluate", "--data", "in.csv").fails_with("row 2", "--labels")
    order = ["--labels", "contradiction,neutral,entailment"]
    figures = cli("evaluate", "--data", "in.csv", *order, "--json").json
    assert (figures["n"], figures["accuracy"]) == (2, 1)


@pytest.mark.parametrize("command", [("check", "--input"), ("evaluate", "--data")])
def test_a_repeated_id_is_reported_and_a_bare_header_is_named(cli, word_judge, command):
    write("in.csv", "id,premise,claim,label", *(f"{n},red,red,true" for n in ("1", "01", "1")))
    outcome = cli(*command, "in.csv")
    assert (outcome.status, 'id "1" is repeated.' in outcome.err) == (0, True)
    assert cli(*command, write("bare.csv", "premise,claim,label")).fails_with("only a header")


def test_coco_captions_find_their_photos(tmp_path):
    coco = {
        "info": {"year": 2017},
        "annotations": [{"image_id": 9, "id": 1, "caption": "A bus.\n"}],
        "images": [{"id": 9, "file_name": "bus.jpg"}],
    }
    assert read(write(tmp_path / "c.json", json.dumps(coco))) == [("1", "bus.jpg", "A bus.", None)]


def test_a_folder_of_captioned_photos_is_an_input(cli, word_judge, photos):
    write(photos / "red.txt", "It is", "red.")
    write(photos / "blue.png.txt", "It is red.")
    records = cli("check", "--input", photos, "--json").records
    assert [(r["image"], r.get("label") or r["error"]) for r in records] == [
        ("blue.png", "contradiction"),
        ("green.png", "the claim is empty"),
        ("red.png", "entailment"),
    ]


def test_parquet_with_photos_as_bytes_in_and_parquet_out(cli, word_judge, photos):
    held = [
        {"bytes": (photos / f"{c}.png").read_bytes(), "path": None} for c in ("red", "blue", "red")
    ]
    table = pa.table(
        {
            "image": [*held, {"bytes": b"junk", "path": "junk.png"}],
            "caption": ["It is red."] * 4,
            "label": [1, 0, 1, 1],
            "taken": [datetime.date(2020, 1, 2)] * 4,
        }
    )
    features = {
        "info": {"features": {"label": {"_type": "ClassLabel", "names": ["false", "true"]}}}
    }
    parquet.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps(features)}), "in.parquet"
    )
    assert cli("check", "--input", "in.parquet", "--output", "out.parquet").status == 1
    assert word_judge.seen[0].image == word_judge.seen[1].image
    rows = parquet.read_table("out.parquet").to_pylist()
    assert [row["label"] for row in rows] == ["entailment", "contradiction", "entailment", None]
    assert (rows[0]["extra"]["taken"], rows[3]["image"]) == ("2020-01-02", "junk.png")
    figures = cli("evaluate", "--data", "in.parquet", "--json").json
    assert (figures["n"], figures["accuracy"]) == (3, 1)
    assert cli("review", "out.parquet", "--export", "clean.parquet").status == 0
    assert parquet.read_table("clean.parquet")["image"].to_pylist() == table["image"].to_pylist()
    for how in ([], ["--sample", 4]):
        cli("check", "--input", "in.parquet", "--report", "worst.html", "--force", *how)
        worst, *others = re.findall(r"data:image/jpeg[^\"]+", Path("worst.html").read_text())
        assert worst != others[0] == others[1]


def test_parquet_takes_a_column_of_mixed_types(tmp_path):
    write_records(
        tmp_path / "o.parquet", lambda: [{"id": "1", "extra": {"n": n}} for n in (1, "x")]
    )
    assert parquet.read_table(tmp_path / "o.parquet")["extra"].to_pylist() == [
        '{"n": 1}',
        '{"n": "x"}',
    ]


def test_a_row_past_the_limit_is_refused_in_every_text_format(cli, word_judge):
    long = "a" * 20_200_000
    write("in.csv", "premise,claim", f"red,{long}")
    write("in.jsonl", json.dumps({"claim": long}))
    write("in.json", json.dumps([{"claim": long}]))
    for name in ("in.csv", "in.jsonl", "in.json"):
        assert cli("check", "--input", name).fails_with("limit of 20,000,000")


one_line = st.text(
    st.characters(exclude_categories=["Cc", "Cs", "Zl", "Zp"]) | st.sampled_from("\"'=,;+"),
    min_size=1,
)


@given(
    st.lists(one_line.map(str.strip).filter(bool), min_size=1, max_size=5),
    st.sampled_from([".csv", ".tsv", ".jsonl", ".json", ".parquet", ".csv.gz"]),
)
def test_what_is_written_is_read_back(tmp_path_factory, claims, extension):
    path = tmp_path_factory.mktemp("round") / f"pairs{extension}"
    write_examples(path, [Example(c, id=f"0{n}", label="neutral") for n, c in enumerate(claims)])
    assert read(path) == [(f"0{n}", None, claim, "neutral") for n, claim in enumerate(claims)]
