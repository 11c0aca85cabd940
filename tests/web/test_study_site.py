"""Every participant here is simulated."""

import csv
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from helpers import COLOURS, write
from playwright.sync_api import expect
from servers import running


@pytest.fixture
def create(cli, photos):
    rows = [f"q{n},{COLOURS[n % 3]}.png,Premise {n},Claim {n},entailment" for n in range(6)]
    write("data.csv", "id,image,premise,claim,label", *rows)
    for system in ("secret-a", "secret-b"):
        write(f"{system}.txt", *(f"=<script>alert({n})</script> {system[-1]}" for n in range(6)))
    write("right.txt", *["entailment"] * 6)
    write("spoilt.txt", *["entailment"] * 4, "neutral", "neutral")
    options = {
        "rating": ["--condition=secret-a=secret-a.txt", "--condition=secret-b=secret-b.txt"],
        "tagging": ["--items", 2],
        "mismatch": ["--without-photo", "right.txt", "--with-photo", "spoilt.txt"],
    }
    options["rating"] += ["--shows", "secret-a=premise", "--shows", "secret-b=image"]

    def make(kind):
        data = ["--data", "data.csv", "--images", photos, "--out", "study"]
        assert cli("study", "create", kind, *data, *options[kind]).status == 0

    return make


def take_part(page, link, screens, *keys):
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    with_photo = []
    for screen in range(screens):
        expect(page.locator("#place")).to_have_text(f"{screen + 1} of {screens}")
        with_photo.append(page.locator("#shown img").count())
        if screen == 1:
            page.reload()
            expect(page.locator("#place")).to_have_text(f"2 of {screens}")
        for key in keys:
            page.keyboard.press(key)
    expect(page.locator("#code")).not_to_be_empty()
    return with_photo


def exported(cli):
    assert cli("study", "export", "study", "--out", "answers.csv").status == 0
    return list(csv.DictReader(Path("answers.csv").read_text().splitlines()))


def test_a_rating_study_in_the_browser(cli, create, page):
    create("rating")
    with running("study", "serve", "study") as (address, _):
        assert take_part(page, address, 6, "1") == [0, 0, 0, 1, 1, 1]
        expect(page.locator("#shown")).to_contain_text("<script>")
        assert take_part(page, f"{address}/?PROLIFIC_PID=abc", 6, "4") == [1, 1, 1, 0, 0, 0]
    rows = exported(cli)
    assert [row["answer"] for row in rows] == ["totally"] * 6 + ["not at all"] * 6
    assert len({(row["item"], row["condition"]) for row in rows}) == 12
    assert (rows[-1]["platform_id"], rows[0]["sentence"][:2]) == ("abc", "'=")
    assert "too few" in cli("study", "analyze", "study").out


def test_a_tagging_study_gives_tags_that_compare_reads(cli, create, page):
    create("tagging")
    with running("study", "serve", "study") as (address, _):
        take_part(page, f"{address}/?id=1", 2, "3", "4", "Enter")
        take_part(page, f"{address}/?id=2", 2, "3", "Enter")
    assert exported(cli)[0]["answer"] == "Entity;Verb"
    figures = cli("study", "analyze", "study", "--json").json
    assert cli("study", "analyze", "answers.csv", "--json").json == figures
    compare = ["compare", "right.txt", "spoilt.txt", "--data", "data.csv", "--json"]
    tags = cli(*compare, "--tags", "study/tags.tsv").json["tags"]
    assert {tag: of["n"] for tag, of in tags.items()} == {"Entity": 2}


def test_a_mismatch_study_shows_the_text_first(cli, create, page):
    create("mismatch")
    with running("study", "serve", "study") as (address, _):
        assert take_part(page, address, 4, "1") == [0, 1, 0, 1]
    assert {row["item"] for row in exported(cli)} == {"q4", "q5"}
    overall = cli("study", "analyze", "study", "--json").json["overall"]
    assert (overall["photo_changed"], overall["mislabelled"]) == (1, 0)


@pytest.mark.slow
def test_a_participant_sees_no_system_no_results_and_no_other_photo(create):
    create("rating")
    with (
        running("study", "serve", "study") as (address, _),
        httpx.Client(base_url=address) as client,
    ):
        me = {"X-Participant": client.post("/join", json={}).json()["token"]}
        assert "secret" not in client.get("/screen", headers=me).text + client.get("/about").text
        assert client.get("/photo", headers=me).status_code == 404
        skipping = client.post("/answer", json={"position": 2, "chosen": ["partly"]}, headers=me)
        assert skipping.status_code == 422
        token = Path("study/organiser.token").read_text()
        for path in ("/organiser", "/organiser/results", "/organiser/answers.csv"):
            assert client.get(path, headers=me).status_code == 401
            assert client.get(path, params={"token": token}).status_code == 200


@pytest.mark.slow
def test_every_acknowledged_answer_survives_a_kill_once(cli, create):
    create("rating")
    acknowledged = set()

    def participate(address, name, resend=False):
        with httpx.Client(base_url=address, timeout=60) as client:
            token = client.post("/join", json={"platform_id": name}).json()["token"]
            client.headers["X-Participant"] = token
            for position in range(6):
                answer = {"position": position, "chosen": ["partly" if resend else "totally"]}
                client.post("/answer", json=answer).raise_for_status()
                if not resend:
                    acknowledged.add((name, str(position + 1)))

    names = [f"simulated{n}" for n in range(20)]
    with ThreadPoolExecutor(20) as people, running("study", "serve", "study") as (address, _):
        for name in names:
            people.submit(participate, address, name)
        deadline = time.monotonic() + 60
        while len(acknowledged) < 40 and time.monotonic() < deadline:
            time.sleep(0.002)
    assert len(acknowledged) >= 40
    with running("study", "serve", "study") as (address, _), ThreadPoolExecutor(20) as people:
        list(people.map(lambda name: participate(address, name, resend=True), names))
    rows = exported(cli)
    stored = {(row["platform_id"], row["position"]): row["answer"] for row in rows}
    assert len(rows) == len(stored) == 120
    assert {stored[key] for key in acknowledged} == {"totally"}
    assert sum(row["group"] == "1" for row in rows) == 60
