"""A copy changes what was judged and nothing else, or it is refused."""

import csv
import datetime
import io
import json
import re
import tarfile
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pytest
from data_sets import red, saved, table
from helpers import write
from openpyxl.chart import BarChart, Reference
from openpyxl.formatting.rule import FormulaRule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table
from pyarrow import parquet

from groundnli.curation.reviewing.review import Review
from groundnli.formats.copying import texts


@pytest.fixture
def clean(cli, word_judge, photos):
    """Checks an input, edits some results by their number, and filters. "red" is true."""

    def call(given, output, *flags, edits=(), check=()):
        cli("check", "--input", given, "--output", "r.jsonl", "--force", *check)
        for number, text in dict(edits).items():
            Review(Path("r.jsonl")).decide(number, "edit", text)
        return cli("filter", "r.jsonl", "--output", output, *flags)

    return call


def refused(outcome, *words):
    last = outcome.err.splitlines()[-1]
    return outcome.status == 1 and all(word in last for word in words)


def json_lines(*records):
    return write("in.jsonl", *map(json.dumps, records))


def records_in(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def packed(path, members):
    """A member is bytes, text, or a link: its type and target."""
    with tarfile.open(path, "w:gz" if path.endswith("gz") else "w") as tar:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                (header.type, header.linkname), content = content, b""
            content = content.encode() if isinstance(content, str) else content
            header.size = len(content)
            tar.addfile(header, io.BytesIO(content))
    return path


def unpacked(path):
    with tarfile.open(path) as tar:
        return [(member.name, tar.extractfile(member).read()) for member in tar]


def test_a_draft_that_reads_back_wrong_leaves_the_old_output(clean, monkeypatch):
    write("in.csv", "premise,claim", "red,red", "red,blue")
    write("c.csv", "old")
    monkeypatch.setattr(texts, "_written", lambda *_: "something else")
    assert refused(clean("in.csv", "c.csv", "--force", edits={2: "red too"}), "in.csv, row 3")
    assert Path("c.csv").read_text() == "old\n"
    assert not list(Path().glob(".*"))


def test_results_whose_claim_is_not_their_rows_are_refused(cli, clean):
    clean(write("in.csv", "premise,claim", "red,red", "red,blue"), "c.csv")
    saved(Path("r.jsonl"), Path("r.jsonl").read_text().replace('"blue"', '"green"'))
    assert refused(cli("filter", "r.jsonl", "--output", "d.csv"), "row 3", "not the one")


@pytest.mark.parametrize(
    ("given", "output"), [("in.csv", "c.csv"), ("in.csv", "c.jsonl"), ("in", "c")]
)
def test_a_private_input_gives_a_private_copy(clean, given, output):
    write("in.csv", "premise,claim", "red,red").chmod(0o600)
    table([(0, "red")], Path("in/0.parquet")).chmod(0o600)
    Path("in").chmod(0o700)
    clean(given, output)
    modes = {file.stat().st_mode & 0o077 for file in (Path(output), *Path(output).glob("*"))}
    assert modes == {0}


def test_shards_that_link_into_the_output_are_not_overwritten(clean):
    before = table([(0, "red"), (1, "blue")], Path("store/0.parquet")).read_bytes()
    Path("in").mkdir()
    Path("in/0.parquet").symlink_to("../store/0.parquet")
    assert refused(clean("in", "store", "--force"), "store holds the input")
    assert Path("store/0.parquet").read_bytes() == before


def test_a_pattern_that_reaches_into_the_output_is_refused(clean):
    for folder in ("data/raw", "data/clean", "data/clean/raw"):
        table([(0, "red"), (1, "blue")], Path(folder, "0.parquet"))
    assert refused(clean("data/**/*.parquet", "data/clean", "--force"), "holds the input")


# Text


@pytest.mark.parametrize("text", ["- A red wall.", "@home, in red", "= red", "+5 red walls"])
def test_an_edit_is_written_to_csv_as_it_was_typed(clean, text):
    clean(write("in.csv", "premise,claim", "red,blue"), "c.csv", edits={1: text})
    assert list(csv.reader(io.StringIO(Path("c.csv").read_text())))[1] == ["red", text]


@pytest.mark.parametrize("text", ["=1+1", '=HYPERLINK("x")', "-2+cmd|' /C calc'!A0", "@SUM(A1)"])
def test_an_edit_that_a_spreadsheet_would_run_is_refused_in_csv(clean, text):
    write("in.csv", "premise,claim", "red,blue")
    assert refused(clean("in.csv", "c.csv", edits={1: text}), "row 2", "formula")


def test_an_edit_that_the_encoding_lacks_is_refused(clean):
    write("in.csv", "premise,claim", "red,blue")
    outcome = clean("in.csv", "c.csv", edits={1: "red \N{DOG}"}, check=["--encoding", "cp1252"])
    assert refused(outcome, "cp1252 cannot hold")


def test_an_edit_in_json_changes_no_other_character(clean):
    line = '{ "n":1.50, "far":1e400, "premise":"red", "captions":[ %s ], "p":[ %s ] }'
    write("in.jsonl", line % ('"blue", "r\\u0065d", "green"', "0.10, 0.20, 0.30"))
    clean("in.jsonl", "c.jsonl", edits={3: "red!"})
    assert Path("c.jsonl").read_text() == line % ('"r\\u0065d", "red!"', "0.20, 0.30") + "\n"


# Nested records


def test_lists_beside_the_captions_stay_in_step(clean):
    shared = {"premise": "red", "size": [640, 480]}
    first = {"captions": ["blue", "red"], "clip_scores": [1, 2], "by": {"model": ["a", "b"]}}
    second = {"captions": ["red", "red"], "clip_scores": [3, 4], "by": {"model": ["c", "d"]}}
    json_lines(shared | first | {"seen": [7, 8]}, shared | second | {"seen": [9]})
    clean("in.jsonl", "c.jsonl", "--rejected", "rest.jsonl")
    kept = {"captions": ["red"], "clip_scores": [2], "by": {"model": ["b"]}, "seen": [7, 8]}
    assert records_in("c.jsonl")[0] == shared | kept
    assert records_in("rest.jsonl")[0]["clip_scores"] == [1]


def test_a_caption_of_an_inner_list_takes_no_other_with_it(clean):
    regions = [{"texts": ["blue", "red"], "p": [1, 2]}, {"texts": ["blue", "green"], "p": [3, 4]}]
    json_lines({"premise": "red", "regions": regions, "areas": [10, 20]})
    clean("in.jsonl", "c.jsonl", check=["--column", "claim=regions.*.texts"])
    kept = {"premise": "red", "regions": [{"texts": ["red"], "p": [2]}], "areas": [10]}
    assert records_in("c.jsonl") == [kept]


def chat(*contents):
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": content} for n, content in enumerate(contents)]


def test_a_dropped_question_leaves_its_photo_to_the_next(clean):
    photo, first, second = {"type": "image"}, *({"type": "text", "text": t} for t in "12")
    messages = chat([photo, first], "blue", [second], "red")
    json_lines({"images": ["photos/red.png"], "messages": messages, "ratings": [1, 5]})
    clean("in.jsonl", "c.jsonl")
    kept = {"images": ["photos/red.png"], "messages": chat([photo, second], "red"), "ratings": [5]}
    assert records_in("c.jsonl") == [kept]


def test_a_photo_goes_with_the_only_answer_about_it(clean):
    messages = chat("<image>1", "blue", "<image>2", "blue", "3", "blue too")
    json_lines({"images": ["photos/red.png", "photos/blue.png"], "messages": messages})
    clean("in.jsonl", "c.jsonl")
    assert records_in("c.jsonl") == [{"images": ["photos/blue.png"], "messages": messages[2:]}]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("<__dj__image>\nBlue. Red. <|__dj__eoc|>", "Red.", "<__dj__image>\nRed. <|__dj__eoc|>"),
        ("<image> Red. Blue.<|__dj__eoc|>", "<image> Red.", "<image> Red.<|__dj__eoc|>"),
        ("Red. Blue<|__dj__eoc|> Red.", "Red. Red.", "Red. <|__dj__eoc|>Red."),
    ],
)  # fmt: skip
def test_a_new_text_keeps_the_special_tokens_of_the_old(clean, old, new, expected):
    clean(json_lines({"premise": "red", "text": old}), "c.jsonl", edits={1: new})
    assert records_in("c.jsonl")[0]["text"] == expected


