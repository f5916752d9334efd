import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from ebbwatch.results import load
from ebbwatch.workspace.examples import project_to_serve
from tests.servers.loopback import runs_in, wait_for

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")]
LOOPBACK_ONLY = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def test_materialize_all_leaves_the_test_sealed_until_the_launchpad_asks_for_it(tmp_path, ui):
    project = project_to_serve(tmp_path)
    for name in set(project.names()) - {"hs300"}:
        project.study_file(name).unlink()
    address = ui(tmp_path)
    expect.set_options(timeout=60_000)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=LOOPBACK_ONLY)
        page = browser.new_page(viewport={"width": 1600, "height": 1000})

        def materialize_button(path):
            page.goto(f"{address}/locations/ebbwatch/{path}")
            expect(page.get_by_text("daily_bars").first).to_be_visible()
            return page.get_by_role("button", name="Materialize all")

        def see_the_test_after(jobs):
            def ended():
                return [run for run in runs_in(address) if run[0] != "refresh" and run[1] in ("SUCCESS", "FAILURE")]

            wait_for(lambda: len(ended()) == len(jobs))
            assert sorted(ended()) == [(job, "SUCCESS") for job in jobs]
            page.goto(f"{address}/assets/hs300/test_evaluation")

        materialize_button("asset-groups/hs300").click()
        see_the_test_after(["__ASSET_JOB"])
        expect(page.get_by_text("sealed", exact=True)).to_be_visible()

        materialize_button("jobs/hs300_open_test").click()
        see_the_test_after(["__ASSET_JOB", "hs300_open_test"])
        assert load("hs300", tmp_path).test is None

        materialize_button("jobs/hs300_open_test").click(modifiers=["Shift"])
        page.locator(".CodeMirror").get_by_text("false", exact=True).dblclick()
        page.keyboard.type("true")
        page.get_by_role("dialog").get_by_role("button", name="Materialize").last.click()
        see_the_test_after(["__ASSET_JOB", "hs300_open_test", "hs300_open_test"])
        expect(page.get_by_text("No evidence of skill: AUC 0.44 (95% interval 0.27 to 0.63")).to_be_visible()
        assert load("hs300", tmp_path).test.scores["cost"] == 13

        page.goto(f"{address}/assets/hs300/validation")
        page.get_by_role("row").filter(has_text="cost curve").get_by_text("Show Markdown").click()
        expect(page.get_by_role("img", name="figure")).to_have_js_property("complete", True)
        assert page.get_by_role("img", name="figure").evaluate("picture => picture.naturalWidth") > 100
        page.screenshot(path=tmp_path / "cost_curve.png")

        page.goto(f"{address}/assets/hs300/features?view=checks")
        expect(page.get_by_text("no_look_ahead").first).to_be_visible()
        expect(page.get_by_text("Succeeded", exact=True)).to_have_count(5)
