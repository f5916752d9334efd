import re
import shutil
from datetime import date
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

from ebbwatch.live import publishing
from ebbwatch.live.publishing import write_overview
from ebbwatch.live.readings import current_readings
from ebbwatch.report import overview
from ebbwatch.report.contents import Headline
from ebbwatch.report.standing import Standing
from ebbwatch.report.states import State
from ebbwatch.risk.gains import Gain
from ebbwatch.risk.trust import trust_in
from ebbwatch.workspace.stored_study import StoredStudy
from tests.desk import make_bars, on
from tests.report import thirty_markets
from tests.risk.markets import RISK, market, new_desk, write_markets

TITLE = "沪深 <script>alert(1)</script> {{ 7 * 7 }}"
MONDAY = "2020-03-23"


class Page(HTMLParser):
    """The `text` of the desk page, and its `rows` by section: each one's attributes and text."""

    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.rows, self._section, self._row = "", set(), {}, None, None
        self.feed(path.read_text(encoding="utf-8").partition("<body>")[2])
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "section":
            self._section = dict(attrs)["id"]
        if tag == "tr" and "data-state" in dict(attrs):
            self._row = dict(attrs, text="")
            self.rows.setdefault(self._section, []).append(self._row)

    def handle_endtag(self, tag):
        self._row = None if tag == "tr" else self._row

    def handle_data(self, data):
        self.text += data
        if self._row:
            self._row["text"] += data

    def states(self, section):
        return [row["data-state"] for row in self.rows.get(section, [])]


def page_on(desk, day):
    with on(day):
        return Page(write_overview(desk.project))


@pytest.fixture(scope="module")
def _watching(tmp_path_factory):
    """A risk study whose market `c` stopped in January, refreshed on a Monday."""
    desk = new_desk(tmp_path_factory.mktemp("watching"))
    desk.study("s", RISK, markets={"a": {"path": "a.csv", "title": TITLE}})
    with on("2019-12-31", hour=23):
        desk.ok("run", "s", "--open-test")
    write_markets(desk, "2020-03-20", names="ab")
    desk.bars(market("c", "2020-01-17"), "c.csv")
    with on(MONDAY):
        desk.said = desk.say("refresh", "s").out
    return desk


@pytest.fixture
def watching(_watching, tmp_path):
    return _watching.copy(tmp_path / "watching")


def test_markets_are_ranked_against_their_own_history_and_a_stale_one_has_no_figure(_watching):
    page = Page(_watching.project.reports / "index.html")
    readings = [each for each in current_readings(_watching.state()) if each.market != "c"]
    readings.sort(key=lambda each: each.usual_volatility / each.volatility)
    assert [row["data-market"] for row in page.rows["markets"]] == [each.market for each in readings]
    for row, reading in zip(page.rows["markets"], readings, strict=True):
        assert f"{reading.volatility:.0%} {reading.usual_volatility:.0%}" in row["text"]
        assert f"{reading.es_95:.1%}" in row["text"]
    (stale,) = page.rows["stopped"]
    assert stale["data-state"] == "stale"
    assert "2020-01-17" in stale["text"]
    assert "%" not in stale["text"]
    assert "c: stale. Its last reading is from 2020-01-17." in _watching.said
    assert "c is " not in _watching.said
    assert "As of Monday 2020-03-23, 09:00 UTC. This page expires on 2020-03-28." in page.text
    assert TITLE in page.text
    assert "script" not in page.tags


def test_as_days_pass_readings_are_marked_old_and_then_withdrawn(watching):
    assert "days old" not in page_on(watching, "2020-03-27").text
    assert "8 days old" in page_on(watching, "2020-03-28").text
    assert page_on(watching, "2020-04-02").states("markets") == ["held", "held"]
    later = page_on(watching, "2020-04-04")
    assert (later.states("markets"), later.states("stopped")) == ([], ["stale"] * 3)
    assert "Nothing on this page is a current forecast." in later.text


def test_bars_that_no_refresh_has_read_are_pointed_out(watching):
    assert "refresh due" not in page_on(watching, "2020-03-25").text
    write_markets(watching, "2020-03-24", names="a")
    rows = page_on(watching, "2020-03-25").rows["markets"]
    assert [row["data-market"] for row in rows if "refresh due" in row["text"]] == ["a"]


@pytest.mark.parametrize(
    ("edit", "state", "cause"),
    [('refit = "monthly"', "edited", "split.refit"), ('refitt = "monthly"', "failed", "refitt")],
)
def test_an_edited_or_mistyped_study_loses_its_figures_and_keeps_its_test(watching, edit, state, cause):
    file = watching.project.study_file("s")
    file.write_text(file.read_text("utf-8").replace("[split]", f"[split]\n{edit}"), "utf-8")
    with on(MONDAY):
        assert watching.say("refresh", "s").status != 0
    page = Page(watching.project.reports / "index.html")
    assert (page.states("markets"), page.states("stopped"), page.states("research")) == ([], [state], [state])
    assert cause in page.rows["stopped"][0]["text"]
    assert "1 test opened" in page.text
    assert "sealed" not in page.text


