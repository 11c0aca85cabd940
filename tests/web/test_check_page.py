import json
import mimetypes
import socket
import subprocess
from base64 import b64encode
from contextlib import ExitStack

import httpx
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect
from servers import running

from groundnli.formats.photos import blank_photo
from groundnli.web.site import Access, new_site

HOSTILE = "<script>document.title='run'</script><img src=x> is red."
ANSWER = "A \N{DOG} by a wall is red.\n\nThe  bluebell is blue. It is old. It feels cosy."


@pytest.fixture
def serve(with_helpers):
    with ExitStack() as servers:
        yield lambda judge="PartJudge", **options: servers.enter_context(
            running("serve", "--judge", f"helpers:{judge}", env=with_helpers, **options)
        )


@pytest.fixture
def opened(page, serve, photos):
    page.goto(serve()[0])
    page.set_input_files("#photo", photos / "red.png")
    return page


def check(page, text):
    page.get_by_label("Claims to check").fill(text)
    page.get_by_role("button", name="Check", exact=True).click()


def test_the_whole_job_by_mouse_on_a_phone(phone, opened, is_usable):
    page = opened
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_label("Text that you trust").fill("A first sentence. All is blue.")
    expect(page.get_by_role("button", name="Check", exact=True)).to_be_in_viewport()
    check(page, ANSWER)
    expect(page.locator("#result .claim")).to_be_in_viewport()
    assert page.locator("#result .claim").text_content() == ANSWER
    expect(page.locator(".legend span")).to_have_text(
        ["Supported: 1", "Can't tell: 1", "Contradicted: 1", "Comment: 1"]
    )
    assert page.locator(".claim mark").evaluate("own => own.previousSibling.data") == (
        "The  bluebell is "
    )
    expect(page.locator("#result")).to_contain_text("disagree about 2 parts")
    page.get_by_role("button", name="Supported: A").click()
    detail = page.locator("#detail")
    expect(detail).to_contain_text("The photo: Supported (80%)Your text: Contradicted (80%)")
    expect(detail.locator("blockquote mark")).to_have_text("All is blue.")
    line = {"overlay": b64encode(blank_photo()).decode(), "matters": True}
    page.route("**/v1/explain", lambda route: route.fulfill(body=json.dumps(line) + "\n"))
    page.get_by_role("button", name="Where did it look?").click()
    expect(page.get_by_alt_text("Where it looked")).to_be_in_viewport()
    page.get_by_role("button", name="Copy the repaired text").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert ("is red" in copied, "is blue" in copied) == (True, False)
    assert is_usable(page)


