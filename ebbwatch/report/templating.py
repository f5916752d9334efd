"""The one template environment. It escapes every value, so that users' text stays text."""

from typing import Any

import pandas as pd
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ebbwatch.redaction import without_secrets
from ebbwatch.scoring import wording


def shown(value: Any, spec: str = ".2f") -> str:
    """A number or a date in that format, and a dash where there is none."""
    if pd.isna(value):
        return "–"
    text = format(value, spec)
    return "−" + text[1:] if text.startswith("-") else text


_ENVIRONMENT = Environment(
    loader=ChoiceLoader([PackageLoader("ebbwatch.report"), PackageLoader("ebbwatch", ".")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    optimized=False,  # A run compiles each template and uses it once.
)
_ENVIRONMENT.filters |= {"shown": shown, "counted": wording.counted, "without_secrets": without_secrets}
_ENVIRONMENT.globals["wording"] = wording


def render(template: str, /, **values: Any) -> Markup:
    return Markup(_ENVIRONMENT.get_template(template).render(values))
