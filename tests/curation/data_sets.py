"""Each format of data set, written from a list of captions with a library other than ours.

`write(folder, rows)` makes one, where a row is a number and a caption. `content(path)` gives all
that is in one, in a form that can be compared.
"""

import csv
import datetime
import decimal
import gzip
import io
import json
import tarfile
from itertools import groupby
from pathlib import Path

import openpyxl
import pyarrow as pa
from helpers import WordJudge
from more_itertools import consume
from PIL import Image
from pyarrow import parquet

from groundnli.core.validation import ValidatingJudge
from groundnli.curation.checking import check_file
from groundnli.formats.examples import ExampleFile
from groundnli.jobs.datasets import Dataset
from groundnli.jobs.runner import Destination


def red(n=0):
    content = io.BytesIO()
    Image.new("RGB", (2, 2), (255, n % 200, 0)).save(content, "PNG")
    return content.getvalue()


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def in_threes(rows):
    return [(k, list(own)) for k, own in groupby(rows, lambda row: row[0] // 3)]


def delimited(name, encoding="utf-8", opening="", **dialect):
    def write(folder, rows):
        text = io.StringIO()
        cells = [(f"0{n}", "a red wall", caption, "-1e-5", "@bob") for n, caption in rows]
        csv.writer(text, **dialect).writerows([("id", "premise", "caption", "x", "by"), *cells])
        content = (opening + text.getvalue()).encode(encoding)
        return saved(folder / name, gzip.compress(content) if name.endswith("gz") else content)

    return write


def json_lines(folder, rows):
    line = '{{"n": {}.50,  "premise": "red", "caption": {}, "big": 1{}, "nan": NaN{}}}\r\n'
    own = (line.format(n, json.dumps(c), "0" * 30, ', "late": 1' * bool(n)) for n, c in rows)
    return saved(folder / "in.jsonl", "\ufeff{oops\n\n" + "".join(own))


def as_json(shape, **style):
    def write(folder, rows):
        for k in range(4):
            saved(folder.parent / "photos" / f"{k:012}.png", red(k))
        return saved(folder / "in.json", json.dumps(shape(rows), **style))

    return write


def coco(rows):
    return {
        "info": {"year": 2017},
        "images": [{"id": k, "file_name": f"{k:012}.png"} for k in range(4)],
        "annotations": [{"id": n, "image_id": n // 3, "caption": c} for n, c in rows],
        "licenses": [],
    }


def karpathy(rows):
    photos = [
        {"filename": f"{k:012}.png", "sentids": [n for n, _ in own]}
        | {"sentences": [{"raw": caption, "sentid": n} for n, caption in own]}
        for k, own in in_threes(rows)
    ]
    return {"images": photos, "dataset": "coco"}


def conversations(rows):
    def turns(own):
        for place, (n, caption) in enumerate(own):
            yield {"from": "human", "value": "<image>\n" * (place == 0) + f"Tell me more ({n})."}
            yield {"from": "gpt", "value": caption}

    return [{"image": f"{k:012}.png", "conversations": [*turns(own)]} for k, own in in_threes(rows)]


def keyed(rows):
    return {f"{k:012}": [caption for _, caption in own] for k, own in in_threes(rows)}


def table(rows, path):
    numbers = [n for n, _ in rows]
    columns = {
        "id": pa.array([2**64 - 1 - n for n in numbers], pa.uint64()),
        "image": pa.array(map(red, numbers), pa.binary()),
        "caption": pa.array([caption for _, caption in rows], pa.large_string()),
        "mask": pa.array([bytes([n]) for n in numbers], pa.binary()),
        "label": pa.array([n % 2 - 1 for n in numbers], pa.int8()),
        "day": pa.array([datetime.date(2020, 1, n + 1) for n in numbers], pa.date32()),
        "at": pa.array([10**18 + n + 1 for n in numbers], pa.timestamp("ns")),
        "price": pa.array([decimal.Decimal(n) / 4 for n in numbers], pa.decimal128(5, 2)),
        "tags": pa.array([[("k", n)] for n in numbers], pa.map_(pa.string(), pa.int8())),
    }
    features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["true"]}}}}
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table(columns, metadata={"huggingface": json.dumps(features)}), path)
    return path


