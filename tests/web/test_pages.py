"""The checking page and the review tool, in a real browser."""

import os
from pathlib import Path

import httpx
import pytest
from helpers import write
from playwright.sync_api import expect
from servers import running

HOSTILE = "<script>document.title='run'</script><img src=x> is red."


def test_from_an_upload_to_verdicts_an_overlay_and_an_error(page, photos):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with running("serve", "--judge", "helpers:WordJudge", env=environment) as (address, _):
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.set_viewport_size({"width": 360, "height": 700})
        page.goto(address)
        page.get_by_label("Claims to check").fill(f"{HOSTILE}\nIt is blue. It is old.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("alert")).to_contain_text("neither a photo nor a premise")

        page.set_input_files("#photo", photos / "red.png")
        page.get_by_role("button", name="Check").click()
        expect(page.locator(".verdict h2")).to_have_text(
            ["Supported", "Contradicted", "Can't tell"]
        )
        expect(page.locator(".claim").first).to_have_text(HOSTILE)
        expect(page.locator(".verdict").first).to_contain_text("The photo: supported (80%)")
        assert page.title() == "groundnli"
        page.get_by_role("button", name="Where did it look?").first.click()
        expect(page.get_by_alt_text("Where it looked")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

        page.goto(f"{address}/docs")
        expect(page.get_by_role("heading", name="POST /v1/check")).to_be_visible()
        assert all(url.startswith((address, "blob:", "data:")) for url in requested)


@pytest.fixture(params=["results.jsonl", "results.csv", "results.parquet"])
def results(request, cli, word_judge, photos):
    rows = [
        "a,red.png,It is red.",
        "b,red.png,It is blue.",
        f"c,blue.png,{HOSTILE}",
        "d,red.png,Old.",
    ]
    write("in.csv", "source,file_name,caption", *rows)
    cli("check", "--input", "in.csv", "--images", photos, "--output", request.param)
    return request.param


def test_a_review_survives_a_restart_and_exports_in_the_inputs_columns(cli, page, results):
    with running("review", results) as (address, _):
        page.goto(address)
        expect(page.locator(".claim")).to_have_text(["It is blue.", HOSTILE, "Old.", "It is red."])
        page.keyboard.press("k")
        page.keyboard.press("u")
        page.keyboard.press("d")
        page.keyboard.press("e")
        page.get_by_label("Caption").fill("It is blue.")
        page.keyboard.press("Enter")
        expect(page.locator("#progress")).to_have_text("2 reviewed. Of the last 2, 2 really wrong.")
        assert httpx.get(f"{address}/rows/1/photo").headers["content-type"] == "image/jpeg"
        assert httpx.get(f"{address}/rows/5/photo").status_code == 422
    with running("review", results) as (address, _):
        page.goto(address)
        expect(page.locator(".current .claim")).to_have_text("Old.")
        page.keyboard.press("k")
        expect(page.locator("#progress")).to_contain_text("Of the last 3, 2 really wrong")
        page.get_by_label("Show").select_option("entailment")
        expect(page.locator(".claim")).to_have_text(["It is red."])

    assert cli("review", results, "--export", "clean.csv").status == 0
    assert Path("clean.csv").read_text().splitlines() == [
        "source,file_name,caption",
        *("a,red.png,It is red.", "c,blue.png,It is blue.", "d,red.png,Old."),
    ]
    scored = cli("evaluate", "--data", "clean-labels.csv", "--images", "photos", "--json").json
    assert (scored["n"], scored["accuracy"], scored["pairwise"]) == (4, 0.75, 1)


def test_the_report_of_a_check_has_the_worst_rows_first_as_text(cli, word_judge, photos):
    write("in.csv", "image,claim", "red.png,Truly red.", f"blue.png,{HOSTILE}")
    cli("check", "--input", "in.csv", "--images", photos, "--report", "worst.html")
    report = Path("worst.html").read_text()
    assert report.index("&lt;script&gt;") < report.index("Truly red.")
    assert ("<script>" in report, report.count("data:image/jpeg")) == (False, 2)