# Tars


@pytest.mark.parametrize("extension", ["tar", "tgz"])
def test_an_edit_in_a_tar_changes_only_the_member_that_was_judged(clean, extension):
    others = {"0.de.txt": b"blau", "0.tags": b"a, b", "0.long.txt": b"blue sky", "0.png": red()}
    packed(f"in.{extension}", others | {"0.json": '{"caption":"blue", "w":1.0}', "0.txt": "blue\n"})
    clean(f"in.{extension}", f"c.{extension}", edits={1: "red"})
    new = {"0.json": b'{"caption":"red", "w":1.0}', "0.txt": b"red\n"}
    assert dict(unpacked(f"c.{extension}")) == others | new


def test_an_edit_of_a_second_caption_leaves_the_first(clean):
    packed("in.tar", {"0.png": red(), "0.long.txt": "blue", "0.txt": "flower macro"})
    clean("in.tar", "c.tar", edits={1: "red"}, check=["--column", "claim=long.txt"])
    assert unpacked("c.tar")[1:] == [("0.long.txt", b"red"), ("0.txt", b"flower macro")]


def test_a_sample_with_two_photos_is_not_counted_as_kept_by_the_judge(clean):
    members = {"shot.1.png": red(), "shot.1.txt": "red", "shot.2.png": red(), "shot.2.txt": "blue"}
    packed("in.tar", {"a.png": red(), "a.txt": "red"} | members)
    assert clean("in.tar", "c.tar", "--json").json["by_reason"] == {"supported": 1, "unjudged": 1}