def test_an_index_study_shows_its_forecast_and_its_fall_until_it_is_stale(opened):
    bars = make_bars("2021-01-08")
    bars.loc["2021-01-08", ["high", "low", "close"]] = [x * bars.loc["2020-12-31", "close"] for x in (0.95, 0.93, 0.94)]
    opened.bars(bars)
    with on("2021-01-09"):
        forecast = opened.ok("refresh", "s")["forecasts"][-1]
    said = f"probability {forecast['probability']:.0%}"
    text = Page(opened.project.reports / "index.html").text
    assert text.index("The index of s is down 6.0%") < text.index(said)
    later = page_on(opened, "2021-09-01")
    assert later.states("stopped") == ["stale"]
    assert said not in later.text
    assert "6.0%" not in later.text


def test_only_a_study_that_has_changed_is_loaded_again(sealed, monkeypatch):
    for number in range(5):
        sealed.study(f"t{number}")
    loaded, load = [], StoredStudy.load
    monkeypatch.setattr(StoredStudy, "load", lambda project, name: loaded.append(name) or load(project, name))
    for name in ("t0", "t1"):
        page_on(sealed, MONDAY)
        loaded.clear()
        sealed.study(name, title="Renamed")
        assert "Renamed" in page_on(sealed, MONDAY).text
        assert loaded == [name]


def test_a_command_writes_the_page_once_for_all_its_studies(sealed, monkeypatch):
    sealed.study("t")
    pages = []
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    monkeypatch.setattr(publishing.overview, "write_overview", lambda *given: pages.append(given))
    assert sealed.say("run").status == 0
    ((_, _, studies, _),) = pages
    assert [study.state.name for study in studies] == ["sealed", "sealed"]


def test_the_standings_rank_studies_and_count_what_luck_would_give(tmp_path):
    state = State("sealed", "", date(2020, 3, 23))
    studies = [Standing(f"s{number}", "t", state, headline=Headline("", number - 37.5)) for number in range(40)]
    verdicts = ["skill"] * 2 + ["no_evidence"] * 38
    page = Page(overview.write_overview(tmp_path, "desk", [Standing("new", "t", state), *studies], verdicts))
    assert "40 tests opened, 2 with evidence of skill. Chance alone would give about 1:" in page.text
    assert f"{1 - 0.975**40 - 40 * 0.025 * 0.975**39:.1%}" in page.text
    assert [row["data-study"] for row in page.rows["research"]] == [*(f"s{39 - n}" for n in range(40)), "new"]


# Of 100 months, chance breaks a 95% value at risk 9 times or more with a probability of 6.3%, and 10 with 2.8%.
@pytest.mark.parametrize(
    ("differs", "word"),
    [
        ({}, "Good"),
        ({"low": -0.01}, "Fair"),
        ({"gain": -0.01, "low": -0.1}, "No better here"),
        ({"verdict": "no_evidence"}, "Unproven"),
        ({"reuse": {"count": 1}}, "Reused test"),
        ({"broken": 9}, "Good"),
        ({"broken": 0}, "Good"),
        ({"broken": 10}, "Understates loss"),
        ({"market": "other"}, "Untested"),
    ],
)
def test_trust_follows_the_test(differs, word):
    given = {"gain": 0.2, "low": 0.1, "verdict": "skill", "reuse": None, "broken": 5, "market": "a"} | differs
    gains = {"constant": Gain(gain=0.2, interval=(0.1, 0.3))}
    gains["trailing"] = Gain(gain=given["gain"], interval=(given["low"], 0.3))
    measures = {"volatility": SimpleNamespace(against=gains)}
    own = SimpleNamespace(months=100, var_95_broken=given["broken"] / 100, measures=measures)
    scores = SimpleNamespace(verdict=given["verdict"], markets={given["market"]: own})
    assert trust_in(SimpleNamespace(scores=scores, reuse=given["reuse"], recorded_name=str), "a").word == word


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")
def test_thirty_markets_fit_a_phone_a_screen_and_one_sheet(tmp_path):
    from playwright.sync_api import sync_playwright

    address, requested = (thirty_markets.build(tmp_path).project.reports / "index.html").as_uri(), []
    spilling = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth + 1).map(cell => cell.innerText)"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width in (390, 800, 1121, 1280):
            page = browser.new_page(viewport={"width": width, "height": 800})
            page.on("request", lambda request: requested.append(request.url))
            page.goto(address)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.locator("tbody th, tbody td:not(.spark)").evaluate_all(spilling) == []
            riskiest = page.locator(".markets tbody tr").first.bounding_box()
            assert riskiest["y"] + riskiest["height"] < 800
        for name in [*thirty_markets.STALE, thirty_markets.BROKEN]:
            assert name.replace("_", " ") in page.locator(".glance .stopped").inner_text()
        assert page.locator(".markets tbody tr").count() == 26
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    assert set(requested) == {address}
