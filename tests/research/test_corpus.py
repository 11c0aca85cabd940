import gzip
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from helpers import write

import groundnli


def pair(number, label, caption):
    sentences = {"sentence1": f'A "man" {caption}.', "sentence2": f"Claim {number}."}
    return json.dumps(
        {"pairID": str(number), "gold_label": label, "captionID": caption, **sentences}
    )


PAIRS = "\n".join(
    [
        pair(1, "entailment", "red.png#0"),
        pair(2, "-", "red.png#0"),
        pair(3, "neutral", "vg_len1"),
        pair(4, "contradiction", "absent.jpg#4"),
    ]
)


@pytest.fixture
def mirror():
    """Serves SNLI's files on loopback, and drops the first download of the zip half-way."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for split in ("train", "dev", "test"):
            zipped.writestr(f"snli_1.0/snli_1.0_{split}.jsonl", PAIRS)
    files = {"/snli_1.0.zip": archive.getvalue(), "/snli_1.0_test_hard.jsonl": PAIRS.encode()}
    starts = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            body = files[self.path][start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            starts.append(start)
            self.wfile.write(body if len(starts) > 1 else body[:500])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", starts
        server.shutdown()


def test_from_an_interrupted_download_to_a_counted_corpus(cli, mirror, photos):
    address, starts = mirror
    assert cli("data", "fetch", "--mirror", address).status == 1
    fetched = cli("data", "fetch", "--mirror", address)
    assert (fetched.status, starts) == (0, [0, 500, 0])
    assert "Flickr30k" in fetched.err

    counts = cli("data", "build", "--images", photos, "--out", "corpus", "--json").json["train"]
    assert counts == {
        "read": 4,
        "malformed": 0,
        "no_label": 1,
        "visual_genome": 1,
        "pairs": 2,
        "entailment": 1,
        "neutral": 0,
        "contradiction": 1,
        "photo_missing": 1,
    }
    first = next(groundnli.read_examples("corpus/test.tsv"))
    assert (first.image_name, first.premise) == ("red.png", 'A "man" red.png#0.')
    assert Path("corpus/hard_ids.txt").read_text() == "1\n4\n"
    assert cli("data", "build", "--out", "corpus").fails_with("--force")

    statistics = cli("data", "stats", "corpus", "--plot", "lengths.png", "--json").json
    assert statistics["shared_photos"][0] == {"a": "train", "b": "dev", "photos": 2}
    assert statistics["lengths"]["hypothesis"] == {"3": 8}
    assert Path("lengths.png").stat().st_size > 1000


def test_no_photo_is_in_two_splits_and_no_pair_is_lost(cli):
    rows = [f"{n},p{n % 40}.jpg,neutral,Premise {n},Claim" for n in range(200)]
    write("pairs.csv", "id,image,label,premise,claim", *rows)
    assert cli("data", "split", "pairs.csv", "--out", "parts").status == 0
    parts = [list(groundnli.read_examples(f"parts/{s}.tsv")) for s in ("train", "dev", "test")]
    assert [len(part) for part in parts] == [160, 20, 20]
    assert sorted(int(example.id) for part in parts for example in part) == list(range(200))
    assert sum(len({example.image_name for example in part}) for part in parts) == 40


@pytest.mark.parametrize(
    "name",
    ["snli.jsonl", "snli.txt", "vsnli.tsv", "snli_ve.jsonl", "snli_ve_2018.jsonl", "esnlive.csv"],
)
def test_the_published_formats_are_read_as_they_are_and_gzipped(shared, tmp_path, name):
    plain = shared / "formats" / name
    zipped = tmp_path / f"{name}.gz"
    zipped.write_bytes(gzip.compress(plain.read_bytes()))
    read = [
        [(e.claim, e.premise, e.image_name, e.label, e.problem) for e in groundnli.read_examples(p)]
        for p in (plain, zipped)
    ]
    assert read[0] == read[1]
    assert all(claim and image.endswith(".jpg") and not bad for claim, _, image, _, bad in read[0])
    assert "entailment" in {label for *_, label, _ in read[0]}


@pytest.mark.parametrize("what", ["snli", "wordnet"])
@pytest.mark.parametrize("announced", ["text/html", "application/octet-stream"])
def test_a_login_page_is_not_kept_as_the_file(cli, what, announced):
    class Login(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", announced)
            self.end_headers()
            self.wfile.write(b"<html>Sign in</html>")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Login) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        outcome = cli("data", "fetch", what, "--mirror", address, "--out", "got")
    assert (outcome.status, "login" in outcome.err, list(Path("got").iterdir())) == (1, True, [])


def test_a_login_page_that_was_kept_earlier_is_fetched_again(cli, mirror):
    Path("snli").mkdir()
    for name in ("snli_1.0.zip", "snli_1.0_test_hard.jsonl"):
        Path("snli", name).write_text("<html>Sign in</html>")
    assert [cli("data", "fetch", "--mirror", mirror[0]).status for _ in range(2)] == [1, 0]
    assert Path("snli/snli_1.0_test_hard.jsonl").read_text() == PAIRS
