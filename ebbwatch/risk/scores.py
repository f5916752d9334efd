"""The scores of a risk study over one period, and the same in words."""

import numpy as np
import pandas as pd

from ebbwatch.risk.columns import MEASURES
from ebbwatch.risk.gains import Gain, by_month_and_market, gain_over
from ebbwatch.risk.grading import MODEL, breaches, covered, histogram
from ebbwatch.risk.rivals import RIVALS
from ebbwatch.risk.settings import Alert
from ebbwatch.scoring.scores import Figures, Scores
from ebbwatch.scoring.wording import VERDICTS, counted

# Neither is enough alone: a drifting level beats the first, and a constant often beats the noisy second.
DECIDING = ("constant", "trailing")
_MONTHS_FOR_DRAWDOWN = 120


class Against(Gain):
    """The gain over a rival, with its own `crps` and `coverage`, and in how many markets the model is `ahead`."""

    crps: float
    coverage: float
    ahead: int


class MeasureScores(Figures):
    """`coverage` is the share of outcomes in their 90% interval, and `histogram` counts them by decile."""

    crps: float
    coverage: float
    histogram: list[int]
    against: dict[str, Against]


class MarketMeasure(Figures):
    crps: float
    coverage: float
    against: dict[str, Gain]


class MarketScores(Figures):
    months: int
    measures: dict[str, MarketMeasure]
    var_95_broken: float


class AlertScores(Figures):
    """The alert as it was set when it was scored. `costs` has the model's, each rival's, `never` and `always`."""

    levels: dict[str, float]
    miss_cost: float
    false_alarm_cost: float
    threshold: float
    events: int
    fired: int
    caught: int
    costs: dict[str, float]


class RiskScores(Scores):
    """`var_95_broken` is a share of the rows. The verdict's intervals allow for the recipes judged `together`."""

    months: int
    together: float
    measures: dict[str, MeasureScores]
    var_95_broken: float
    rivals_var_95_broken: dict[str, float]
    alert: AlertScores
    markets: dict[str, MarketScores]

    def sentences(self) -> list[str]:
        return [
            f"{VERDICTS[self.verdict]}. {self.evidence()}",
            self.garch_sentence(),
            self.calibration_sentence(),
            self.alert_sentence(),
        ]

    def evidence(self) -> str:
        gains = self.measures["volatility"].against
        over = " and ".join(f"{gains[name].words()} over {RIVALS[name]}" for name in DECIDING)
        sample = f"{counted(self.months, 'month')} of {counted(len(self.markets), 'market')}"
        return f"Over {sample}, the gain in volatility is {over}."

    def garch_sentence(self) -> str:
        gains = ", ".join(f"{own.against['garch'].words()} in {measure}" for measure, own in self.measures.items())
        short = " A gain in drawdown takes ten years or more to show." if self.months < _MONTHS_FOR_DRAWDOWN else ""
        return f"The gain over {RIVALS['garch']} is {gains}.{short}"

    def calibration_sentence(self) -> str:
        return (
            f"The 90% intervals held {self.measures['volatility'].coverage:.0%} of volatilities, "
            f"and the 95% value at risk was broken in {self.var_95_broken:.1%} of months."
        )

    def alert_sentence(self) -> str:
        alert = self.alert
        return (
            f"The alert caught {alert.caught:,} of {counted(alert.events, 'drawdown')} at a cost of "
            f"{alert.costs[MODEL]:,g}; {RIVALS['garch']} cost {alert.costs['garch']:,g}, "
            f"and never alerting {alert.costs['never']:,g}."
        )

    def headline(self) -> dict[str, str]:
        volatility = self.measures["volatility"]
        return {
            **{f"volatility gain over {name}": gain.words() for name, gain in volatility.against.items()},
            **{f"{name} gain over garch": self.measures[name].against["garch"].words() for name in MEASURES[1:]},
            "90% interval covers": f"{volatility.coverage:.0%}",
            "95% VaR broken": f"{self.var_95_broken:.1%}",
        }


def score(graded: pd.DataFrame, alert: Alert, together: float = 1) -> RiskScores:
    losses, markets = by_month_and_market(graded, graded.filter(like=".crps."))
    measures = {measure: _measure(graded, losses, measure, together) for measure in MEASURES}
    clear = all(measures["volatility"].against[rival].is_clear for rival in DECIDING)
    own_rows = dict(iter(graded.groupby("entity")))
    return RiskScores(
        rows=len(graded),
        months=len(losses[f"{MODEL}.crps.volatility"]),
        together=together,
        verdict="skill" if clear else "no_evidence",
        measures=measures,
        var_95_broken=breaches(graded).mean(),
        rivals_var_95_broken={rival: breaches(graded, rival).mean() for rival in RIVALS},
        alert=_alert(graded, alert),
        markets={
            market: _market(own_rows[market], {name: grid[:, [number]] for name, grid in losses.items()})
            for number, market in enumerate(markets)
        },
    )


def _measure(graded: pd.DataFrame, losses: dict[str, np.ndarray], measure: str, together: float) -> MeasureScores:
    model, against = losses[f"{MODEL}.crps.{measure}"], {}
    for name in RIVALS:
        rival, decides = losses[f"{name}.crps.{measure}"], measure == "volatility" and name in DECIDING
        against[name] = Against(
            **vars(gain_over(model, rival, together if decides else 1)),
            crps=np.nanmean(rival),
            coverage=covered(graded[f"{name}.rank.{measure}"]),
            ahead=int((np.nansum(model, axis=0) < np.nansum(rival, axis=0)).sum()),
        )
    ranks = graded[f"{MODEL}.rank.{measure}"]
    return MeasureScores(crps=np.nanmean(model), coverage=covered(ranks), histogram=histogram(ranks), against=against)


def _market(graded: pd.DataFrame, losses: dict[str, np.ndarray]) -> MarketScores:
    measures = {}
    for measure in MEASURES:
        model = losses[f"{MODEL}.crps.{measure}"]
        measures[measure] = MarketMeasure(
            crps=np.nanmean(model),
            coverage=covered(graded[f"{MODEL}.rank.{measure}"]),
            against={rival: gain_over(model, losses[f"{rival}.crps.{measure}"]) for rival in RIVALS},
        )
    return MarketScores(months=len(graded), measures=measures, var_95_broken=breaches(graded).mean())


def _alert(graded: pd.DataFrame, alert: Alert) -> AlertScores:
    event = (graded["y[drawdown]"] > graded["level"]).to_numpy()
    fired = {name: graded[f"{name}.chance"].to_numpy() >= alert.threshold for name in (MODEL, *RIVALS)}
    fired |= {"never": np.zeros_like(event), "always": np.ones_like(event)}
    return AlertScores(
        levels=graded.groupby("entity")["level"].first().to_dict(),
        miss_cost=alert.miss_cost,
        false_alarm_cost=alert.false_alarm_cost,
        threshold=alert.threshold,
        events=int(event.sum()),
        fired=int(fired[MODEL].sum()),
        caught=int((event & fired[MODEL]).sum()),
        costs={
            name: alert.miss_cost * (event & ~own).sum() + alert.false_alarm_cost * (own & ~event).sum()
            for name, own in fired.items()
        },
    )
