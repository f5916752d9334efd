"""The figures that the course reports: accuracy, the averaged scores, and each part's event rate."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import classification_report

from ebbwatch.live.publishing import write_report
from ebbwatch.scoring.event_scores import Confusion
from tests.desk import make_bars, on

AVERAGES = ("macro avg", "weighted avg")
SCORES = ("precision", "recall", "f1-score")
# The first and last decision month of each part of the study `s`.
PARTS = {"Train": ("2010-02", "2015-11"), "Validation": ("2016-01", "2018-11"), "Test": ("2019-01", "2020-11")}


def page_text(desk):
    html = write_report(desk.state()).read_text("utf-8")
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def event_rates(desk):
    """The rows of the page's table of event rates."""
    (table,) = re.findall(r"Part Months Events Event rate((?: \w+ \d+ \d+ [\d.]+%)+)", page_text(desk))
    return table.strip()


def rates_from_the_bars(*parts):
    closes = make_bars()["close"].resample("ME").last()
    falls = closes.shift(-1) < closes
    by_part = {part: falls.loc[slice(*PARTS[part])] for part in parts}
    return " ".join(f"{part} {len(own)} {own.sum()} {own.mean():.1%}" for part, own in by_part.items())


def test_accuracy_and_the_averages_are_scikit_learns_whichever_counts_are_zero():
    for counts in filter(any, product((0, 10), (0, 4), (0, 18), (0, 3))):
        y, alerts = np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts)
        expected = classification_report(y, alerts, output_dict=True, zero_division=0)
        confusion = Confusion(**dict(zip(("tn", "fp", "fn", "tp"), counts, strict=True)))
        assert confusion.accuracy == pytest.approx(expected["accuracy"])
        for name, ours in (("macro avg", confusion.macro_average), ("weighted avg", confusion.weighted_average)):
            assert list(ours.as_json().values()) == pytest.approx(list(expected[name].values())), counts


def test_the_page_has_scikit_learns_report_at_the_threshold_and_at_a_half(opened):
    text, results = page_text(opened), opened.results()
    for period, threshold in product((results.validation, results.test), (results.validation.threshold, 0.5)):
        rows = period.predictions
        expected = classification_report(rows["y"], rows["probability"] >= threshold, output_dict=True, zero_division=0)
        macro, weighted = (" ".join(f"{expected[row][score]:.2f}" for score in SCORES) for row in AVERAGES)
        assert f"Macro average {macro} Weighted average {weighted} Accuracy: {expected['accuracy']:.2f}," in text


def test_the_table_of_scores_has_them_too(opened):
    write_report(opened.state())
    folder = opened.project.reports / "s"
    scores = pd.read_csv(folder / "scores.csv", index_col="period")
    for period, rows in pd.read_csv(folder / "predictions.csv").groupby("period"):
        expected = classification_report(rows["y"], rows["alert"], output_dict=True, zero_division=0)
        assert scores.loc[period, "accuracy"] == pytest.approx(expected["accuracy"])
        assert scores.loc[period, "macro_average.f1"] == pytest.approx(expected["macro avg"]["f1-score"])
        assert scores.loc[period, "weighted_average.recall"] == pytest.approx(expected["weighted avg"]["recall"])


def test_a_sealed_test_has_no_event_rate(sealed):
    assert event_rates(sealed) == rates_from_the_bars("Train", "Validation")


def test_a_study_that_has_spent_no_month_shows_no_event_rate(desk):
    desk.ok("check")
    assert "Event rate" not in page_text(desk)


@pytest.mark.slow
def test_an_opened_test_has_its_event_rate_and_later_bars_change_none(opened):
    assert event_rates(opened) == rates_from_the_bars(*PARTS)
    opened.bars(make_bars("2021-03-31"))
    with on("2021-04-01"):
        opened.ok("refresh")
        assert event_rates(opened) == rates_from_the_bars(*PARTS)


def test_training_rows_other_than_those_tested_are_not_shown_as_them(opened):
    opened.bars(make_bars().loc["2011":])
    with on("2021-01-04"):
        opened.say("refresh")
        assert event_rates(opened) == rates_from_the_bars("Validation", "Test")
