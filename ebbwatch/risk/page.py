"""The contents of a risk study's report."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ebbwatch.report.contents import Contents, Headline, Material
from ebbwatch.report.periods import Period, stacked
from ebbwatch.risk import figures, holding, quantiles
from ebbwatch.risk.columns import MEASURES, OUTCOMES
from ebbwatch.risk.gains import Gain
from ebbwatch.risk.rivals import RIVALS
from ebbwatch.risk.scores import DECIDING, RiskScores
from ebbwatch.risk.settings import RiskSettings

Periods = Mapping[str, Period[RiskScores]]


def contents(material: Material[RiskScores], settings: RiskSettings) -> Contents:
    periods = material.periods
    judged = periods.get("test") or periods.get("validation")
    earned = holding.monthly_returns(judged.predictions) if judged else None
    held = holding.summary(earned) if judged else None
    latest = list({forecast["market"]: forecast for forecast in material.forecasts}.values())
    values = {
        "judged": judged,
        "rows_of": dict(iter(judged.predictions.groupby("entity"))) if judged else {},
        "held": held,
        "growth": holding.growth(earned) if judged else None,
        "latest": latest,
        "shared_notes": [note for note in latest[0]["notes"] if all(note in own["notes"] for own in latest)]
        if latest
        else [],
        "titles": {name: market.title or name for name, market in settings.markets.items()},
        "spans": _spans(material),
        "figures": figures,
        "rivals": RIVALS,
        "deciding": DECIDING,
    }
    tables = {
        "scores": stacked(periods, {name: _pooled(period.scores) for name, period in periods.items()}),
        "markets": stacked(periods, {name: _by_market(period.scores) for name, period in periods.items()}),
        "worth": stacked(periods, {judged.name: held.reset_index()} if judged and held is not None else {}),
        "forecasts": _forecasts(material) if material.log else None,
        "quantiles.parquet": quantile_table(periods),
    }
    return Contents("risk/templates/study.html", values, tables, _headline(material))


def quantile_table(periods: Periods) -> pd.DataFrame | None:
    """A row for each market, scored month and measure."""
    tables = []
    for part, period in periods.items():
        rows = period.predictions
        keys = {
            "market": rows["entity"].array.repeat(len(MEASURES)),
            "decided": rows["decided"].array.repeat(len(MEASURES)),
            "part": part,
            "measure": np.tile(MEASURES, len(rows)),
            "outcome": rows[OUTCOMES].to_numpy().ravel(),
        }
        values = quantiles.unpack(rows["quantiles"]).reshape(-1, len(quantiles.NAMES))
        tables.append(pd.concat([pd.DataFrame(keys), pd.DataFrame(values, columns=quantiles.NAMES)], axis=1))
    return pd.concat(tables, ignore_index=True) if tables else None


def _spans(material: Material[RiskScores]) -> pd.DataFrame | None:
    """By market, its first and last day and its number of bars: to the end of the files after a refresh."""
    if latest := material.output("latest_rows"):
        bars = latest.history["bars"]
    elif daily := material.output("daily_bars"):
        bars = daily.bars.reset_index()
    else:
        return None
    return bars.groupby("market")["date"].agg(first="min", last="max", bars="size")


def _gain(gain: Gain) -> dict[str, float | None]:
    low, high = gain.interval or (None, None)
    return {"gain": gain.gain, "low": low, "high": high}


def _pooled(scores: RiskScores) -> pd.DataFrame:
    return pd.DataFrame(
        {"measure": measure, "crps": own.crps, "coverage": own.coverage, "rival": rival, "rival_crps": against.crps}
        | _gain(against)
        | {"markets_ahead": against.ahead}
        for measure, own in scores.measures.items()
        for rival, against in own.against.items()
    )


def _by_market(scores: RiskScores) -> pd.DataFrame:
    return pd.DataFrame(
        {"market": name, "months": market.months, "var_95_broken": market.var_95_broken, "measure": measure}
        | {"crps": own.crps, "coverage": own.coverage, "rival": rival}
        | _gain(gain)
        for name, market in scores.markets.items()
        for measure, own in market.measures.items()
        for rival, gain in own.against.items()
    )


def _forecasts(material: Material[RiskScores]) -> pd.DataFrame:
    table = pd.json_normalize([forecast | {"outcome": forecast["outcome"] or {}} for forecast in material.forecasts])
    low, high = np.array(table.pop("volatility_interval").tolist()).T
    notes, caveat = table["notes"].map(" ".join), material.periods["test"].caveat
    return table.assign(volatility_q05=low, volatility_q95=high, notes=notes, caveat=caveat)


def _headline(material: Material[RiskScores]) -> Headline:
    if not material.test:
        return Headline()
    gains = material.test.scores.measures["volatility"].against
    lows = [interval[0] for name in DECIDING if (interval := gains[name].interval)]
    return Headline(f"Volatility {gains['garch'].words()} over GARCH", min(lows, default=None))
