"""Every participant here is simulated."""

import csv
import json
import re
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from fastapi.testclient import TestClient
from helpers import COLOURS, write
from playwright.sync_api import expect
from servers import running

from groundnli.research.studies.answers import AnswerStore
from groundnli.research.studies.folder import StudyFolder
from groundnli.web.site import Access
from groundnli.web.study import study_app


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

    def make(kind, *more, out="study"):
        data = ["--data", "data.csv", "--images", photos, "--out", out, *more]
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
                status = client.post("/answer", json=answer).status_code
                assert status == 204 or (resend and status == 409)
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


def agree(page, link):
    page.goto(link)
    page.get_by_role("button", name="I agree").dblclick(delay=60)


def is_at(page, place):
    expect(page.locator("#place")).to_have_text(place)


def test_by_mouse_on_a_phone_no_double_click_answers_an_unseen_item(cli, create, phone, is_usable):
    create("rating", "--items", 4)
    Path("study/photos/4.jpg").unlink()
    with running("study", "serve", "study") as (address, _):
        phone.goto(address)
        assert is_usable(phone)
        agree(phone, address)
        for screen in (1, 2, 3):
            is_at(phone, f"{screen} of 4")
            box = phone.get_by_role("button", name="partly").bounding_box()
            for _ in range(2):
                phone.mouse.click(box["x"] + 9, box["y"] + 9, delay=60)
            is_at(phone, f"{screen + 1} of 4")
            phone.get_by_text("Instructions", exact=True).click()
            phone.wait_for_timeout(450)
        expect(phone.locator("#trial .instructions")).to_be_visible()
        assert is_usable(phone)
        phone.get_by_role("button", name="Skip this item").click()
        expect(phone.locator("#code")).to_be_visible()
    assert [row["answer"] for row in exported(cli)] == ["partly"] * 3 + [""]
    assert cli("study", "analyze", "study", "--json").json["answers"] == 3


def test_by_keyboard_enter_on_a_tag_chooses_it_and_none_takes_a_choice(
    cli, create, page, tab_to, is_usable
):
    create("tagging")
    with running("study", "serve", "study") as (address, _):
        page.goto(address)
        tab_to(page.get_by_role("button", name="I agree"))
        page.keyboard.press("Enter")
        is_at(page, "1 of 2")
        tab_to(page.get_by_role("button", name="Entity"))
        page.keyboard.press("Enter")
        assert is_usable(page)
        tab_to(page.get_by_role("button", name="Next"))
        page.keyboard.down("Enter")
        is_at(page, "2 of 2")
        page.keyboard.down("Enter")
        page.keyboard.up("Enter")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="None of these")).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator("#code")).to_be_visible()
    assert [row["answer"] for row in exported(cli)] == ["Entity", "none"]


def test_a_place_outlasts_a_second_tab_and_another_study_but_no_code_is_passed_on(create, page):
    create("rating", "--items", 2)
    create("rating", out="other")
    second = page.context.new_page()
    with running("study", "serve", "study") as (address, _):
        second.goto(address)
        expect(second.get_by_role("button", name="I agree")).to_be_visible()
        agree(page, f"{address}/?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}")
        is_at(page, "1 of 2")
        page.keyboard.press("1")
        is_at(page, "2 of 2")
        second.get_by_role("button", name="I agree").click()
        second.get_by_role("button", name="Yes, go on from item 2 of 2").click()
        is_at(second, "2 of 2")
    second.close()
    port = address.rpartition(":")[2]
    with running("study", "serve", "other", port=port):
        agree(page, address)
        is_at(page, "1 of 6")
    with running("study", "serve", "study", port=port):
        page.goto(address)
        page.get_by_role("button", name="Yes, go on").click()
        is_at(page, "2 of 2")
        page.keyboard.press("1")
        expect(page.locator("#code")).to_be_visible()
        page.reload()
        expect(page.locator("#code")).to_be_visible()
        page.goto(address)
        expect(page.get_by_role("button", name="I agree")).to_be_visible()
    assert [p["platform_id"] for p in AnswerStore(StudyFolder(Path("study"))).progress()] == [None]


def answer_both(page):
    for place in ("1 of 2", "2 of 2"):
        is_at(page, place)
        page.keyboard.press("1")


def test_the_next_person_gets_no_code_by_a_reload_by_back_or_in_a_second_tab(create, page):
    create("rating", "--items", 2)
    second = page.context.new_page()
    with running("study", "serve", "study") as (address, _):
        agree(page, address)
        is_at(page, "1 of 2")
        second.goto(address)
        second.get_by_role("button", name="Yes, go on").click()
        answer_both(page)
        expect(page.locator("#code")).not_to_be_empty()
        for step in (lambda: page.goto(f"{address}/?"), page.reload, page.go_back, page.reload):
            step()
            expect(page.get_by_role("button", name="I agree")).to_be_visible()
        second.reload()
        expect(second.get_by_role("button", name="I agree")).to_be_visible()
        assert page.locator("#code").text_content() == second.locator("#code").text_content() == ""


def test_a_dropped_connection_costs_no_code_and_someone_else_no_place(create, page):
    create("rating", "--items", 2)
    with running("study", "serve", "study") as (address, _):
        agree(page, address)
        is_at(page, "1 of 2")
        page.keyboard.press("1")
        is_at(page, "2 of 2")
        page.route("**/screen", lambda route: route.abort(), times=1)
        page.keyboard.press("1")
        expect(page.get_by_role("button", name="Try again")).to_be_visible()
        page.goto(f"{address}/?")
        page.get_by_role("button", name="No, I am someone else").click()
        page.wait_for_timeout(450)
        page.get_by_role("button", name="I agree").click()
        is_at(page, "1 of 2")
        page.goto(address)
        page.get_by_role("button", name="to my completion code").click()
        first, _ = AnswerStore(StudyFolder(Path("study"))).progress()
        expect(page.locator("#code")).to_have_text(first["code"])


