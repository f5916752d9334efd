"""Words that are the same on the command line, in the UI, in a message and in the report."""

VERDICTS = {"skill": "Evidence of skill", "no_evidence": "No evidence of skill"}
OTHER_DATA = "a data file holds another series"
FLATTERED = "Validation scores are flattered by the choices made on them."
BACKFILLED = (
    "These forecasts prove less than live ones: they were issued after the 10th of their month, "
    "or their recipe was tested after it began."
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def threshold_words(threshold: float) -> str:
    if 0 < threshold <= 1:
        return f"{100 * threshold:.3g}%"
    return "never alert" if threshold > 1 else "always alert"


def frozen_alert(threshold: float) -> str | None:
    """Say so if no probability can change the alert."""
    if 0 < threshold <= 1:
        return None
    return f"The alert is fixed at {threshold_words(threshold)!r}, whatever the probability, so it tells nothing."


def how_to_open(study: str) -> str:
    return (
        f"Once every choice is made, run `ebbwatch run {study} --open-test`; "
        f"or, in the launchpad of the job {study}_open_test, set open_test to true."
    )


def retired_note(study: str) -> str:
    return f"{study} is retired. `ebbwatch retire {study} --undo` brings it back."