@pytest.mark.parametrize("kind", [tarfile.LNKTYPE, tarfile.SYMTYPE])
def test_a_link_to_a_dropped_photo_becomes_that_photo(clean, kind):
    members = {"0.png": red(7), "0.txt": "blue", "1.png": red(), "1.txt": "red"}
    clean(packed("in.tar", members | {"cover": (kind, "0.png")}), "c.tar")
    assert unpacked("c.tar") == [("1.png", red()), ("1.txt", b"red"), ("cover", red(7))]


def test_an_edit_changes_no_caption_that_is_linked_to_it(clean):
    members = {"0.png": red(), "0.txt": "blue", "0.json": '{"caption": "blue"}'}
    links = {f"{n}{name[1:]}": (tarfile.LNKTYPE, name) for n in "123" for name in members}
    packed("in.tar", members | links)
    clean("in.tar", "c.tar", "--rejected", "rest.tar", edits={1: "red 0", 3: "red 2"})
    assert dict(unpacked("c.tar"))["2.json"] == b'{"caption": "red 2"}'
    assert [text for name, text in unpacked("c.tar") if "txt" in name] == [b"red 0", b"red 2"]
    assert [text for _, text in unpacked("rest.tar")] == [
        red(),
        b"blue",
        b'{"caption": "blue"}',
    ] * 2


def test_scores_replace_earlier_scores_in_a_tar(clean):
    clean(packed("in.tar", {"0.png": red(), "0.txt": "red"}), "a.tar", "--scores")
    clean("a.tar", "b.tar", "--scores")
    assert [name for name, _ in unpacked("b.tar")] == ["0.png", "0.txt", "0.groundnli.json"]


