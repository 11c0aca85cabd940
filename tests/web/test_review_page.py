from contextlib import ExitStack
from pathlib import Path

import httpx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import write
from playwright.sync_api import expect
from servers import running

from groundnli.curation.reviewing.browsing import Browser, View
from groundnli.curation.reviewing.review import Review

HOSTILE = "<script>document.title='run'</script><img src=x> is red."
MIXED = "The wall is red. The door is blue."
ROWS = [
    "a,red.png,It is red.",
    "b,red.png,It is blue.",
    f"c,blue.png,{HOSTILE}",
    f"d,red.png,{MIXED}",
]


@pytest.fixture
def checked(cli, photos):
    def check(rows=ROWS, *options, output="results.jsonl"):
        write("in.csv", "source,file_name,caption", *rows)
        files = ["--input", "in.csv", "--images", photos, "--output", output, "--force"]
        cli("check", *files, "--judge", "helpers:PartJudge", *options)
        return Path(output)

    return check


@pytest.fixture
def review(page):
    with ExitStack() as servers:

        def start(results):
            address, _ = servers.enter_context(running("review", results))
            page.goto(address)
            settled(page)
            return address

        yield start


def many(count):
    return [f"s{n % 3},{('red', 'blue')[n % 2]}.png,Number {n} is red." for n in range(count)]


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def press(page, *keys):
    for key in keys:
        settled(page)
        page.keyboard.press(key)


def click(place, name):
    place.page.wait_for_timeout(450)  # Or it could be the second half of a double click.
    place.get_by_role("button", name=name, exact=True).click()


def card(page, text):
    return page.locator("article", has_text=text)


def decisions(results="results.jsonl"):
    return Review(Path(results)).decisions()


@pytest.mark.parametrize("output", ["results.csv", "results.parquet"])
def test_the_whole_job_by_keyboard_across_a_restart(cli, page, checked, review, tab_to, output):
    review(checked(output=output))
    expect(page.locator(".claim")).to_have_text(["It is blue.", HOSTILE, MIXED, "It is red."])
    press(page, "k", "u", "d", "e", "Control+a")
    page.keyboard.type("It is blue.")
    press(page, "Enter", "a")
    expect(page.locator("#progress")).to_have_text(
        "3 of 4 reviewed. Of the last 3, 3 really wrong."
    )
    review(output)
    expect(page.locator(".current .claim")).to_have_text("It is red.")
    press(page, "k", "d")
    expect(page.locator("#ending")).to_contain_text("All are decided")
    press(page, "x", "Home")
    expect(page.locator("#kept")).to_contain_text("0% keeps 3 of 4 rows")
    tab_to(page.get_by_role("button", name="Export the cleaned set"))
    press(page, "Enter")
    expect(page.locator("#exported")).to_contain_text("Kept 1, edited 2 and dropped 1")
    assert Path("results-clean.csv").read_text().splitlines() == [
        "source,file_name,caption",
        *("a,red.png,It is red.", "c,blue.png,It is blue.", "d,red.png,The wall is red."),
    ]
    labels = ["--data", "results-clean-labels.csv", "--images", "photos"]
    assert cli("evaluate", *labels, "--judge", "helpers:PartJudge", "--json").json["accuracy"] == 1


def test_the_whole_job_by_mouse_on_a_phone(phone, checked, review, is_usable):
    page = phone
    review(checked([*ROWS, "e,gone.png,It is green.", "f,red.png,Unchecked."], "--limit", 5))
    click(card(page, "It is blue."), "Edit")
    page.get_by_label("Caption").fill("It is not blue.")
    assert is_usable(page)
    click(page.locator(".current"), "Save")
    card(page, HOSTILE).get_by_role("button", name="Keep").dblclick()
    expect(page.locator("#progress")).to_contain_text("2 of 5 reviewed")
    page.reload()
    click(page.locator("header"), "Undo row 3")
    expect(page.locator("#progress")).to_contain_text("1 of 5 reviewed")
    assert decisions() == {2: ("edit", "It is not blue.")}
    card(page, "gone.png").scroll_into_view_if_needed()
    expect(card(page, "gone.png").locator(".photo")).to_contain_text("no such file")
    card(page, MIXED).get_by_alt_text("The photo").click()
    expect(page.get_by_alt_text("The photo, enlarged")).to_be_visible()
    click(page.get_by_role("dialog"), "Close")
    page.get_by_text("Scores, cut-off and export").click()
    expect(page.locator("#kept")).to_contain_text("40% keeps 3 of 5 rows")
    page.get_by_label("Also keep a row").check()
    click(page.locator("#cleaning"), "Export the cleaned set")
    expect(page.locator("#exported")).to_contain_text("The rest, 1 row, stays in")
    with page.expect_download() as download:
        page.get_by_role("link", name="results-clean.csv").click()
    lines = download.value.path().read_text().splitlines()[1:]
    assert [line.split(",")[2] for line in lines] == [
        *("It is red.", "It is not blue.", "The wall is red.", "It is green.", "Unchecked.")
    ]
    assert is_usable(page)
    assert page.title() == "Review - groundnli"