def tar(rows, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w") as archive:
        for n, caption in rows:
            facts = json.dumps({"caption": caption, "url": "x"}).encode()
            for end, content in {"json": facts, "png": red(n), "txt": caption.encode()}.items():
                header = tarfile.TarInfo(f"{n:09}.{end}")
                header.size, header.uname, header.mtime = len(content), "maker", 1000 + n
                archive.addfile(header, io.BytesIO(content))
    return path


def shards(make, end):
    def write(folder, rows):
        for k in range(3):
            make([row for row in rows if row[0] // 4 == k], folder / "in" / f"{k:05}.{end}")
        return saved(folder / "in/README.md", "Notes").parent

    return write


def workbook(folder, rows):
    book = openpyxl.Workbook()
    book.active.append(["premise", "caption", "id", "label"])
    book.active.sheet_state = "hidden"
    sheet = book.active = book.create_sheet("Data")
    sheet.append(["A title"])
    sheet.append(["premise", "caption", "taken"])
    for n, caption in rows:
        sheet.append(["red", caption, datetime.datetime(2020, 1, n + 1)])
        sheet.cell(sheet.max_row, 2).data_type = "s"
        sheet.cell(sheet.max_row, 3).number_format = "yyyy" + "." * n
    folder.mkdir(parents=True, exist_ok=True)
    book.save(folder / "in.xlsx")
    return folder / "in.xlsx"


def captioned(folder, rows):
    for n, caption in rows:
        saved(folder / f"in/{n % 2}/{n}.png", red(n))
        saved(folder / f"in/{n % 2}/{n}.caption", f"{caption}\n")
    return saved(folder / "in/.cache/x.png", red()).parents[1]


def imagefolder(folder, rows):
    for n, _ in rows:
        saved(folder / f"in/train/{n // 2}.png", red(n // 2))
    lines = (json.dumps({"file_name": f"{n // 2}.png", "text": c}) + "\n" for n, c in rows)
    return saved(folder / "in/train/metadata.jsonl", "".join(lines)).parents[1]


FORMATS = {
    "csv": delimited("in.csv", opening="\ufeffMy captions\r\n\r\n"),
    "csv.gz": delimited("in.csv.gz", delimiter=";", lineterminator="\n"),
    "tsv": delimited("in.tsv", delimiter="\t", quoting=csv.QUOTE_ALL),
    "jsonl": json_lines,
    "json": as_json(lambda rows: [{"image_id": n // 3, "caption": c} for n, c in rows], indent=2),
    "coco": as_json(coco),
    "karpathy": as_json(karpathy),
    "conversations": as_json(conversations),
    "keyed": as_json(keyed),
    "parquet": lambda folder, rows: table(rows, folder / "in.parquet"),
    "parquet shards": shards(table, "parquet"),
    "tar": lambda folder, rows: tar(rows, folder / "in.tar"),
    "tar shards": shards(tar, "tar"),
    "xlsx": workbook,
    "folder": captioned,
    "imagefolder": imagefolder,
}


def check(path, root):
    """The results of a data set, written under `root`."""
    images = root / "photos" if (root / "photos").exists() else None
    data = Dataset(ExampleFile(path, images))
    consume(check_file(ValidatingJudge(WordJudge()), data, Destination(root / "results.jsonl")))
    return root / "results.jsonl"


def checked(root, kind, rows):
    path = FORMATS[kind](root / "given", rows)
    return path, check(path, root)


def content(path):
    if path.is_dir():
        files = filter(Path.is_file, path.rglob("*"))
        return {file.relative_to(path): content(file) for file in files}
    if path.suffix == ".parquet":
        own = parquet.read_table(path)
        return own.schema.to_string(truncate_metadata=False), own.combine_chunks()
    if path.suffix == ".xlsx":
        return [
            (sheet.title, sheet.sheet_state, cell.coordinate, cell.value, cell.number_format)
            for sheet in openpyxl.load_workbook(path)
            for row in sheet.iter_rows()
            for cell in row
            if cell.value is not None
        ]
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
