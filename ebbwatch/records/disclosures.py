"""Other looks at a test's months that a reader should know of, though they spend nothing."""

from ebbwatch.records.ledger import Ledger
from ebbwatch.records.months import Claim, Months


def disclosures(ledger: Ledger, test: Claim) -> list[str]:
    seen = _on_the_same_series(ledger, test)
    seen |= {who: where for who, where in _on_correlated_series(ledger, test).items() if who not in seen}
    said = [f"{who} had already seen months of this test, {where}." for who, where in seen.items()]
    chosen_on = ledger.study.built_in_recipe_years
    if chosen_on and Months.spanning(test.values()).overlaps(Months(f"{chosen_on[0]}-01", f"{chosen_on[1]}-12")):
        said.append(
            "This built-in recipe was chosen on the years {} to {}, which its test reaches into.".format(*chosen_on)
        )
    return said


def _on_the_same_series(ledger: Ledger, test: Claim) -> dict[str, str]:
    seen = {}
    for line in ledger.touching(test, (line for line in ledger.lines() if line.use != "sealed")):
        if line.study == ledger.study.name and line.example:
            continue
        if line.example:
            seen[f"The bundled example {line.study}"] = f"on this series for the label {line.outcome}"
        elif line.outcome not in ledger.outcomes or ledger.is_example:
            seen[line.study] = f"on this series for the label {line.outcome}"
    return seen


def _on_correlated_series(ledger: Ledger, test: Claim) -> dict[str, str]:
    own, months = ledger.all_series, Months.spanning(test.values())
    correlations: dict[int, float] = {}
    for market in test:
        correlations |= ledger.known.correlated(ledger.fingerprints[market])
    return {
        line.study: f"on a series whose returns correlate {correlations[line.series]:.2f} with these"
        for line in ledger.lines(correlations.keys() - own)
        if line.use != "sealed" and line.months.overlaps(months)
    }
