"""All studies on one page, ranked, beside the number of "skill" verdicts that chance alone would give."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from scipy.special import bdtrc

from ebbwatch.files import file_digest, write_json, write_unless_open
from ebbwatch.report.contents import Headline, Material
from ebbwatch.report.templating import render
from ebbwatch.scoring.verdict import FALSE_SKILL

SUMMARY = "summary.json"


def leave_summary(folder: Path, study_file: Path, material: Material[Any], headline: Headline) -> None:
    """Leave beside a report what the overview says of it, so that the overview loads no study."""
    test = material.test
    summary = {
        "title": material.study.title,
        "question": material.question,
        "file": file_digest(study_file),
        "verdict": test.scores.verdict if test else "sealed" if material.validation else "untrained",
        "reuse_note": test.reuse_note if test else "",
        "retired": material.retired,
        "warnings": len(material.warnings),
        "blocked": any(finding.blocks for own in material.checks.values() for finding in own),
    }
    write_json(folder / SUMMARY, summary | asdict(headline))


def write_overview(reports: Path, title: str, study_files: Mapping[str, Path], verdicts: list[str]) -> Path:
    """`verdicts` are those of every test in the records, whatever has become of its study file."""
    summaries = {name: _summary(reports / name, file) for name, file in study_files.items()}
    reported = [summary | {"name": name} for name, summary in summaries.items() if summary]
    skilled = verdicts.count("skill")
    page = render(
        "overview.html",
        title=title,
        studies=sorted(reported, key=lambda study: (study["strength"] is None, -(study["strength"] or 0))),
        unreported=[name for name, summary in summaries.items() if not summary],
        opened=len(verdicts),
        skilled=skilled,
        false_skill=FALSE_SKILL,
        by_luck=bdtrc(skilled - 1, len(verdicts), FALSE_SKILL),
    )
    return write_unless_open(reports / "index.html", page.encode())


def _summary(folder: Path, study_file: Path) -> dict[str, Any] | None:
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        return summary | {"edited": summary["file"] != file_digest(study_file)}
    except (OSError, ValueError):
        return None
