"""What this field's tools write, and what was once misread."""

import io
import json
import tarfile
from base64 import b64encode
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, TiffImagePlugin

from groundnli import open_photo, read_examples
from groundnli.formats.files.json_rows import JsonLayout, Member

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "What colour?"}]},
    {"role": "assistant", "content": [{"type": "text", "text": "red"}]},
]
BATCH = {"custom_id": "red", "response": {"choices": [{"message": {"content": "red"}}]}}


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ({"red.png": "red"}, []),
        ({"red.png": {"caption": "red"}}, []),
        (
            {"version": 1, "data": [{"filepath": "/home/them/set/red.png", "title": "red"}]},
            ["claim=title"],
        ),
        ([{"image": "C:\\set\\red.png", "captions": ["red"]}], []),
        ({"text": "<__dj__image>\nred <|__dj__eoc|>", "images": ["red.png"]}, []),
        ([{"images": ["red.png"], "messages": CHAT}], []),
        ([BATCH], ["image=custom_id", "claim=response.choices.0.message.content"]),
        ([{"image": "red.png", "claim": "red \ud83d", "n": float("nan"), "big": 10**40}], []),
    ],
)
def test_nested_json_is_read(cli, word_judge, photos, content, columns):
    write("in.json", json.dumps(content))
    named = [word for column in columns for word in ("--column", column)]
    outcome = cli("check", "--input", "in.json", "--images", photos, *named, "--json")
    assert outcome.json["label"] == "entailment", outcome


def test_each_answer_of_a_chat_has_its_question(tmp_path):
    (example,) = read_examples(write(tmp_path / "a.jsonl", json.dumps({"messages": CHAT})))
    assert (example.claim, example.question) == ("red", "What colour?")


def test_half_an_emoji_reaches_no_model_and_comes_back(cli, backends, photos):
    write("in.jsonl", json.dumps({"image": "photos/red.png", "claim": "A wall \ud83d. A door."}))
    assert cli("check", "--input", "in.jsonl", "--sentences", "--json").json["claim"][7] == "\ud83d"
    assert "\ud83d" not in "".join(backends.vision.asked[0].questions)


def test_a_table_with_no_header_or_with_photos_in_it(cli, word_judge, photos):
    encoded = b64encode((photos / "red.png").read_bytes()).decode()
    write("in.tsv", f"red\t{encoded}", f"blue\tdata:image/png;base64,{encoded}", "red\tred")
    command = ("check", "--input", "in.tsv", "--images", photos, "--json")
    assert cli(*command).fails_with("no claim column", "by its number")
    records = cli(*command, "--column", "claim=1", "--column", "image=2").records
    assert [r["label"] for r in records] == ["entailment", "contradiction", "entailment"]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["picture,claim", "a.png,red", "b.png,red"], "--column image=NAME"),
        (["url,caption", "https://example.org/a.png,red"], "img2dataset"),
        (["image,claim", "a.png,red", "b.png,red"], "--images"),
        (["image,claim", "a.png,", "b.png,"], "no claim in any row"),
    ],
)
def test_a_file_with_nothing_to_judge_gets_one_message(cli, word_judge, lines, words):
    outcome = cli("check", "--input", write("in.csv", *lines))
    assert (outcome.fails_with(words), outcome.out) == (True, "")


def test_linked_folders_are_read_once_and_hidden_ones_never(tmp_path, photos):
    write(photos / "red.txt", "red")
    (tmp_path / "in").mkdir()
    for name, target in {"link": photos, "loop": tmp_path / "in", ".hidden": tmp_path}.items():
        (tmp_path / "in" / name).symlink_to(target)
    assert [e.image_name for e in read_examples(tmp_path / "in") if e.claim] == ["link/red.png"]


def test_a_sheets_escapes_are_undone(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["claim"])
    book.active.append(["a_x000D_\nb"])
    book.save(tmp_path / "a.xlsx")
    assert [example.claim for example in read_examples(tmp_path / "a.xlsx")] == ["a\r\nb"]


@pytest.mark.parametrize(
    ("white", "kind"), [(1, "f4"), (255, "f4"), (255, "i4"), (4095, "u2"), (2**31 - 1, "i4")]
)
def test_deep_pictures_keep_their_greys(white, kind):
    greys, file = np.array([[0, 51, 204, 255]]), io.BytesIO()
    Image.fromarray((greys / 255 * white).astype(kind)).save(file, "TIFF")
    assert np.asarray(open_photo(file.getvalue()))[..., 0].tolist() == greys.tolist()


def test_a_mistyped_exif_tag_does_not_lose_the_orientation():
    tags, file = TiffImagePlugin.ImageFileDirectory_v2(), io.BytesIO()
    tags[274], tags.tagtype[282] = 6, 2
    tags._tags_v2[282] = "seventy-two"
    exif = b"Exif\0\0II*\0\x08\0\0\0" + tags.tobytes(8)
    Image.new("RGB", (8, 4)).save(file, "JPEG", exif=exif, dpi=(72, 72))
    assert open_photo(open_photo(file.getvalue())).size == (4, 8)


VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(VALUES, max_size=4), st.sampled_from([None, 1]))
def test_json_is_split_into_its_values_wherever_a_block_ends(values, indent):
    class Trickle(io.StringIO):
        def read(self, _):
            return super().read(3)

    text = json.dumps({"before": values, "data": values, "after": 1.5}, indent=indent)
    pieces = list(JsonLayout("data").pieces(Trickle(text)))
    assert [piece.value for piece in pieces if isinstance(piece, Member)] == values
    assert "".join(p if isinstance(p, str) else "".join(p[:3]) for p in pieces) == text


def test_a_kill_while_the_output_is_written_keeps_the_work(cli, word_judge, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    command = ("check", "--input", write("in.csv", "premise,claim", "red,red"), "--output", "o.csv")
    with monkeypatch.context() as patch:
        patch.setattr("groundnli.jobs.outputs.write_records", killed)
        cli(*command)
    assert cli(*command).fails_with("--resume")
    assert (cli(*command, "--resume").status, len(word_judge.seen)) == (0, 1)
    assert Path("o.csv").exists()


def test_a_tar_of_a_folder_made_on_a_mac_is_copied_in_order(cli, word_judge, photos):
    with tarfile.open("in.tar", "w") as tar:
        for colour in ("red", "blue"):
            tar.add(photos, colour, recursive=False)
            for file in (photos / f"{colour}.png", write(f"{colour}.txt", "red")):
                tar.add(write("fork", "junk"), f"{colour}/._{file.name}")
                tar.add(file, f"{colour}/{file.name}")
    records = cli("check", "--input", "in.tar", "--output", "r.jsonl", "--json").records
    assert [record["label"] for record in records] == ["entailment", "contradiction"]
    cli("filter", "r.jsonl", "--output", "all.tar", "--keep", "1")
    assert Path("all.tar").read_bytes() == Path("in.tar").read_bytes()