def test_an_edited_consent_is_shown_and_no_key_answers_an_unseen_item(cli, create, page):
    create("rating")
    with running("study", "serve", "study") as (address, _):
        page.goto(f"{address}/?id=1")
        expect(page.get_by_role("button", name="I agree")).to_be_visible()
        design = json.loads(Path("study/study.json").read_text())
        edits = {"consent": "New terms.", "choices": [{"name": "ja"}, {"name": "nein"}]}
        Path("study/study.json").write_text(json.dumps(design | edits))
        page.get_by_role("button", name="I agree").click()
        expect(page.locator("#consent")).to_have_text("New terms.")
        page.get_by_role("button", name="I agree").click()
        is_at(page, "1 of 6")
        page.keyboard.type("22", delay=150)
        is_at(page, "2 of 6")
        me = {
            "X-Participant": httpx.post(f"{address}/join", json={"platform_id": "1"}).json()[
                "token"
            ]
        }
        httpx.post(f"{address}/answer", json={"position": 1, "chosen": ["ja"]}, headers=me)
        page.keyboard.press("2")
        expect(page.get_by_role("alert")).to_contain_text("your first answer stands")
        is_at(page, "3 of 6")
        page.goto(f"{address}/organiser")
        expect(page.locator("body")).to_have_text(re.compile("^This page is the organiser's"))
    assert [row["answer"] for row in exported(cli)] == ["nein", "ja"]


def test_an_empty_sentence_is_no_item(cli, create):
    write("third.csv", "id,sentence", *(f"q{n},{'word' * n}" for n in range(6)))
    create("rating", "--condition=third=third.csv")
    assert len(StudyFolder(Path("study")).design.items) == 5


def client_of(study):
    return TestClient(study_app(study, Access()), "http://localhost")


@pytest.mark.parametrize("unfilled", ["", " ", "{{%PROLIFIC_PID%}}", "${e://Field/id}", "null"])
def test_an_unfilled_id_is_no_id(create, unfilled):
    create("rating")
    client = client_of(StudyFolder(Path("study")))
    link = {"PROLIFIC_PID": unfilled, "workerId": "A1"}
    assert client.get("/about", params=link).json()["platform_id"] == "A1"
    first, second = (client.post("/join", json={"platform_id": unfilled}).json() for _ in "ab")
    assert first != second


def finish(store, token, answer="Entity"):
    while (who := store.participant(token)).next_trial:
        store.record(who, who.answered, [answer])


@pytest.mark.parametrize("others_finished", [True, False])
def test_the_next_person_takes_a_dropouts_place(create, others_finished):
    create("tagging", "--people", 3)
    store = AnswerStore(StudyFolder(Path("study")))
    first, _, third = (store.join() for _ in range(3))
    if others_finished:
        finish(store, first)
        finish(store, third)
    else:
        with closing(sqlite3.connect("study/answers.sqlite")) as database, database:
            database.execute("UPDATE participants SET consented = '2020-01-01' WHERE number = 2")
    store.join()
    assert [person["group"] for person in store.progress()] == [1, 2, 3, 2]


def test_the_organiser_replaces_an_item_until_someone_joins(create, phone, is_usable):
    create("rating", "--items", 2)
    before = StudyFolder(Path("study")).design
    with running("study", "serve", "study") as (address, _):
        phone.goto(f"{address}/organiser?token={StudyFolder(Path('study')).organiser_token}")
        phone.get_by_role("button", name="Replace item 1").dblclick()
        expect(phone.locator("#item1")).to_contain_text(before.spares[0].premise)
        expect(phone.locator("main")).to_contain_text("You have 3 spares")
        me = {"X-Participant": httpx.post(f"{address}/join", json={}).json()["token"]}
        assert (
            httpx.get(f"{address}/screen", headers=me).json()["premise"] == before.spares[0].premise
        )
        phone.wait_for_timeout(450)
        phone.get_by_role("button", name="Replace item 2").click()
        expect(phone.get_by_role("alert")).to_contain_text("Someone has joined")
        assert is_usable(phone)
        with phone.expect_download():
            phone.get_by_role("link", name="Download the answers").click()
        phone.get_by_role("link", name="Results").click()
        expect(phone.locator(".conclusion")).to_contain_text("0 answers by 0 people")
    assert StudyFolder(Path("study")).design.items == [before.spares[0], before.items[1]]


@pytest.mark.slow
def test_results_keep_their_counts_with_renamed_choices_and_no_extra(create, monkeypatch):
    create("rating")
    design = json.loads(Path("study/study.json").read_text())
    design["choices"] = [{"name": name} for name in ("ja", "vielleicht", "nein")]
    Path("study/study.json").write_text(json.dumps(design))
    study = StudyFolder(Path("study"))
    store, client = AnswerStore(study), client_of(study)
    for answer in ("ja", "ja", "nein", "nein", "ja"):
        finish(store, store.join(), answer)
    monkeypatch.setitem(sys.modules, "glmm", None)
    page = client.get("/organiser/results", params={"token": study.organiser_token}).text
    assert all(
        text in page for text in ("<th>vielleicht</th>", "<td>60.0</td>", "groundnli[study]")
    )
