import subprocess
import sys
import tomllib
from datetime import date

import numpy as np
import pandas as pd
import pytest

from ebbwatch.calendars import sessions
from ebbwatch.errors import DataError
from ebbwatch.firms.draft import draft_firm_study
from ebbwatch.firms.simulation import simulate
from ebbwatch.index.draft import draft_study
from ebbwatch.index.recommended import years_chosen_on
from ebbwatch.index.settings import Features, IndexSettings


@pytest.fixture
def bars(make_bars):
    return make_bars(sessions("XSHG", pd.Timestamp("2004-01-01"), pd.Timestamp("2024-01-15")))


@pytest.fixture
def draft(path):
    def draft(bars, stored_path="bars.csv", calendar=None, **options):
        bars.to_csv(path)
        text = draft_study(path, stored_path=stored_path, key=None, symbol=None, calendar=calendar, **options)
        return IndexSettings.model_validate(tomllib.loads(text))

    return draft


def test_the_test_is_the_last_two_fifths_of_the_complete_months(bars, draft):
    awkward = 'C:\\数据\\"a" {b} #c\n.csv'
    study = draft(bars, awkward)
    assert (study.data.path, study.data.calendar, study.split.refit) == (awkward, "XSHG", "yearly")
    assert (study.sample.start, study.sample.end) == (date(2004, 1, 1), date(2023, 12, 31))
    # Of 236 decision months, 2004-04 to 2023-11, the last 94.
    assert study.split.test_start == date(2016, 2, 1)


@pytest.mark.parametrize(
    ("jump", "start", "trading"), [("2006-06-22", "2006-07-01", True), ("2019-01-10", "2004-01-01", False)]
)
def test_no_volume_feature_crosses_a_change_of_unit(jump, start, trading, bars, draft):
    bars.loc[jump:, "volume"] *= 100
    study = draft(bars.drop(columns="turnover"))
    assert (str(study.sample.start), "volume_growth" in study.features.use) == (start, trading)


def test_a_late_faulty_close_is_not_hidden_by_a_late_start(bars, draft):
    bars.loc["2012-06-15", "close"] = np.nan
    assert draft(bars).sample.start == date(2004, 1, 1)


def test_one_recent_month_in_five_is_an_event_whatever_came_long_before_or_comes_in_the_test(bars, draft):
    study = draft(bars, label="volatility")
    test = pd.Timestamp(study.split.test_start)
    volatility = bars["close"].pct_change().resample("ME").std()[:test] * 252**0.5
    assert (volatility.tail(120) > study.label.level).mean() == pytest.approx(0.2, abs=0.04)
    for swung in (bars.index < "2005-06", bars.index >= test):
        bars.loc[bars.index[swung][::2], ["open", "high", "low", "close"]] *= 1.05
    assert draft(bars, label="volatility").label.level == study.label.level


def test_a_warning_of_risk_has_a_title_and_the_break_even_threshold(bars, draft):
    study = draft(bars, label="drawdown")
    assert (study.alert.threshold, draft(bars).alert.threshold) == (0.2, "validation")
    assert study.title == f"bars: a fall of over {100 * study.label.level:g}% from a peak next month?"


def test_a_built_in_recipe_is_known_with_the_years_that_chose_it(bars, draft):
    for label in ("drawdown", "volatility"):
        study = draft(bars, label=label)
        assert years_chosen_on(study) == years_chosen_on(draft(bars[["close"]], label=label)) == (2011, 2021)
        assert years_chosen_on(study.model_copy(update={"features": Features()})) is None
    assert years_chosen_on(draft(bars)) is None


def test_the_sample_starts_after_years_of_monthly_bars(bars, draft):
    early = bars[:"2012"]
    study = draft(pd.concat([early.groupby(early.index.to_period("M")).tail(1), bars["2013":]]))
    assert study.sample.start == date(2013, 1, 1)


def test_too_short_a_history_is_refused(bars, draft):
    with pytest.raises(DataError, match="too short"):
        draft(bars["2021":], calendar="XSHG")


def test_the_commented_header_works_once_it_is_uncommented(bars, path):
    header = 'Close ("a" \\ #b)'
    bars.rename(columns={"close": header}).to_csv(path)
    text = draft_study(path, stored_path="bars.csv", key=None, symbol=None, calendar=None)
    assert "columns" not in tomllib.loads(text)["data"]
    assert tomllib.loads(text.replace("# columns =", "columns ="))["data"]["columns"] == {"close": header}


def test_a_firm_study_keeps_paths_and_headers_as_text(tmp_path):
    statements, prices = simulate(firms=40, years=8)
    header, stored = '利润 "a" \\ {b} #c', ('C:\\a"\n[label]\x1b\x7f', "it's.csv")
    statements = statements[["firm", "period_end"]].assign(**{header: np.arange(len(statements))})
    statements.to_csv(tmp_path / "s.csv", index=False)
    prices.to_csv(tmp_path / "p.csv", index=False)
    text = draft_firm_study(tmp_path / "s.csv", tmp_path / "p.csv", stored=stored, key=None, calendar=None)
    study = tomllib.loads(text)
    assert (study["data"]["path"], study["prices"]["path"], study["features"]["use"]) == (*stored, [header])


@pytest.mark.parametrize("command", ["--help", "status"])
def test_only_init_pays_for_importing_tomlkit(desk, command):
    program = [sys.executable, "-P", "-X", "importtime", "-m", "pipelines", command]
    imports = subprocess.run(program, cwd=desk.root, check=True, capture_output=True, text=True).stderr
    assert "typer" in imports
    assert "tomlkit" not in imports