# Folders


def files_of(folder):
    return {str(f.relative_to(folder)) for f in Path(folder).rglob("*") if not f.is_dir()}


def test_a_link_to_a_folder_stays_a_link_beside_that_folder(clean):
    for name, content in {"a.png": red(), "a.txt": "blue", "b.png": red(), "b.txt": "red"}.items():
        saved(Path("in/v2", name), content)
    Path("in/latest").symlink_to("v2")
    Path("in/empty").mkdir()
    assert clean("in", "c").status == clean("in", "c", "--force").status == 0
    assert files_of("c/v2") == {"b.png", "b.txt"}
    assert Path("c/latest").readlink() == Path("v2")
    assert Path("c/empty").is_dir()


def test_nothing_is_written_through_a_link_that_leads_out_of_the_input(clean):
    before = table([(0, "red"), (1, "blue")], Path("data/other/0.parquet")).read_bytes()
    Path("data/in").mkdir()
    Path("data/in/up").symlink_to("..")
    assert refused(clean("data/in", "c"), "data/in/up", "Remove the link")
    assert Path("data/other/0.parquet").read_bytes() == before


def test_a_dropped_photo_takes_only_its_own_sidecars(clean):
    for name in ("README.md", "README.txt", "README.json"):
        saved(Path("in", name), "blue")
    saved(Path("in/README.png"), red())
    clean("in", "c")
    assert files_of("c") == {"README.md"}


def test_an_edit_reaches_the_json_that_repeats_the_caption(clean):
    for name, content in {"png": red(), "txt": "\ufeffblue", "json": '{"caption": "blue"}'}.items():
        saved(Path(f"in/0.{name}"), content)
    clean("in", "c", edits={1: "red"})
    assert Path("c/0.json").read_text() == '{"caption": "red"}'
    assert Path("c/0.txt").read_text() == "\ufeffred"


def test_a_caption_that_two_photos_share_is_not_edited_for_one(clean):
    for name, content in {"a.png": red(), "a.jpg": red(), "a.txt": "red"}.items():
        saved(Path("in", name), content)
    assert refused(clean("in", "c", edits={1: "red dog"}), "row 2")


# Parquet


def test_merged_shards_keep_every_type_and_photo(clean):
    rows = list(enumerate(["red", "blue", "red", "red"]))
    table(rows[:2], Path("in/0.parquet"))
    table(rows[2:], Path("in/1.parquet"))
    clean("in", "c.parquet")
    expected = table([rows[0], *rows[2:]], Path("expected.parquet"))
    assert parquet.read_table("c.parquet").equals(parquet.read_table(expected), check_metadata=True)


def test_shards_whose_types_differ_are_not_merged(clean):
    Path("in").mkdir()
    for n, value in enumerate([1, "one"]):
        columns = {"premise": ["red"], "claim": ["red"], "n": [value]}
        parquet.write_table(pa.table(columns), f"in/{n}.parquet")
    assert refused(clean("in", "c.parquet"), "1.parquet", "Name a folder")


def test_mixed_json_types_become_a_json_column_and_photos_stay_photos(clean):
    members = {"0.json": '{"x": 1}', "0.png": red(), "0.txt": "red"}
    packed("in.tar", members | {"1.json": '{"x": "one"}', "1.png": red(1), "1.txt": "red"})
    clean("in.tar", "c.parquet")
    copy = parquet.read_table("c.parquet").to_pydict()
    assert [photo["bytes"] for photo in copy["image"]] == [red(), red(1)]
    assert copy["x"] == ["1", '"one"']


def test_a_tar_is_not_converted_without_its_other_members(clean):
    packed("in.tar", {"0.png": red(), "0.txt": "red", "0.npy": b"features"})
    assert refused(clean("in.tar", "c.parquet"), "no column for 0.npy")


