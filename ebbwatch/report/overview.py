"""All studies on one page, ranked, beside the number of "skill" verdicts that chance alone would give."""

import json
from dataclasses import asdict
from statistics import NormalDist
from typing import Any

from scipy.special import bdtrc

from ebbwatch.files import file_digest, write_json
from ebbwatch.report.contents import Headline
from ebbwatch.report.templating import render
from ebbwatch.results import Results
from ebbwatch.scoring.verdict import Z
from ebbwatch.workspace.project import Project

SUMMARY = "summary.json"
FALSE_SKILL = NormalDist().cdf(-Z)


def leave_summary(results: Results, headline: Headline) -> None:
    study, test = results.study, results.test
    summary = {
        "title": study.title,
        "file": file_digest(study.project.study_file(study.name)),
        "verdict": test.scores["verdict"] if test else "sealed" if results.validation else "untrained",
        "reuse_note": test.reuse_note if test else "",
        "warnings": len(results.warnings),
        "blocked": any(finding.blocks for own in results.checks.values() for finding in own),
    }
    write_json(results.folder / SUMMARY, summary | asdict(headline))


def page(project: Project) -> str:
    summaries = {name: _summary(project, name) for name in project.names()}
    reported = [summary | {"name": name} for name, summary in summaries.items() if summary]
    opened = [study for study in reported if study["verdict"] in ("skill", "no_evidence")]
    skilled = sum(study["verdict"] == "skill" for study in opened)
    return render(
        "overview.html",
        title=project.root.name,
        studies=sorted(reported, key=lambda study: (study["strength"] is None, -(study["strength"] or 0))),
        unreported=[name for name, summary in summaries.items() if not summary],
        opened=len(opened),
        skilled=skilled,
        false_skill=FALSE_SKILL,
        by_luck=bdtrc(skilled - 1, len(opened), FALSE_SKILL),
    )


def _summary(project: Project, name: str) -> dict[str, Any] | None:
    try:
        summary = json.loads((project.reports / name / SUMMARY).read_bytes())
        return summary | {"edited": summary["file"] != file_digest(project.study_file(name))}
    except (OSError, ValueError):
        return None
