"""With nothing dropped a copy equals its input, and no kill or second run damages one."""

import csv
import datetime
import decimal
import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from data_sets import check, content, red, saved
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from groundnli.curation.cleaning.filtering import filter_input
from groundnli.curation.cleaning.rule import Rule

TEXTS = st.text(st.sampled_from("aZ0 .,;|'\"=-@\t\n{[\\é\u2028\N{DOG}"), max_size=6)
NAMES = st.text(st.sampled_from("xyZ .'=-é\N{DOG}"), min_size=1, max_size=5).map("x{}y".format)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS | st.just("\ud83d"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=5,
)
CELLS = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | st.dates() | TEXTS
ARROW = {
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.int8(): st.integers(-128, 127),
    pa.float32(): st.floats(width=32),
    pa.string_view(): TEXTS,
    pa.binary_view(): st.binary(max_size=20),
    pa.binary(2): st.binary(min_size=2, max_size=2),
    pa.date32(): st.integers(-(10**6), 10**7),
    pa.timestamp("ns", "Asia/Tokyo"): st.integers(0, 2**62),
    pa.duration("us"): st.just(datetime.timedelta(days=-1)),
    pa.decimal128(30, 3): st.just(decimal.Decimal("-1.500")),
    pa.dictionary(pa.int8(), pa.string()): TEXTS,
    pa.map_(pa.string(), pa.int8()): st.just([("k", 1), ("k", None)]),
    pa.large_list(pa.struct([("a.b", pa.string())])): st.just([{"a.b": "c"}, None]),
    pa.json_(): JSON.map(json.dumps),
    pa.null(): st.none(),
}


def records(draw, values):
    """One to four rows, with up to three odd columns."""
    odd = dict.fromkeys(draw(st.lists(NAMES, max_size=3, unique=True)), values)
    own = {"premise": st.just("red"), "caption": TEXTS.map("red {}".format)}
    rows = range(draw(st.integers(1, 4)))
    return [{name: draw(cells) for name, cells in (own | odd).items()} for _ in rows]


def delimited(draw, folder):
    rows, text = records(draw, TEXTS), io.StringIO()
    delimiter, ending = draw(st.sampled_from(",;\t")), draw(st.sampled_from(["\n", "\r\n"]))
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    writer.writerows([rows[0], *(row.values() for row in rows)])
    return saved(folder / "in.csv", draw(st.sampled_from(["", "\ufeff"])) + text.getvalue())


def json_lines(draw, folder):
    return saved(folder / "in.jsonl", "\r\n\n".join(map(json.dumps, records(draw, JSON))))


def json_list(draw, folder):
    rows = {"info": draw(JSON), "data": records(draw, JSON)}
    return saved(folder / "in.json", json.dumps(rows, indent=draw(st.sampled_from([None, 1]))))


def parquet_file(draw, folder):
    rows = records(draw, st.none())
    columns = {name: [row[name] for row in rows] for name in ("premise", "caption")}
    for number, (kind, values) in enumerate(ARROW.items()):
        cells = [draw(st.none() | values) for _ in rows]
        columns[f"{draw(NAMES)}{number}"] = pa.array(cells, kind)
    parquet.write_table(
        pa.table(columns, metadata={draw(NAMES): draw(TEXTS)}), folder / "in.parquet"
    )
    return folder / "in.parquet"


def workbook(draw, folder):
    rows, book = records(draw, CELLS), openpyxl.Workbook()
    for row in (rows[0], *(row.values() for row in rows)):
        book.active.append(list(row))
    book.save(folder / "in.xlsx")
    return folder / "in.xlsx"


def members(draw):
    for number, row in enumerate(records(draw, JSON)):
        stem = f"{draw(NAMES)}/{'long' * draw(st.sampled_from([0, 40]))}{number}"
        yield f"{stem}.PNG", red(number)
        yield f"{stem}.txt", row.pop("caption").encode()
        yield f"{stem}.json", json.dumps(row).encode()
        yield f"{stem}.{draw(NAMES)}", draw(st.binary(max_size=4))


def tar(draw, folder):
    with tarfile.open(folder / "in.tar", "w") as archive:
        for name, own in members(draw):
            header = tarfile.TarInfo(name)
            header.size, header.uname, header.mtime = len(own), draw(NAMES), 1.5
            header.mode, header.uid = draw(st.integers(0, 0o777)), draw(st.integers(0, 2**32))
            archive.addfile(header, io.BytesIO(own))
    return folder / "in.tar"


def captioned_folder(draw, folder):
    for name, own in members(draw):
        saved(folder / "in" / name, own)
    return folder / "in"


def comparable(path):
    """Parquet's values as text, in which NaN equals NaN."""
    if path.suffix != ".parquet":
        return content(path)
    schema, table = content(path)
    return schema, table.to_string(preview_cols=len(table.columns))


@pytest.mark.parametrize(
    "make", [delimited, json_lines, json_list, parquet_file, workbook, tar, captioned_folder]
)
@settings(max_examples=10, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.data())
def test_with_nothing_dropped_the_copy_equals_the_input(tmp_path_factory, make, data):
    root = tmp_path_factory.mktemp("set")
    path = make(data.draw, root)
    counts = filter_input(check(path, root), Rule(), root / "out" / path.name)
    assert set(counts) == {"supported"}
    assert comparable(root / "out" / path.name) == comparable(path)


@pytest.mark.slow
def test_kills_and_a_second_run_leave_the_old_output_or_the_new():
    script = Path(__file__).parents[2] / "benchmarks" / "killed_filters.py"
    command = [sys.executable, script, "--kills", "4", "--rows", "300"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert len(report.splitlines()) == 4
    assert "DAMAGED" not in report