@pytest.mark.parametrize("output", ["c.csv", "c.jsonl"])
def test_photos_are_not_converted_to_text(clean, output):
    assert refused(clean(table([(0, "red")], Path("in.parquet")), output), "row 1", "bytes")


def test_a_conversion_keeps_the_text_and_refuses_a_row_that_it_cannot_read(clean):
    write("in.csv", "premise,claim,by", "red,- red,@bob", "red,blue,x")
    assert "cannot hold" in clean("in.csv", "c.tsv").err
    assert Path("c.tsv").read_text() == "premise\tclaim\tby\nred\t- red\t@bob\n"
    write("in.csv", "premise,claim", "red,red", 'red,"stray')
    assert refused(clean("in.csv", "c.parquet"), "row 3", "could not be read")


@pytest.mark.parametrize(
    "kind", [pa.string_view(), pa.dictionary(pa.int8(), pa.string()), pa.large_string()], ids=str
)
def test_a_caption_of_any_text_type_is_dropped_and_edited(clean, kind):
    def captioned(*captions):
        photos = pa.array([red()] * len(captions), pa.binary_view())
        return pa.table({"image": photos, "caption": pa.array(captions, kind)})

    parquet.write_table(captioned("red", "blue", "green"), "in.parquet")
    clean("in.parquet", "c.parquet", "--scores", edits={3: "red too"})
    copy = parquet.read_table("c.parquet").select(["image", "caption"])
    assert copy.schema == parquet.read_schema("in.parquet")
    assert copy.to_pylist() == captioned("red", "red too").to_pylist()


def test_nested_views_are_copied_in_a_long_file(clean):
    photo = pa.struct([("bytes", pa.binary_view()), ("path", pa.string_view())])
    columns = {
        "mask": pa.array([{"bytes": red(), "path": "a.png"}] * 600, photo),
        "names": pa.array([["a"]] * 600, pa.list_(pa.string_view())),
        "pairs": pa.array([[("a", "b")]] * 600, pa.map_(pa.string(), pa.string_view())),
    }
    given = pa.table(columns | {"premise": ["red"] * 600, "claim": ["blue", *["red"] * 599]})
    parquet.write_table(given, "in.parquet")
    clean("in.parquet", "c.parquet")
    assert parquet.read_table("c.parquet").equals(parquet.read_table("in.parquet")[1:])


def test_an_answer_is_dropped_from_a_json_column(clean):
    def messages(*contents):
        turns = pa.array([[json.dumps(turn) for turn in chat(*contents)]])
        return pa.table({"premise": ["red"], "messages": turns.cast(pa.list_(pa.json_()))})

    parquet.write_table(messages("1", "blue", "2", "red"), "in.parquet")
    clean("in.parquet", "c.parquet")
    assert parquet.read_table("c.parquet").to_pylist() == messages("2", "red").to_pylist()


@pytest.mark.parametrize("has_arrow_schema", [True, False])
@pytest.mark.parametrize(
    ("value", "unit"), [(datetime.datetime(9999, 12, 31), "us"), (10**18 + 1, "ns")]
)
def test_int96_timestamps_keep_their_value_and_type(clean, value, unit, has_arrow_schema):
    until = pa.array([value] * 2, pa.timestamp(unit))
    given = pa.table({"premise": ["red"] * 2, "claim": ["red", "blue"], "until": until})
    parquet.write_table(
        given, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=has_arrow_schema
    )
    clean("in.parquet", "c.parquet")
    assert parquet.read_table("c.parquet", coerce_int96_timestamp_unit=unit).equals(given[:1])
    assert parquet.read_metadata("c.parquet").schema.column(2).physical_type == "INT96"


# Workbooks


@pytest.fixture
def book():
    """Rows 2 and 4 of its sheet `raw` are false."""
    book = openpyxl.Workbook()
    book.active.title = "raw"
    book.active.append(["premise", "claim", "n"])
    for n, claim in enumerate(["blue", "red 3", "blue", "red 5"], 2):
        book.active.append(["red", claim, n])
    return book


