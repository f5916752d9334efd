"""How far each market's forecasts deserve to be believed, by the test alone."""

from scipy.special import bdtrc

from ebbwatch.records.openings import Tested
from ebbwatch.report.trust import Trust
from ebbwatch.risk.scores import DECIDING, MarketScores, RiskScores

_VAR_TAIL, _UNLIKELY = 0.05, 0.05

UNTESTED = Trust("Untested", "bad", "the test has no score for this market.")
UNDERSTATES = Trust("Understates loss", "bad", "its value at risk was broken more often than chance explains.")
REUSED = Trust("Reused test", "caution", "the test's months had been seen before, so it proves little.")
UNPROVEN = Trust("Unproven", "caution", "the study's test found no evidence of skill.")
NO_BETTER = Trust("No better here", "caution", "the study showed skill, but a simple rule did as well in this market.")
FAIR = Trust("Fair", "", "the study showed skill; this market's own lead over the simple rules could be luck.")
GOOD = Trust("Good", "good", "volatility beat both simple rules beyond luck, in the study and in this market.")


def trust_in(test: Tested[RiskScores], market: str) -> Trust:
    """The first that applies."""
    own = test.scores.markets.get(test.recorded_name(market))
    if own is None:
        return UNTESTED
    if _breaks_too_often(own):
        return UNDERSTATES
    if test.reuse:
        return REUSED
    if test.scores.verdict != "skill":
        return UNPROVEN
    gains = [own.measures["volatility"].against[rival] for rival in DECIDING]
    if any(gain.gain <= 0 for gain in gains):
        return NO_BETTER
    return GOOD if all(gain.is_clear for gain in gains) else FAIR


def _breaks_too_often(scores: MarketScores) -> bool:
    """By a one-sided binomial test."""
    broken = round(scores.var_95_broken * scores.months)
    return bool(bdtrc(broken - 1, scores.months, _VAR_TAIL) < _UNLIKELY)
