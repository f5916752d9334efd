"""Write a study's report, and the project's overview."""

import re
from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from ebbwatch.files import replacing
from ebbwatch.firms import page as firm_study
from ebbwatch.index import page as index_study
from ebbwatch.report import overview
from ebbwatch.report.contents import Contents
from ebbwatch.report.tables import to_csv
from ebbwatch.report.templating import render
from ebbwatch.results import Results
from ebbwatch.workspace.project import Project

_CONTENTS: dict[str, Callable[[Results], Contents]] = {"index": index_study.contents, "firms": firm_study.contents}

# A report is sent to other people, and a URL's password or query can be a secret.
_URL_SECRETS = re.compile(r"""(https?://)(?:[^\s/"']*@)?([^\s?"']*)(?:\?[^\s"']*)?""")


def write_report(results: Results) -> Path:
    """Write one self-contained page of whatever exists so far, and its tables as CSV."""
    study, folder = results.study, results.folder
    contents = _CONTENTS[study.settings.kind](results)
    checks = [{"stage": stage} | asdict(finding) for stage, own in results.checks.items() for finding in own]
    tables = contents.tables | {"checks": pd.DataFrame(checks) if checks else None}
    for name, table in tables.items():
        if table is None:
            (folder / f"{name}.csv").unlink(missing_ok=True)
        else:
            _write(folder / f"{name}.csv", to_csv(table))
    page = render(
        contents.template,
        title=study.title,
        results=results,
        headline=contents.headline,
        checks=checks,
        departure=None if results.test else results.gate.departure(),
        study_text=_URL_SECRETS.sub(r"\1\2", study.text),
        files=[f"{name}.csv" for name, table in tables.items() if table is not None],
        written=datetime.now(UTC),
        **contents.values,
    )
    overview.leave_summary(results, contents.headline)
    return _write(folder / "report.html", page.encode())


def write_overview(project: Project) -> Path:
    """List every study from the summary that its report left, so that no study is loaded."""
    with project.lock("overview"):
        return _write(project.reports / "index.html", overview.page(project).encode())


def _write(path: Path, content: bytes) -> Path:
    with replacing(path) as draft:
        draft.write_bytes(content)
    return path