@pytest.fixture
def cleaned_book(clean, book):
    def call(*flags, **settings):
        book.save("in.xlsx")
        outcome = clean("in.xlsx", "c.xlsx", *flags, **settings)
        return outcome if outcome.status else openpyxl.load_workbook("c.xlsx")

    return call


def test_formulas_follow_the_rows_that_they_refer_to(book, cleaned_book):
    book.active["C6"], book.active["D5"], book.active["D2"] = "=SUM(C2:C5)", "=C5*$C$3", "=C2"
    book.create_sheet("notes").append(["=raw!B3", "='RAW'!B5&B5", "=SUM(raw!C:C)"])
    book.defined_names["last"] = DefinedName("last", attr_text="raw!$B$5")
    copy = cleaned_book()
    assert copy["raw"]["C4"].value == "=SUM(C2:C3)"
    assert copy["raw"]["D3"].value == "=C3*$C$2"
    assert next(copy["notes"].values) == ("=raw!B2", "='RAW'!B3&B5", "=SUM(raw!C:C)")
    assert copy.defined_names["last"].value == "raw!$B$3"


def test_a_formula_that_refers_to_a_dropped_row_is_refused(book, cleaned_book):
    book.create_sheet("notes")["A1"] = "=raw!B4"
    assert refused(cleaned_book(), "raw!B4", "dropped")


def test_a_formula_in_a_kept_row_keeps_the_value_that_scripts_read(book, clean):
    book.active["B5"] = '="red "&C5'
    book.save(plain := io.BytesIO())
    with ZipFile(plain) as source, ZipFile("in.xlsx", "w") as computed:
        for name in source.namelist():
            xml = source.read(name).replace(b'r="B5"', b'r="B5" t="str"')
            computed.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>red 5</v>", xml))
    clean("in.xlsx", "c.xlsx")
    assert openpyxl.load_workbook("c.xlsx").active["B3"].value == '="red "&C3'
    assert openpyxl.load_workbook("c.xlsx", data_only=True).active["B3"].value == "red 5"


def test_what_a_sheet_keeps_by_row_moves_with_the_row(book, cleaned_book):
    sheet = book.active
    sheet.merge_cells("A2:A5")
    sheet.row_dimensions[3].height, sheet.row_dimensions[5].hidden = 40, True
    sheet.add_table(Table(displayName="rows", ref="B1:C5"))
    sheet.conditional_formatting.add("C2:C5", FormulaRule(["$C2>3"]))
    sheet["B5"].hyperlink = "https://example.org/5"
    chart = BarChart()
    chart.add_data(Reference(sheet, 3, 2, 3, 5))
    sheet.add_chart(chart, "F8")
    copy = cleaned_book("--scores")["raw"]
    assert [row[:3] for row in copy.values][1:] == [("red", "red 3", 3), (None, "red 5", 5)]
    assert str(copy.merged_cells) == "A2:A3"
    styles = {row: (own.height, own.hidden) for row, own in copy.row_dimensions.items()}
    assert styles == {2: (40, False), 3: (None, True)}
    assert copy.tables["rows"].ref == "B1:C3"
    (rules,) = copy.conditional_formatting
    assert str(rules.sqref) == "C2:C3"
    assert rules.rules[0].formula == ["$C2>3"]
    assert copy["B3"].hyperlink.target == "https://example.org/5"
    assert copy._charts[0].series[0].val.numRef.f == "'raw'!$C$2:$C$3"


def test_an_edit_in_a_workbook_is_text(cleaned_book):
    cell = cleaned_book(edits={1: "=1+1"})["raw"]["B2"]
    assert cell.value == "=1+1"
    assert cell.data_type == "s"


def test_a_caption_that_is_merged_over_two_rows_is_not_edited_for_one(book, cleaned_book):
    book.active.merge_cells("B2:B3")
    assert refused(cleaned_book(edits={2: "red"}), "row 3", "merged")
