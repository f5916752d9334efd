"""Data Docs as one page that loads nothing. Great Expectations' own frame fetches scripts from the web."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from markupsafe import escape

from ebbwatch.files import write_unless_open
from ebbwatch.findings import Checked, Finding

_TEMPLATES = Path(__file__).parent / "templates"
_PAGE = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True)
# Most studies of a kind expect the same, and meet it.
_rendered: dict[tuple[tuple[str, bool], ...], str] = {}


def section(suite: str, expectations: Mapping[str, Any], failed: Collection[str], findings: Sequence[Finding]) -> str:
    """A suite's expectations, by key, as Great Expectations renders them.

    That library escapes nothing and knows of no sealed test, so it is told the verdicts and no value from the data.
    """
    verdicts = tuple((key, key not in failed) for key in expectations)
    if verdicts not in _rendered:
        _rendered[verdicts] = _render([(expectations[key], met) for key, met in verdicts])
    held = sum(finding.passed for finding in findings)
    return f"<h3>Suite {escape(suite)}: {held} of {len(findings)} hold</h3>\n{_rendered[verdicts]}"


def _render(verdicts: list[tuple[Any, bool]]) -> str:
    """The suite's name and the library's version would show only in the overview, which the template leaves out."""
    from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
    from great_expectations.render.renderer import ValidationResultsPageRenderer

    results = [ExpectationValidationResult(met, expectation.configuration, {}) for expectation, met in verdicts]
    whole = ExpectationSuiteValidationResult(
        all(met for _, met in verdicts), results, "suite", meta={"great_expectations_version": ""}
    )
    return _view().render(ValidationResultsPageRenderer().render(whole), template="suite.j2")


def write_data_docs(path: Path, title: str, notes: Mapping[str, Checked]) -> None:
    """The page opens with what failed: errors, then warnings that need action, then notes on history."""
    # A later stage repeats a check on later data, so its finding comes first.
    failed = [(stage, each) for stage, checked in reversed([*notes.items()]) for each in checked.findings]
    distinct = {each.message: (stage, each) for stage, each in failed if not each.passed}
    failures = sorted(distinct.values(), key=lambda pair: (not pair[1].blocks, pair[1].note))
    write_unless_open(
        path, _PAGE.get_template("data_docs.j2").render(title=title, notes=notes, failures=failures).encode()
    )


@cache
def _view() -> Any:
    from great_expectations.render.view import DefaultJinjaPageView

    return DefaultJinjaPageView(custom_views_directory=_TEMPLATES)
