import os
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe

PHONE = {"width": 390, "height": 740}


@pytest.fixture
def with_helpers():
    """The environment of a server that is to find our made-up judges."""
    return os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}


@pytest.fixture
def phone(page):
    page.set_viewport_size(PHONE)
    return page


@pytest.fixture
def is_usable():
    """Whether a page fits its window, and axe-core finds nothing serious in it."""

    def check(page):
        violations = Axe().run(page).response["violations"]
        serious = [v for v in violations if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []
        return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return check


@pytest.fixture
def tab_to():
    """Reaches a control by the keyboard alone."""

    def reach(locator):
        for _ in range(60):
            if locator.evaluate("own => own === document.activeElement"):
                return
            locator.page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {locator}")

    return reach
