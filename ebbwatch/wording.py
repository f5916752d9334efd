"""How each kind of study puts its results into words, for the command line and the UI alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ebbwatch.evaluation.study import Study
from ebbwatch.firms import wording as firms
from ebbwatch.scoring.wording import alert_sentence, verdict_sentence

Json = Mapping[str, Any]
FLATTERED = "Validation scores are flattered by the choices made on them."


@dataclass(frozen=True)
class Wording:
    """`sentences` gives the verdict first. `headline` is the few scores that fit in a row of a table."""

    sentences: Callable[[Json], list[str]]
    headline: Callable[[Json], dict[str, str]]
    forecast: Callable[[Json], str]


def how_to_open(study: str) -> str:
    return f"Once every choice is made, run `ebbwatch run {study} --open-test` or the job {study}_open_test."


def _index_headline(scores: Json) -> dict[str, str]:
    auc, skill, baselines = scores["auc"], scores["brier_skill"], scores["baselines"]
    return {
        "AUC (95%)": "-" if auc is None else "{:.2f} ({:.2f}-{:.2f})".format(auc, *scores["auc_interval"]),
        "Brier skill": "-" if skill is None else f"{skill:+.2f}",
        "cost": f"{scores['cost']:g}",
        "always alert": f"{baselines['always_alert']['cost']:g}",
        "never alert": f"{baselines['never_alert']['cost']:g}",
    }


def _index_forecast(forecast: Json) -> str:
    alert = "ALERT" if forecast["alert"] else "no alert"
    return f"{alert}, probability {forecast['probability']:.0%} (base rate {forecast['base_rate']:.0%})"


_KINDS = {
    "index": Wording(
        lambda scores: [verdict_sentence(scores), alert_sentence(scores)], _index_headline, _index_forecast
    ),
    "firms": Wording(firms.sentences, firms.headline, firms.forecast),
}


def wording_of(study: Study[Any]) -> Wording:
    return _KINDS[study.settings.kind]
