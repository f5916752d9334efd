import shutil

import pytest

from tests.desk import make_bars


def to_four_digits(bars):
    return bars[["close"]].map(lambda close: float(f"{close:.4g}"))


SEED = {"models": {"m": {"kind": "logistic", "l2": 2.0}}}
REFUSED = {
    "another model": ("s", None, SEED),
    "another threshold": ("s", None, {"alert": {"threshold": 0.4}}),
    "another name and rescaled closes": ("t", lambda bars: bars / 7, SEED),
    "closes rounded to four digits": ("t", to_four_digits, SEED),
    "a moved window": (
        "t",
        lambda bars: make_bars("2021-03-31"),
        {"sample": {"start": "2010-04-01", "end": "2021-03-31"}, "split": {"test_start": "2019-04-01"}},
    ),
    "a test on validation's months": (
        "t",
        None,
        {"sample": {"end": "2018-06-30"}, "split": {"validation_start": "2015-01-01", "test_start": "2017-01-01"}},
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_second_look_is_refused_before_anything_is_fitted_or_spent(opened, case):
    name, change, tables = REFUSED[case]
    (change or (lambda bars: bars))(make_bars()).to_hdf(opened.root / "other.h5", key="bars")
    opened.study(name, data={"path": "other.h5"}, **tables)
    records, models = opened.state().gate.entries(), set(opened.project.cache.glob("store/*/model/*"))
    reply = opened.say("run", name, "--open-test")
    assert reply.status == 3
    assert "are spent" in reply.err
    assert ": s (recipe " in reply.err
    assert "--reuse-test REASON" in reply.err
    assert opened.state(name).gate.entries() == records
    assert set(opened.project.cache.glob("store/*/model/*")) == models


def test_the_same_recipe_gets_its_stored_result_under_any_name_and_file(opened):
    before = opened.results().test.summary()
    opened.bars(to_four_digits(make_bars("2021-05-31")), "vendor.csv")
    opened.study("renamed", title="Reworded", data={"path": "vendor.csv"}, models={"other": {"kind": "logistic"}})
    assert opened.ok("run", "renamed", "--open-test")["test"] == before

    opened.bars(make_bars("2021-06-30"), "vendor.csv")
    assert opened.ok("status", "renamed")["test"] == before, "it is known by its new name while its stages are stale"
    opened.study("renamed", data={"path": "vendor.csv"}, **SEED)
    assert "models.1.l2 was 1.0, and is now 2.0" in opened.state("renamed").gate.edits_since_test()


def test_later_months_and_another_index_open_clean(opened):
    opened.bars(make_bars("2022-12-30"))
    opened.study("later", sample={"end": "2022-12-31"}, split={"test_start": "2020-12-01"})
    opened.bars(make_bars(seed=1), "other.csv")
    opened.study("other", data={"path": "other.csv"}, **SEED)
    for name in ("later", "other"):
        test = opened.ok("run", name, "--open-test")["test"]
        assert (test["reused"], test["disclosures"]) == (False, [])


def test_a_correlated_series_and_another_label_open_with_a_disclosure(opened):
    opened.bars(make_bars()[["close"]] * make_bars(seed=1)[["close"]] ** 0.3, "cousin.csv")
    opened.study("cousin", data={"path": "cousin.csv"})
    opened.study("falls", label={"kind": "drawdown"})
    assert "correlate 0.9" in opened.ok("run", "cousin", "--open-test")["test"]["disclosures"][0]
    assert "for the label return" in opened.ok("run", "falls", "--open-test")["test"]["disclosures"][0]


def test_a_reused_test_is_marked_wherever_it_appears(opened):
    opened.study("t", **SEED)
    plain = opened.ok("run", "t")
    assert plain["test"] is None
    assert "cannot be clean" in plain["warnings"][0]
    assert opened.say("run", "t", "--open-test", "--reuse-test", " ").status == 2
    test = opened.ok("run", "t", "--open-test", "--reuse-test", "a challenger")["test"]
    assert (test["reused"], test["reuse"]) == (True, {"count": 1, "spent_months": 23, "reason": "a challenger"})
    pages = [(opened.root / "reports" / page).read_text("utf-8") for page in ("t/report.html", "index.html")]
    for text in [opened.say("status", "t").out, *pages]:
        assert "Reason given: a challenger" in text


def test_validation_may_not_reach_into_a_sealed_test(sealed):
    sealed.study("greedy", split={"test_start": "2019-07-01"})
    reply = sealed.say("run", "greedy")
    assert reply.status == 3
    assert "split.test_start = 2019-01-01" in reply.err
    assert "model" not in sealed.stored("greedy")
    sealed.ok("run", "greedy", "--reuse-test", "I need them")
    assert sealed.say("run", "s", "--open-test").status == 3
    ledger = [(each["use"], each["study"], *each["months"].values()) for each in sealed.ok("status", "s")["ledger"]]
    assert ledger == [
        ("development", "s", "2010-03", "2018-12"),
        ("development", "greedy", "2010-03", "2019-06"),
        ("sealed", "greedy", "2019-08", "2020-12"),
    ]


def test_damaged_or_deleted_caches_lose_no_result(opened):
    before = opened.results().test.summary()
    for path in opened.project.cache.rglob("*.parquet"):
        path.write_bytes(path.read_bytes()[:100])
    assert opened.ok("status", "s")["test"] == before
    assert opened.ok("run", "s", "--open-test")["test"] == before
    shutil.rmtree(opened.project.cache)
    assert opened.ok("run", "s")["test"] == before