def test_the_whole_job_by_keyboard_with_an_overlay_that_can_be_cancelled(
    page, serve, tab_to, is_usable
):
    page.emulate_media(color_scheme="dark")
    page.goto(serve()[0])
    tab_to(page.get_by_role("button", name="a long answer"))
    page.keyboard.press("Enter")
    expect(page.locator("#result .claim")).to_contain_text("pagoda")
    tab_to(page.get_by_label("Claims to check"))
    page.keyboard.press("Control+a")
    page.keyboard.type("It is green. A slow dog.")
    page.keyboard.press("Control+Enter")
    tab_to(page.get_by_role("button", name="Can't tell: A slow dog"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_role("button", name="Where did it look?"))
    page.keyboard.press("Enter")
    expect(page.locator("#detail")).to_contain_text("seconds left")
    assert is_usable(page)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Where did it look?")).to_be_focused()
    expect(page.locator("progress")).to_have_count(0)


def test_a_new_check_replaces_a_running_one_and_a_change_drops_the_verdicts(opened):
    check(opened, "It is slow slow slow and blue.")
    expect(opened.get_by_role("status")).to_have_text("Checking…")
    check(opened, "It is red.")
    expect(opened.locator("#result .claim")).to_have_text("It is red.")
    expect(opened.get_by_role("status")).to_have_text("")
    opened.get_by_label("Text that you trust").fill("Blue.")
    expect(opened.locator("#result")).to_have_text("Something has changed. Check again.")


PASTE = """async text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  clipboardData.items.add(new File(["x"], "pasted.png"));
  const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true });
  return document.activeElement.dispatchEvent(paste);
}"""


def test_picking_and_pasting_lose_nothing(opened, photos):
    page = opened
    assert page.locator("#photo").input_value() == ""  # So the same file can be picked again.
    (photos / "empty.png").touch()
    page.set_input_files("#photo", photos / "empty.png")
    expect(page.get_by_role("alert")).to_contain_text("empty.png is empty")
    page.get_by_role("alert").click()
    page.get_by_label("Question").focus()
    assert page.evaluate(PASTE, "The browser inserts this.")
    expect(page.locator("#invitation")).to_have_text("red.png")
    page.get_by_role("heading").click()
    page.evaluate(PASTE, "A caption.")
    expect(page.locator("#invitation")).to_have_text("red.png")
    expect(page.get_by_label("Claims to check")).to_have_value("A caption.")
    page.evaluate(PASTE, "")
    expect(page.locator("#invitation")).to_have_text("pasted.png")


def test_typing_cancels_no_check_and_an_example_loses_no_text(opened):
    page = opened
    check(page, "It is slow slow and red.")
    page.get_by_label("Claims to check").press_sequentially(" More")
    expect(page.locator("#earlier")).to_be_visible()
    page.get_by_role("button", name="a record").click()
    expect(page.locator("#result .claim")).to_contain_text("B-2207")
    page.get_by_role("button", name="Bring back what I typed").click()
    expect(page.get_by_label("Claims to check")).to_have_value("It is slow slow and red. More")
    expect(page.locator("#invitation")).to_have_text("red.png")


def test_the_page_outlives_a_failed_start_and_a_failed_suggestion(page, serve, photos):
    page.route("**/v1/health", lambda route: route.abort(), times=1)
    page.route("**/v1/generate", lambda route: route.abort())
    page.goto(serve()[0])
    page.get_by_role("alert").click()
    page.set_input_files("#photo", photos / "red.png")
    check(page, "Ein Hund läuft über die Wiese.")
    expect(page.locator("#result")).to_contain_text("does not look like English")
    page.get_by_role("button", name="Suggest a true one").click()
    page.get_by_role("alert").click()
    page.get_by_role("button", name="Where did it look?").click()
    expect(page.locator("#detail")).to_contain_text("No one region matters")
    check(page, "red " * 3000)
    expect(page.get_by_role("alert")).to_contain_text("characters; the limit is 10,000")


def test_a_fact_shows_its_passage_and_its_print_and_a_refusal_looks_different(opened, is_usable):
    page = opened
    fact = {"start": 0, "end": 4, "kind": "fact", "label": "entailment", "passages": [[6, 10]]}
    fact["rests_on"] = [{"passage": 2}, {"print": "TOTAL 20.10", "box": [0, 0.5, 1, 1]}]
    refusal = {"start": 5, "end": 9, "kind": "refusal", "label": "neutral"}
    verdict = {"label": "neutral", "premise": "One.\n\nTwo.", "parts": [fact, refusal]}
    page.route("**/v1/check", lambda route: route.fulfill(json={"verdicts": [verdict]}))
    page.get_by_label("Text that you trust").fill("One.")
    page.get_by_role("button", name="Add a passage").click()
    page.keyboard.type("Two.")
    with page.expect_request("**/v1/check"):
        check(page, "Fact nope")
    expect(page.locator(".legend span")).to_have_text(["Supported: 1", "Refusal: 1"])
    page.get_by_role("button", name="Supported: Fact").click()
    expect(page.locator("#detail")).to_contain_text("against passage 2:")
    expect(page.locator("#detail mark")).to_have_text("Two.")
    expect(page.locator("#detail")).to_contain_text("TOTAL 20.10")
    expect(page.locator(".located div")).to_have_count(1)
    assert is_usable(page)


def test_an_unsure_source_takes_no_side(opened):
    unsure = {"entailment": 0.45, "neutral": 0.15, "contradiction": 0.4}
    fact = {"start": 0, "end": 4, "kind": "fact", "label": "neutral", "evidence": {"image": unsure}}
    verdict = {"label": "neutral", "parts": [fact]}
    opened.route("**/v1/check", lambda route: route.fulfill(json={"verdicts": [verdict]}))
    check(opened, "Fact")
    expect(opened.locator("#detail")).to_contain_text("The photo: Can't tell (support 45%)")


def test_several_passages_reach_the_judge_as_a_list(page, serve):
    page.goto(serve()[0])
    page.get_by_label("Text that you trust").fill("One.")
    page.get_by_role("button", name="Add a passage").click()
    page.keyboard.type("All is blue.")
    check(page, "It is blue.")
    expect(page.locator("#detail mark")).to_have_text("All is blue.")


def test_a_judge_with_no_parts_gets_sentences_and_all_stays_text(page, serve, photos):
    address, _ = serve("WordJudge")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    check(page, f"{HOSTILE}\nIt is blue. It is old.")
    expect(page.get_by_role("alert")).to_contain_text("neither a photo nor a premise")
    page.set_input_files("#photo", photos / "red.png")
    page.get_by_role("button", name="Check", exact=True).click()
    expect(page.locator(".claim .part")).to_have_text([HOSTILE, "It is blue.", "It is old."])
    expect(page.locator("#detail h2")).to_have_text("Contradicted: It is blue.")
    assert page.title() == "groundnli"
    marked = page.evaluate(
        """async () => (await import("/static/marks.js"))
          .asPart({ claim: "A woman, a Man (tall)", failed_words: ["(tall)", "man"] }).failed"""
    )
    assert marked == [[15, 21], [11, 14]]
    page.goto(f"{address}/docs")
    expect(page.get_by_role("heading", name="POST /v1/check")).to_be_visible()
    assert all(url.startswith((address, "blob:", "data:")) for url in requested)


@pytest.mark.slow
def test_clients_that_stall_or_leave_hold_nobody_up_and_leave_no_traceback(serve):
    address, process = serve(stderr=subprocess.PIPE)
    half = b"POST /v1/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"
    quick = {"premise": "red", "claims": ["red"]}
    with ExitStack() as clients:
        for _ in range(40):
            own = socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))
            clients.enter_context(own).sendall(half)
        assert httpx.post(f"{address}/v1/check", json=quick).status_code == 200
    for _ in range(3):  # Each would take five minutes.
        with pytest.raises(httpx.ReadTimeout):
            httpx.post(
                f"{address}/v1/check", json=quick | {"claims": ["slow " * 10] * 100}, timeout=0.3
            )
    assert httpx.post(f"{address}/v1/check", json=quick, timeout=60).status_code == 200
    assert httpx.get(f"{address}/v1/health").json()["queued"] == 0
    process.kill()
    assert "Traceback" not in process.stderr.read()


def test_scripts_have_their_type_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    client = TestClient(new_site("check.html", Access(), 100), "http://localhost")
    assert client.get("/static/check.js").headers["content-type"].startswith("text/javascript")