def test_an_open_edit_outlasts_a_refusal_paging_and_a_reload(page, checked, review):
    review(checked(many(30)))
    press(page, "e", "Control+a", "Delete", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be empty")
    page.keyboard.type("kid")
    click(page.locator("header"), "Next")
    expect(page.locator("#place")).to_have_text("21 to 30 of 30")
    page.reload()
    expect(page.locator("#place")).to_have_text("21 to 30 of 30")
    click(page.locator("header"), "Previous")
    expect(page.get_by_label("Caption")).to_have_value("kid")
    assert decisions() == {}


def test_a_key_goes_to_the_clicked_row_and_a_held_one_to_no_other(page, checked, review):
    review(checked(many(30)))
    card(page, "Number 21 ").locator(".claim").click()
    for _ in range(5):
        page.keyboard.down("d")
    page.keyboard.up("d")
    page.evaluate("scrollTo(0, 0)")
    press(page, "d")
    expect(page.locator(".current")).to_be_in_viewport()
    expect(page.locator("#progress")).to_contain_text("1 of 30")
    assert decisions() == {22: ("drop", None)}


def test_a_stale_tab_erases_no_newer_edit(page, checked, review):
    address = review(checked())
    press(page, "d")
    expect(page.locator("#progress")).to_contain_text("1 of 4")
    for number in (2, 3):
        httpx.put(f"{address}/rows/{number}", json={"action": "edit", "text": "Newer."})
    press(page, "d")
    expect(page.get_by_role("alert")).to_contain_text("Row 3 was changed in another tab")
    press(page, "u")
    expect(page.get_by_role("alert")).to_contain_text("nothing was undone")
    assert decisions() == dict.fromkeys((2, 3), ("edit", "Newer."))


def test_after_a_lost_reply_the_page_is_unsure_and_a_retry_is_safe(page, checked, review):
    review(checked())
    page.route("**/rows/2", lambda route: (route.fetch(), route.abort()), times=1)
    press(page, "d")
    expect(page.get_by_role("alert")).to_contain_text("may not have been saved")
    expect(page.locator(".current .claim")).to_have_text("It is blue.")
    press(page, "d")
    expect(page.locator("#progress")).to_contain_text("1 of 4")
    press(page, "u")
    expect(page.locator("#progress")).to_contain_text("0 of 4")


def test_a_row_is_found_again_and_paging_the_undecided_skips_none(page, checked, review):
    review(checked(many(60)))
    page.get_by_label("Decision").select_option("none")
    press(page, *"k" * 20)
    expect(page.locator("#place")).to_have_text("1 to 20 of 40")
    page.get_by_label("Column", exact=True).select_option("source")
    expect(page.locator("#place")).to_have_text("1 to 13 of 13")
    page.get_by_label("Search").fill("NUMBER 45")
    press(page, "Enter")
    expect(page.locator(".claim")).to_have_text(["Number 45 is red."])
    page.get_by_label("Search").fill("4")
    press(page, "Enter")
    expect(page.locator("#place")).to_have_text("1 to 5 of 5")
    press(page, "ArrowDown", "ArrowDown")
    page.reload()
    expect(page.locator(".current")).to_contain_text("Row 43 · red.png")
    expect(page.locator("#place")).to_have_text("1 to 5 of 5")


def test_a_sample_hides_the_verdicts_and_gives_an_estimate(page, checked, review):
    review(checked(many(120)))
    page.get_by_label("Order").select_option("100")
    expect(page.locator("#progress")).to_have_text(
        "0 of 100 labelled in order. An estimate needs 10."
    )
    expect(page.locator("#rows .word, #rows mark")).to_have_count(0)
    press(page, *"kkkd" * 3)
    expect(page.locator("#progress")).to_contain_text("12 of 100 labelled in order. About")


def test_progress_leaves_out_decisions_on_rows_of_an_earlier_check(checked):
    earlier = Review(checked())
    earlier.decide(1, "keep")
    earlier.decide(2, "drop")
    progress = Browser(Review(checked(ROWS[1:]))).page(View())["progress"]
    assert (progress["decided"], progress["recent"], progress["wrong"]) == (1, 1, 1)


def test_the_results_of_a_sample_have_their_photos(checked, photos):
    review = Review(checked(ROWS, "--sample", 2))
    assert review.photos.shown(review.row(1)).parent.resolve() == photos


@pytest.mark.slow
def test_the_report_has_a_chart_the_failed_rows_and_embedded_photos(cli, word_judge, photos):
    contents = [(photos / name).read_bytes() for name in ("red.png", "blue.png")] + [b"damaged"]
    claims = ["Truly red.", HOSTILE, "Never judged."]
    pq.write_table(pa.table({"image": contents, "claim": claims}), "in.parquet")
    cli("check", "--input", "in.parquet", "--report", "worst.html")
    report = Path("worst.html").read_text()
    assert report.index("Never judged.") < report.index("&lt;script&gt;") < report.index("Truly")
    assert [report.count(text) for text in ("<script>", "data:image/jpeg", "data:image/png")] == [
        0,
        2,
        1,
    ]
    assert ("in.parquet, row 3" in report, "Contradicted" in report, "contradiction" in report) == (
        True,
        True,
        False,
    )


def test_typing_a_new_search_decides_nothing(page, checked, review):
    review(checked())
    press(page, "/", *"blue", "Enter", "/", "Control+a", "Delete")
    expect(page.locator("#place")).to_have_text("1 to 4 of 4")
    press(page, *"door", "Enter")
    expect(page.locator(".claim")).to_have_text([MIXED])
    assert decisions() == {}


def test_a_tab_writes_nothing_into_the_next_data_set_on_its_port(page, checked):
    first, second = checked(), checked(many(5), output="other.jsonl")
    with running("review", first) as (address, _):
        page.goto(address)
        settled(page)
    with running("review", second, port=address.rpartition(":")[2]):
        press(page, "d")
        expect(page.get_by_role("alert")).to_contain_text("other results")
    assert decisions(second) == {}


def test_an_export_waits_for_a_fix_on_another_page(page, checked, review):
    review(checked(many(30)))
    press(page, "e", "Control+a")
    page.keyboard.type("Mended.")
    click(page.locator("header"), "Next")
    expect(page.locator("#place")).to_have_text("21 to 30 of 30")
    page.get_by_text("Scores, cut-off and export").click()
    click(page.locator("#cleaning"), "Export the cleaned set")
    expect(page.get_by_role("alert")).to_contain_text("Save or cancel this edit")
    expect(page.get_by_label("Caption")).to_have_value("Mended.")
    assert not Path("results-clean.csv").exists()


def test_an_edit_outlasts_a_drop_until_the_original_is_restored(page, checked, review):
    review(checked())
    press(page, "e", "Control+a")
    page.keyboard.type("Mended.")
    press(page, "Enter", "ArrowUp", "d", "ArrowUp", "k")
    expect(card(page, "Mended.")).to_contain_text("Edited")
    page.wait_for_timeout(300)
    assert decisions() == {2: ("edit", "Mended.")}
    click(card(page, "Mended."), "Restore the original")
    expect(page.locator("#progress")).to_contain_text("0 of 4")
    expect(card(page, "Row 2")).to_contain_text("The default filter drops it")


def test_an_export_has_the_promised_rows_and_its_link_and_cut_off_last(page, checked, review):
    address = review(checked())
    press(page, "x", "ArrowRight")
    page.get_by_label("Also keep a row").check()
    page.reload()
    press(page, "x")
    expect(page.locator("#kept")).to_contain_text("41% keeps 2 of 4 rows")
    expect(page.locator("#guarantee")).to_contain_text("It needs about 4 more")
    press(page, "d")  # The slider has the focus, and lets letters through.
    expect(page.locator("#progress")).to_contain_text("1 of 4")
    click(page.locator("#cleaning"), "Export the cleaned set")
    expect(page.locator("#exported")).to_contain_text("Wrote 2 rows")
    link = page.get_by_role("link", name="results-clean.csv").get_attribute("href")
    assert httpx.get(f"{review('results.jsonl')}/{link}").status_code == 200
    assert httpx.get(f"{address}/exports/in.csv").status_code == 404


@pytest.mark.parametrize(("search", "numbers"), [("Row 3", [3]), ("door wall", [4])])
def test_a_search_finds_a_row_by_its_number_and_by_words_that_are_apart(checked, search, numbers):
    rows = Browser(Review(checked())).page(View(search=search))["rows"]
    assert [row["number"] for row in rows] == numbers
