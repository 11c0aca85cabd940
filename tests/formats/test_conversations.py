"""Each toolkit's layout gives an answer with its question and its photo."""

import json
from base64 import b64encode

import pyarrow as pa
import pytest
from helpers import write
from pyarrow import parquet

from groundnli import read_examples

ASK, SAY, PHOTO = "Is it red?", "Yes", "red.png"


def user(content, **more):
    return {"role": "user", "content": content, **more}


def assistant(content, **more):
    return {"role": "assistant", "content": content, **more}


def text(words, kind="text"):
    return {"type": kind, "text": words}


def with_part(part):
    return {"messages": [user([part, text(ASK)]), assistant(SAY)]}


def sharegpt(*values):
    return [{"from": ("human", "gpt")[n % 2], "value": v} for n, v in enumerate(values)]


def read(folder, *records, **options):
    return list(read_examples(write(folder / "a.jsonl", *map(json.dumps, records)), **options))


LAYOUTS = {
    "openai": with_part({"type": "image_url", "image_url": {"url": PHOTO, "detail": "low"}}),
    "openai responses": {
        "input": [
            user([{"type": "input_image", "image_url": PHOTO}, text(ASK, "input_text")]),
            assistant([text("Hmm", "reasoning_text"), text(SAY, "output_text")]),
        ]
    },
    "qwen2-vl": with_part({"type": "image", "image": f"file://{PHOTO}"}),
    "transformers": with_part({"type": "image", "path": PHOTO}),
    "gemini": {
        "contents": [
            {"role": "user", "parts": [{"fileData": {"fileUri": PHOTO}}, {"text": ASK}]},
            {"role": "model", "parts": [{"text": SAY}]},
        ]
    },
    "ollama": {"messages": [user(ASK, images=[PHOTO]), assistant(SAY)]},
    "photo in its own turn": {
        "messages": [user([{"type": "image", "url": PHOTO}]), user(ASK), assistant(SAY)]
    },
    "tool call": {
        "image": PHOTO,
        "messages": [
            {"role": "system", "content": "Be brief."},
            user(ASK),
            assistant(None, tool_calls=[{"id": "1"}]),
            {"role": "tool", "content": "red"},
            assistant(SAY),
        ],
    },
    "llava": {"image": PHOTO, "conversations": sharegpt(f"{ASK}\n<image>", SAY)},
    "qwen-vl": {"conversations": sharegpt(f"Picture 1: <img>{PHOTO}</img>\n{ASK}", SAY)},
    "alpaca": {"instruction": f"<image>{ASK}", "input": "", "output": SAY, "images": [PHOTO]},
    "alpaca's input": {"instruction": "", "input": ASK, "output": SAY, "images": [PHOTO]},
    "ms-swift": {"query": f"<image>{ASK}", "response": SAY, "images": [PHOTO]},
    "ms-swift's tag": {"query": f"<img>{PHOTO}</img>{ASK}", "response": SAY},
    "history": {
        "query": f"<image>{ASK}",
        "response": SAY,
        "history": [["<image>And this?", "Blue."]],
        "images": ["blue.png", PHOTO],
    },
    "trl": {
        "prompt": [user("Hello"), assistant("Hi"), user([{"type": "image"}, text(ASK)])],
        "completion": [assistant([text(SAY)])],
        "images": [PHOTO],
    },
    "trl's texts": {"prompt": ASK, "completion": SAY, "image": PHOTO},
    "prompt in messages": {"messages": [user(ASK)], "response": SAY, "images": [PHOTO]},
    "cauldron": {"images": [PHOTO], "texts": [{"user": ASK, "assistant": SAY, "source": "x"}]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_its_question_and_photo_with_no_option(tmp_path, layout):
    (example,) = read(tmp_path, LAYOUTS[layout])
    assert example.problem is None
    assert example.claim == SAY
    assert example.question.rpartition("User: ")[2] == ASK
    assert example.image == tmp_path / PHOTO


def test_a_turn_with_no_speaker_is_not_taken_for_an_answer(tmp_path):
    turns = [{"content": "Hello"}, {"role": " User ", "content": ASK}, assistant(SAY)]
    assert [(e.question, e.claim) for e in read(tmp_path, {"messages": turns})] == [(ASK, SAY)]


def test_fiftyones_samples_are_rows(tmp_path):
    samples = {"samples": [{"_id": {"$oid": "1"}, "filepath": PHOTO, "caption": "Red."}]}
    (example,) = read_examples(write(tmp_path / "samples.json", json.dumps(samples)))
    assert example.id == "1"
    assert example.claim == "Red."
    assert example.image == tmp_path / PHOTO


def test_a_photo_in_base64_is_decoded(tmp_path, photos):
    content = (photos / PHOTO).read_bytes()
    source = {"type": "base64", "data": b64encode(content).decode()}
    (example,) = read(tmp_path, with_part({"type": "image", "source": source}))
    assert example.image == content


def test_the_empty_fields_that_parquet_gives_a_part_are_not_text(tmp_path):
    turns = [user([{"type": "image"}, text(ASK)]), assistant([{"type": "image"}, text(SAY)])]
    record = {"messages": turns, "images": [{"bytes": b"photo", "path": None}]}
    parquet.write_table(pa.Table.from_pylist([record]), tmp_path / "a.parquet")
    (example,) = read_examples(tmp_path / "a.parquet")
    assert example.question == ASK
    assert example.claim == SAY
    assert example.image == b"photo"


def test_each_answer_goes_with_the_last_photo_shown(tmp_path):
    turns = sharegpt("<image>q1", "a1", "q2", "a2", "<image>q3", "a3")
    examples = read(tmp_path, {"conversations": turns, "images": ["1.png", "2.png"]})
    assert [(e.question, e.claim, e.image_name) for e in examples] == [
        ("q1", "a1", "1.png"),
        ("q2", "a2", "1.png"),
        ("q3", "a3", "2.png"),
    ]


@pytest.mark.parametrize(
    "record",
    [
        {"conversations": sharegpt("<image><image>q1", "a1", "q2", "a2")},
        {"conversations": sharegpt("<image>q1", "a1", "q2", "a2")},
        {"conversations": sharegpt("q1", "a1", "q2", "a2")},
        {"texts": [{"user": "<image>q", "assistant": "a"}] * 2},
    ],
)
def test_an_answer_that_could_be_about_either_photo_is_an_error(tmp_path, record):
    examples = read(tmp_path, record | {"images": ["1.png", "2.png"]})
    assert [e.problem for e in examples] == ["it has 2 photos. Choose one, as images.0"] * 2


def test_photos_are_found_after_many_rows_of_text_alone(tmp_path):
    plain, shown = ({"conversations": sharegpt(mark + ASK, SAY)} for mark in ("", "<image>"))
    *_, example = read(tmp_path, *[plain] * 40, shown | {"images": [PHOTO]})
    assert example.image == tmp_path / PHOTO


@pytest.mark.parametrize(
    ("record", "columns"),
    [
        ({"conversations": sharegpt(ASK), "chosen": {"from": "gpt", "value": SAY}}, {}),
        ({"chosen": [user(ASK), assistant(SAY)], "rejected": "No"}, {"claim": "chosen"}),
        ({"body": {"messages": [user(ASK), assistant(SAY)]}}, {"claim": "body.messages"}),
        ({"asked": ASK, "messages": [user("Other?"), assistant(SAY)]}, {"question": "asked"}),
        ({"messages": [user(ASK), assistant(SAY)]}, {"question": "messages.*.content"}),
    ],
)
def test_a_chosen_column_may_hold_turns(tmp_path, record, columns):
    (example,) = read(tmp_path, record, columns=columns)
    assert example.claim == SAY
    assert example.question == ASK
