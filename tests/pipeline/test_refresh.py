import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer, SimpleHTTPRequestHandler
from unittest.mock import Mock

import dagster as dg
import pandas as pd
import pytest

from ebbwatch.reading.table import read_table
from pipelines.launch import instance_of
from tests.desk import make_bars, on

ALWAYS = {"alert": {"threshold": 0.0}}


def stored_result(desk):
    with desk.state().records.connection() as records:
        return records.exec_driver_sql("select * from results").all()


def test_before_the_test_is_opened_refresh_checks_and_says_why_there_is_no_forecast(desk):
    answer = desk.ok("refresh", "s")
    assert (answer["issued"], answer["forecasts"]) == (0, [])
    assert "sealed" in answer["warnings"][0]
    assert "model" not in desk.stored()
    assert not desk.project.records_file.exists()


@pytest.mark.parametrize(
    "tables",
    [
        {"split": {"refit": "never"}, "label": {"horizon": 3}},
        {"split": {"refit": "yearly"}, "alert": {"recalibrate": True}},
        {"split": {"refit": "monthly"}, "models": {"net": {"kind": "network", "members": 2, "epochs": 20}}},
    ],
)
@pytest.mark.slow
def test_one_month_at_a_time_gives_the_same_probabilities_as_all_at_once(desk, tmp_path, tables):
    desk.study(**tables)
    desk.ok("run", "s", "--open-test")
    before, at_once = stored_result(desk), desk.copy(tmp_path / "at_once")
    at_once.bars(make_bars("2021-04-30"))
    expected = at_once.ok("refresh", "s")["forecasts"]
    assert [each["month"] for each in expected] == [str(m) for m in pd.period_range("2021-01", "2021-05", freq="M")]

    for end in pd.date_range("2020-12-31", "2021-04-30", freq="BME"):
        desk.bars(make_bars(end))
        refreshed = desk.refresh()
        assert (refreshed.issued, refreshed.mismatch) == (1, None)
    for key in ("probability", "base_rate", "outcome"):
        assert [each[key] for each in desk.results().forecasts] == pytest.approx(
            [each[key] for each in expected], abs=1e-12
        )
    assert stored_result(desk) == stored_result(at_once) == before


def test_a_revised_close_changes_no_issued_forecast_and_is_reported(opened):
    bars = make_bars("2021-03-31")
    opened.bars(bars)
    with on("2021-04-10"):
        first = opened.ok("refresh", "s")
        assert [each["live"] for each in first["forecasts"]] == [False, False, False, True]
        assert not [warning for warning in first["warnings"] if "stale" in warning or "revised" in warning]
        bars.loc["2021-03-31", ["close", "high", "low"]] *= 1.02
        opened.bars(bars)
        second = opened.ok("refresh", "s")
    assert second["forecasts"] == first["forecasts"]
    for warnings in (second["warnings"], opened.ok("status", "s")["warnings"]):
        assert any("2021-03-31 (from" in warning and "+2.00%" in warning for warning in warnings)
        assert not any("misses" in warning for warning in warnings), "the model is still the tested one"
    assert any("stale" in warning for warning in warnings)


def test_an_edited_study_never_forecasts_in_the_tested_recipes_name(opened):
    text = opened.load().text
    opened.study(alert={"miss_cost": 3})
    reply = opened.say("refresh", "s")
    assert reply.status == 3
    assert "alert.miss_cost was 4.0, and is now 3.0" in reply.err
    restored = opened.ok("status", "s", "--tested")["files"]["studies/s.toml"]
    assert restored == text
    opened.project.study_file("s").write_text(restored, "utf-8")
    assert opened.ok("refresh", "s")["issued"] == 1


