import threading
from datetime import datetime
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from zoneinfo import ZoneInfo

import dagster as dg
import pandas as pd
import pytest
import time_machine

from ebbwatch.calendars import sessions
from pipelines.automation import automate
from pipelines.jobs import define
from tests.desk import make_bars, on

pytestmark = pytest.mark.slow


def definitions(desk, names=("s",)):
    return dg.Definitions.merge(define(desk.project, names), automate(desk.project, names))


def shanghai_bars():
    """Bars on Shanghai's sessions; past its calendar, on weekdays less the Spring Festival and October's week."""
    bars = make_bars("2029-01-31")
    known = sessions("XSHG", bars.index[0], pd.Timestamp("2027-12-31"))
    closed = pd.date_range("2028-01-25", "2028-02-01").union(pd.date_range("2028-09-29", "2028-10-08"))
    return bars[bars.index.isin(known) | ((bars.index.year > 2027) & ~bars.index.isin(closed))]


@pytest.mark.parametrize("calendar", [{}, {"calendar": "XSHG"}])
def test_every_scheduled_forecast_of_2027_and_2028_is_live(desk, calendar):
    bars = shanghai_bars()
    desk.bars(bars[:"2026-12-31"])
    desk.study(data=calendar, sample={"start": "2012-01-01", "end": "2026-12-31"})
    with time_machine.travel(datetime(2027, 1, 2, tzinfo=ZoneInfo("UTC"))):
        desk.ok("run", "s", "--open-test")
    defs = definitions(desk)
    (schedule,), repository = defs.schedules, defs.get_repository_def()
    zone = ZoneInfo(schedule.execution_timezone)
    assert (zone.key, schedule.default_status.value) == ("Asia/Shanghai" if calendar else "UTC", "RUNNING")

    runs = {}
    for month in pd.period_range("2027-01", "2028-12", freq="M"):
        # Ticks in the morning of each day, with the bars of the day before, until one is skipped.
        for day in pd.date_range(month.start_time, month.end_time):
            tick = day.to_pydatetime().replace(hour=8, tzinfo=zone)
            context = dg.build_schedule_context(scheduled_execution_time=tick, repository_def=repository)
            if not schedule.evaluate_tick(context).run_requests:
                break
            runs[str(month)] = day.day
            with time_machine.travel(tick):
                desk.bars(bars[bars.index < day])
                desk.refresh()
    log = desk.results().forecasts
    assert [(each["month"], each["live"]) for each in log] == [(month, True) for month in runs]
    assert len(log) == 24
    # September 2028 ends in a holiday that no calendar knows yet, so it is over only with October's first bar.
    assert (runs["2027-04"], runs["2028-10"]) == (1, 10)


def test_the_sensor_waits_until_a_changed_file_is_whole(opened):
    opened.ok("refresh", "s")
    path = opened.root / "bars.h5"
    make_bars().to_hdf(path, key="bars")
    opened.study(data={"path": "bars.h5"})
    defs, cursor = definitions(opened), None

    def ticks(count):
        nonlocal cursor
        launched = []
        for _ in range(count):
            context = dg.build_sensor_context(cursor=cursor, definitions=defs)
            tick = defs.resolve_sensor_def("data_changed").evaluate_tick(context)
            cursor = tick.cursor
            launched.append(len(tick.run_requests))
        return launched

    with time_machine.travel(datetime(2021, 1, 20, tzinfo=ZoneInfo("UTC"))):
        assert ticks(2) == [0, 0]
        make_bars("2021-01-15").to_hdf(path, key="bars", mode="w")
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) // 2])
        assert ticks(3) == [0, 0, 0]
        path.write_bytes(whole)
        assert ticks(3) == [0, 1, 0]


def test_a_broken_study_file_breaks_no_definition(desk):
    desk.project.study_file("class").write_text("[data")
    names = ["class", "s"]
    defs = dg.Definitions.merge(define(desk.project, names), automate(desk.project, names))
    dg.Definitions.validate_loadable(defs)
    assert {job.name for job in defs.jobs} == {"check", "run", "refresh", "class_open_test", "s_open_test"}


def test_a_download_is_made_once_for_studies_that_share_it_and_never_sets_off_another(opened, tmp_path):
    asked = []

    class Vendor(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    make_bars("2021-01-29").to_csv(tmp_path / "published.csv")
    with HTTPServer(("127.0.0.1", 0), partial(Vendor, directory=tmp_path)) as server, on("2021-02-02"):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in ("s", "twin"):
            opened.study(name, data={"url": f"http://127.0.0.1:{server.server_port}/published.csv"})
        defs, cursor = definitions(opened, ["s", "twin"]), None

        def runs_in(ticks):
            nonlocal cursor
            launched = 0
            for _ in range(ticks):
                tick = defs.resolve_sensor_def("data_changed").evaluate_tick(
                    dg.build_sensor_context(cursor=cursor, definitions=defs)
                )
                cursor, launched = tick.cursor, launched + bool(tick.run_requests)
                for run in tick.run_requests:
                    job = defs.resolve_job_def("refresh")
                    assert job.execute_in_process(run.run_config, asset_selection=run.asset_selection).success
            return launched

        opened.ok("run", "twin")
        assert (runs_in(6), len(asked), len(opened.results().forecasts)) == (1, 1, 2)
        opened.bars(make_bars("2021-02-01"))
        assert (runs_in(6), len(asked)) == (1, 1), "a file that the user changed is taken as it is"
        server.shutdown()
