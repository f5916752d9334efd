"""The risk study on the reference markets.

    python -m benchmarks.risk DATA [yardstick] [false_skill] [speed] [scale]

DATA has hs300/hs300_daily.csv, the folders indices and world, and garch_reference.csv. The `yardstick` and
`false_skill` use nothing after 2021; the timings open a test on later years, and print none of its scores.
"""

import resource
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import tomlkit

from benchmarks.interfaces import IMPORTS
from benchmarks.measuring import EBBWATCH, Measure, ebbwatch, measure, row, table
from ebbwatch import read_bars
from ebbwatch.calendars import fitting_calendar
from ebbwatch.evaluation.stages import table_of
from ebbwatch.evaluation.walk_forward import Walk
from ebbwatch.market.features import FeatureSet
from ebbwatch.models.kinds import Ridge
from ebbwatch.risk import quantiles, rivals
from ebbwatch.risk import table as stages
from ebbwatch.risk.columns import MEASURES
from ebbwatch.risk.forecaster import PooledForecaster
from ebbwatch.risk.gains import by_month_and_market, gain_over
from ebbwatch.risk.markets import Markets
from ebbwatch.risk.scores import RiskScores
from ebbwatch.risk.settings import Features, RiskSplit
from ebbwatch.splits import Table
from ebbwatch.workspace.kinds import load_study
from ebbwatch.workspace.project import Project

Bars = dict[str, pd.DataFrame]
NETWORK = {"kind": "network", "members": 5, "epochs": 10}


def reference_markets(data: Path) -> Bars:
    files = [data / "hs300" / "hs300_daily.csv", *sorted(data.glob("indices/*.csv")), *sorted(data.glob("world/*.csv"))]
    with warnings.catch_warnings(action="ignore"):
        return {file.stem.removesuffix("_daily"): read_bars(file) for file in files}


def write_project(root: Path, markets: Bars, end: date, **tables: object) -> Path:
    """The yardstick's protocol as the study `desk`, on plain files of these bars."""
    (root / "studies").mkdir(parents=True, exist_ok=True)
    listed = {}
    for name, bars in markets.items():
        bars.to_csv(root / f"{name}.csv")
        calendar = fitting_calendar(bars.index)
        listed[name] = {"path": f"{name}.csv"} | ({"calendar": calendar} if calendar else {})
    study = {
        "kind": "risk",
        "markets": listed,
        "sample": {"start": date(2000, 1, 1), "end": end},
        "split": {"validation_start": date(2011, 1, 1), "test_start": date(2022, 1, 1)},
    }
    (root / "studies" / "desk.toml").write_text(tomlkit.dumps(study | tables))
    return root


def yardstick_scores(root: Path, markets: Bars, *, alone: bool = False, **tables: object) -> list[RiskScores]:
    """The scores of the decisions from 2011-01 to 2021-11: of one pooled study, or of one for each market `alone`."""
    study = load_study(Project(write_project(root, markets, date(2021, 12, 31), **tables)), "desk")
    task, whole = study.task, study.build_table().where(lambda rows: rows["known"].notna())
    (candidate,) = task.candidates.values()
    scores = []
    for names in [[name] for name in markets] if alone else [list(markets)]:
        own = whole.where(lambda rows, names=names: rows["entity"].isin(names))
        walk = Walk(own, task.split, "2011-01")
        wanted = own.rows.index[own.rows["decided"] >= max(pd.Timestamp("2011"), _a_year_in(own))]
        scores.append(task.score(task.beside_rivals(walk, task.predict(walk, wanted, candidate), candidate), None))
    return scores


def _a_year_in(table: Table) -> pd.Timestamp:
    """A refit needs some rows, which a market that starts late has none of in its first year."""
    return pd.Timestamp(table.rows["decided"].min().year + 2, 1, 1)


