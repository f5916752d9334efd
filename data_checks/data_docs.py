"""Data Docs as one page that loads nothing. Great Expectations' own frame fetches scripts from the web."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from ebbwatch.files import write_unless_open
from ebbwatch.findings import Checked, Finding

_TEMPLATES = Path(__file__).parent / "templates"
_PAGE = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True)


def section(suite: str, result: Any, findings: Sequence[Finding]) -> str:
    """A suite's expectations, as Great Expectations renders them.

    That library escapes nothing and knows of no sealed test, so `result` must hold no value from the data.
    """
    from great_expectations.render.renderer import ValidationResultsPageRenderer

    document = ValidationResultsPageRenderer().render(result)
    return _view().render(document, template="suite.j2", suite=suite, findings=findings)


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