@pytest.mark.slow
def test_refresh_spends_months_and_leaves_a_sealed_test_alone(opened):
    opened.bars(make_bars("2021-12-31"))
    opened.study("later", sample={"end": "2021-12-31"}, split={"test_start": "2021-01-01"})
    opened.ok("run", "later")
    reply = opened.say("refresh", "s")
    assert (reply.status, opened.results().forecasts) == (3, [])
    assert opened.ok("refresh", "s", "--reuse-test", "forecasts matter more")["issued"] == 13
    assert opened.say("run", "later", "--open-test").status == 3


def test_status_compares_the_live_records_of_a_challenger(opened):
    opened.study("challenger", features={"use": ["momentum_2m"]})
    with on("2021-01-01"):
        opened.ok("run", "challenger", "--open-test", "--reuse-test", "a challenger")
    for end in pd.date_range("2020-12-31", "2021-03-31", freq="BME"):
        with on(str(end + pd.Timedelta(days=4))):
            opened.bars(make_bars(end))
            opened.refresh("s")
            opened.refresh("challenger")
    briers = [opened.results(name).track_record["live"]["brier"] for name in ("s", "challenger")]
    (rival,) = opened.ok("status", "s")["rivals"]
    assert (rival["study"], rival["live_months"]) == ("challenger", 3)
    assert [rival["brier"], rival["rival_brier"]] == pytest.approx(briers)


def test_refresh_downloads_new_bars_and_a_failed_download_keeps_the_old(opened, tmp_path):
    make_bars("2021-01-29").to_csv(tmp_path / "published.csv")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        opened.study(data={"url": f"http://127.0.0.1:{server.server_port}/published.csv"})
        assert opened.ok("refresh", "s")["issued"] == 2
        good = (tmp_path / "published.csv").rename(tmp_path / "withdrawn.csv").read_bytes()
        assert opened.say("refresh", "s").status == 1
        server.shutdown()
    assert (opened.root / "bars.csv").read_bytes() == good


@pytest.fixture
def hook(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.received.append(body)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.received = 200, []
        monkeypatch.setenv("EBBWATCH_WEBHOOK_URL", f"http://127.0.0.1:{server.server_port}/s3cret")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.slow
def test_the_webhook_gets_one_message_an_event_even_if_it_was_down(desk, hook):
    desk.study(**ALWAYS)
    desk.ok("run", "s", "--open-test")
    hook.status = 503
    assert "answered with status 503" in desk.ok("refresh", "s")["warnings"][-1]
    hook.status = 200
    desk.ok("refresh", "s")
    (desk.root / "bars.csv").unlink()
    replies = [desk.say("refresh", "s") for _ in range(2)]
    assert [each["event"] for each in hook.received] == ["stale_data", "alert", "digest", "run_failed"]
    _, alert, _, failed = hook.received
    assert (alert["month"], alert["verdict"]) == ("2021-01", "no_evidence")
    assert "No evidence of skill" in alert["text"]
    assert "bars.csv" in failed["text"]
    kept = [path.read_bytes() for path in desk.root.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in text for text in [*kept, *(reply.err.encode() for reply in replies)])


def test_a_webhook_that_cannot_be_reached_is_not_named(opened, hook):
    hook.shutdown()
    hook.socket.close()
    warning = opened.ok("refresh", "s")["warnings"][-1]
    assert "could not be reached" in warning
    assert "s3cret" not in warning


@pytest.mark.slow
def test_a_refresh_reads_its_file_once_and_dagster_keeps_only_the_last_refreshes(opened, monkeypatch):
    monkeypatch.setattr("assets.live._REFRESHES_KEPT", 1)
    opened.ok("check", "s")
    opened.ok("refresh", "s")
    opened.bars(make_bars("2021-01-15"))
    reader = Mock(wraps=read_table)
    monkeypatch.setattr("ebbwatch.reading.bars.read_table", reader)
    opened.ok("refresh", "s")

    assert reader.call_count == 1
    with instance_of(opened.project) as instance:
        newest, oldest = instance.get_runs()
        assert (newest.job_name, oldest.job_name) == ("refresh", "check")
        assert instance.get_latest_materialization_event(dg.AssetKey(["s", "forecasts"])).run_id == newest.run_id