def beside_reference(scores: list[RiskScores], data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By market and measure: the model's gain over the reference file's GARCH, and our GARCH's CRPS over that one's."""
    reference = pd.read_csv(data / "garch_reference.csv", index_col="market")[list(MEASURES)]
    markets = {name: market.measures for own in scores for name, market in own.markets.items()}
    crps = pd.DataFrame({name: {key: own.crps for key, own in market.items()} for name, market in markets.items()}).T
    gains = {name: {key: own.against["garch"].gain for key, own in market.items()} for name, market in markets.items()}
    return 1 - crps / reference, crps / (1 - pd.DataFrame(gains).T) / reference


def yardstick(root: Path, data: Path) -> None:
    markets = reference_markets(data)
    table("Gains over the reference GARCH", "", *MEASURES, "markets ahead", "90% intervals cover", "95% VaR broken")
    variants = {"pooled": {}, "each market alone": {"alone": True}, "with networks": {"models": {"net": NETWORK}}}
    for name, options in variants.items():
        scores = yardstick_scores(root, markets, **options)
        gains, garch = beside_reference(scores, data)
        weights = [own.rows for own in scores]
        covered = [np.average([own.measures[key].coverage for own in scores], weights=weights) for key in MEASURES]
        broken = np.average([own.var_95_broken for own in scores], weights=weights)
        shown = [f"{gain:+.2%}" for gain in gains.mean()]
        row(
            name, *shown, (gains["volatility"] > 0).sum(), ", ".join(f"{each:.1%}" for each in covered), f"{broken:.1%}"
        )
    row("our `garch`", *(f"{1 - ratio:+.2%}" for ratio in garch.mean()), "", "", "")
    row("its mean gap in a market", *(f"{gap:.2%}" for gap in (garch - 1).abs().mean()), "", "", "")


def says_skill(markets: Bars, start: str) -> bool:
    """The default recipe's verdict on the months from `start`. The two rivals that do not decide it are left out."""
    bars = pd.concat(own.assign(market=name) for name, own in markets.items())
    month_ends = bars.reset_index().groupby(["market", bars.index.to_period("M")])[["market", "date"]].last()
    daily = Markets(bars, month_ends.reset_index(drop=True), pd.DataFrame(), pd.DataFrame(), {}, [])
    features = stages.features.compute(daily, FeatureSet(Features().use, (), {}, Path()), dict.fromkeys(markets))
    whole = table_of(features, stages.labels.compute(daily)).where(lambda rows: rows["known"].notna())
    walk, rows = Walk(whole, RiskSplit(), start), whole.rows[whole.rows["decided"] >= start]
    forecasts = {
        "model": quantiles.unpack(PooledForecaster(Ridge()).walk_forward(walk, rows.index)["quantiles"]),
        "constant": quantiles.unpack(rivals.Constant().walk_forward(walk, rows.index, "constant")["quantiles"]),
        "trailing": rivals.trailing(whole.rows, rows),
    }
    losses = {name: quantiles.crps(own[:, 0], rows["y[volatility]"].to_numpy()) for name, own in forecasts.items()}
    grids, _ = by_month_and_market(rows, pd.DataFrame(losses))
    return all(gain_over(grids["model"], grids[rival]).is_clear for rival in ("constant", "trailing"))


def unforecastable(draws: np.random.Generator, markets: int = 8) -> Bars:
    """Fat-tailed markets of different sizes, which share most of each day's move and each month's unheralded mood."""
    days = pd.bdate_range("2010", "2021-12-31", name="date")
    mood = np.exp(0.3 * draws.standard_normal(144))[pd.factorize(days.to_period("M"))[0]]
    moves = 0.8 * draws.standard_t(5, (len(days), 1)) + 0.6 * draws.standard_t(5, (len(days), markets))
    closes = np.exp(np.cumsum(moves * mood[:, None] * draws.uniform(0.005, 0.012, markets), axis=0))
    return {f"m{number}": pd.DataFrame({"close": own}, days) for number, own in enumerate(closes.T)}


def shuffled(draws: np.random.Generator, markets: Bars, count: int = 8) -> Bars:
    """Some real markets, with the months of 2010 to 2021 in one random order. Each month keeps its own days."""
    months = pd.period_range("2010-01", "2021-12", freq="M")
    moved = pd.Series(draws.permutation(months.to_timestamp()), months)
    whole = [name for name, bars in markets.items() if months.isin(bars.index.to_period("M")).all()]
    result = {}
    for name in draws.choice(whole, count, replace=False):
        prices = markets[name][["high", "low", "close"]]
        relative = prices.div(prices["close"].shift(), axis=0).loc["2010":"2021"]
        month = relative.index.to_period("M")
        days = moved[month].to_numpy() + pd.to_timedelta(relative.groupby(month).cumcount().to_numpy(), "D")
        relative = relative.set_axis(days.rename("date")).sort_index()
        result[str(name)] = relative.mul(relative["close"].cumprod().shift(fill_value=1), axis=0)
    return result


def share_called_skill(history: Callable[[np.random.Generator], Bars], histories: int) -> float:
    return float(np.mean([says_skill(history(np.random.default_rng(seed)), "2017-01") for seed in range(histories)]))


def false_skill(root: Path, data: Path, histories: int = 100) -> None:
    markets = reference_markets(data)
    table(f"{histories} histories of 8 markets, with tests of five years", "", 'called "skill"')
    row("simulated", f"{share_called_skill(unforecastable, histories):.0%}")
    row("real months, shuffled", f"{share_called_skill(lambda draws: shuffled(draws, markets), histories):.0%}")


def _timed(name: str, *command: object) -> Measure:
    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, measured = cpu(), measure(*command)
    row(name, measured, f"{cpu() - before:.1f}")
    return measured


def _cold_run(root: Path, name: str) -> Measure:
    return _timed(name, EBBWATCH, "run", "desk", "--open-test", "--project", root)


def speed(root: Path, data: Path) -> None:
    markets = reference_markets(data)
    # A market that goes on into 2026 keeps its last bar back for the second refresh.
    going_on = {name: bars.loc[:"2026-01-20"] for name, bars in markets.items() if bars.index[-1].year > 2025}
    write_project(root, markets | {name: bars[:-1] for name, bars in going_on.items()}, date(2025, 12, 31))
    table("30 markets", "", "wall clock and memory", "CPU s")
    plain = _timed("`arch` script", sys.executable, Path(__file__).with_name("plain_garch.py"), root, "desk")
    ours = _cold_run(root, "cold `run --open-test`")
    ebbwatch(root, "refresh")
    for name, bars in going_on.items():
        bars.to_csv(root / f"{name}.csv")
    refresh = _timed("`refresh`, one new bar each", EBBWATCH, "refresh", "--project", root)
    imports = _timed("the imports alone", *IMPORTS)
    print(f"\nThe run is {plain.seconds / ours.seconds:.1f} times as fast as the script.")
    print(f"The refresh takes {refresh.seconds / imports.seconds:.1f} times the imports.")


def _copies(markets: Bars, times: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each with a little noise of its own, so that the ledger takes it for another series."""
    draws = np.random.default_rng(0)
    for copy in range(times):
        for name, bars in markets.items():
            prices = bars.loc["2000":, bars.columns.intersection(["open", "high", "low", "close"])]
            noise = np.exp(np.cumsum(0.002 * draws.standard_normal(len(prices))))
            yield f"{name}_{copy}", bars.loc["2000":].assign(**prices.mul(noise, axis=0).round(3))


def scale(root: Path, data: Path) -> None:
    markets = reference_markets(data)
    table("Cold `run --open-test`", "", "wall clock and memory", "CPU s")
    few, many = (
        _cold_run(
            write_project(root / str(times), dict(_copies(markets, times)), date(2025, 12, 31)), f"{30 * times} markets"
        )
        for times in (1, 10)
    )
    print(f"\nTen times the markets cost {many.seconds / few.seconds:.1f} times as much.")


if __name__ == "__main__":
    for part in sys.argv[2:] or ["yardstick", "false_skill", "speed", "scale"]:
        with tempfile.TemporaryDirectory() as folder:
            globals()[part](Path(folder), Path(sys.argv[1]))
