"""Write a study's report."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from ebbwatch.files import write_unless_open
from ebbwatch.market.own_features import path_of
from ebbwatch.redaction import without_secrets
from ebbwatch.report.contents import Contents, Material
from ebbwatch.report.figures import learning_curves
from ebbwatch.report.periods import stacked
from ebbwatch.report.tables import to_csv
from ebbwatch.report.templating import render


def write_report(folder: Path, material: Material[Any], contents: Contents) -> Path:
    """Write one self-contained page of whatever exists so far, and its tables: as CSV, unless named as Parquet."""
    study, validation = material.study, material.validation
    checks = [{"stage": stage} | finding.as_json() for stage, own in material.checks.items() for finding in own]
    tables = contents.tables | {
        "leaderboard": stacked(material.periods, {"validation": validation.leaderboard} if validation else {}),
        "importance": stacked(material.periods, {"validation": validation.importance} if validation else {}),
        "checks": pd.DataFrame(checks) if checks else None,
    }
    files = {name if name.endswith(".parquet") else f"{name}.csv": table for name, table in tables.items()}
    for file, table in files.items():
        if table is None:
            write_unless_open(folder / file, None)
        else:
            write_unless_open(
                folder / file, to_csv(table) if file.endswith(".csv") else table.to_parquet(use_dictionary=False)
            )
    page = render(
        contents.template,
        title=study.title,
        results=material,
        periods=material.periods,
        checks=checks,
        learning_curves=learning_curves,
        has_data_docs=(folder / "data_docs").is_dir(),
        # A report is sent to other people.
        study_text=without_secrets(study.text),
        code={path_of(module): source for module, source in study.recipe.code.items()},
        files=[file for file, table in files.items() if table is not None],
        written=datetime.now(UTC),
        **contents.values,
    )
    return write_unless_open(folder / "report.html", page.encode())
