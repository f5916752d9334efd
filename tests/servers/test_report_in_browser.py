import pytest
from playwright.sync_api import sync_playwright

from tests.desk import on
from tests.servers.test_browser import CHROMIUM, LOOPBACK_ONLY

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")]


def test_a_long_name_fits_a_phone_and_closed_sections_print(opened):
    name = "W" * 40
    opened.study(name)
    with on("2021-01-04"):
        opened.ok("refresh", name)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=LOOPBACK_ONLY)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto((opened.project.reports / name / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390

        def hidden():
            return page.evaluate(
                "[...document.querySelectorAll('details > *')].filter(e => !e.checkVisibility()).length"
            )

        assert hidden() > 0
        page.emulate_media(media="print")
        assert hidden() == 0
