"""A firm study's scores in words."""

from collections.abc import Mapping
from typing import Any

from ebbwatch.scoring.wording import VERDICTS, counted

Json = Mapping[str, Any]


def estimate(score: Json, spec: str) -> str:
    """A mean over years, with its interval if it has one."""
    if score["mean"] is None:
        return "-"
    interval = " ({:{spec}} to {:{spec}})".format(*score["interval"], spec=spec) if score["interval"] else ""
    return f"{score['mean']:{spec}}{interval}"


def sentences(scores: Json) -> list[str]:
    overall, years = scores["overall"], counted(len(scores["years"]), "year")
    verdict = VERDICTS[scores["verdict"]]
    said = [f"{verdict}: rank correlation {estimate(overall['rank_correlation'], '+.3f')} over {years}; chance is 0."]
    if (gain := overall["gain_over_twin"])["mean"]:
        low, high = gain["interval"] or (-1, 1)
        comparison = "beats" if low > 0 else "trails" if high < 0 else "cannot be told from"
        said.append(f"The model {comparison} its linear twin: the difference is {estimate(gain, '+.3f')}.")
    return said


def headline(scores: Json) -> dict[str, str]:
    overall = scores["overall"]
    return {
        "rank correlation": estimate(overall["rank_correlation"], "+.2f"),
        "linear twin": estimate(overall["twin_rank_correlation"], "+.2f"),
        "hit rate": estimate(overall["hit_rate"], ".0%"),
        "long-short": estimate(overall["long_short"], "+.0%"),
    }


def forecast(ranking: Json) -> str:
    return f"{counted(ranking['firms'], 'firm')} ranked, led by {', '.join(ranking['top'][:5])}"
