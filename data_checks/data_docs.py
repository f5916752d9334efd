"""Data Docs as one page that loads nothing. Great Expectations' own frame fetches scripts from the web."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView

from ebbwatch.files import replacing
from ebbwatch.findings import Checked, Finding


@cache
def _view() -> DefaultJinjaPageView:
    return DefaultJinjaPageView(custom_views_directory=Path(__file__).parent / "templates")


def section(suite: str, result: ExpectationSuiteValidationResult, findings: Sequence[Finding]) -> str:
    """One suite's result, as Great Expectations renders it, under the failures in words."""
    document = ValidationResultsPageRenderer().render(result)
    return _view().render(document, template="suite.j2", suite=suite, findings=findings)


def write_data_docs(path: Path, title: str, notes: Mapping[str, Checked]) -> None:
    page = _view().env.get_template("data_docs.j2").render(title=title, notes=notes)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
