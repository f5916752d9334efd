"""The settings that say where data are and how to read them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, ValidationError, field_validator, model_validator

from ebbwatch.errors import StudyError
from ebbwatch.settings import Day, Settings, explain, unknown

DecimalMark = Literal[".", ","]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

PRICES = ("open", "high", "low", "close")
ACTIVITY = ("volume", "turnover")
BAR_COLUMNS = PRICES + ACTIVITY

SOME_ENCODINGS = "utf-8, gbk, big5, cp932 (Japanese), cp949 (Korean) or cp1251 (Russian)"
SET_ENCODING = f"set encoding (--encoding on the command line) to {SOME_ENCODINGS}."


class FileSettings(Settings):
    """One table in one file.

    `key` is an HDF5 key, an Excel sheet or a file in a zip. `columns` maps our name for a column to its header.
    `day_first` and `decimal` are needed only where the file itself does not settle 01/02/2024 or 1,234, and
    `encoding` only where its text is misread.
    """

    path: Text
    key: str | None = None
    symbol: str | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    day_first: bool | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None

    @field_validator("path")
    @classmethod
    def _be_no_url(cls, path: str) -> str:
        if "://" in path:
            raise ValueError("this is a URL. Name the file to keep here, and put the URL in `url`.")
        return path

    @field_validator("encoding")
    @classmethod
    def _name_an_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}. Give one such as {SOME_ENCODINGS}.") from None
        return encoding


class DataSettings(FileSettings):
    """A study's daily bars, where new ones come from, and the faulty days that the user accepts, with why."""

    calendar: str | None = None
    url: str | None = Field(default=None, repr=False)
    provider: Literal["akshare", "yfinance"] | None = None
    accept: dict[Day, Text] = Field(default_factory=dict)

    @field_validator("columns")
    @classmethod
    def _name_bar_columns(cls, columns: dict[str, str]) -> dict[str, str]:
        known = ["date", "symbol", *BAR_COLUMNS]
        for name in columns:
            if name not in known:
                raise ValueError(unknown("column", name, known))
        return columns

    @model_validator(mode="after")
    def _have_one_source(self) -> Self:
        if self.url and self.provider:
            raise ValueError("set url or provider, not both.")
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            raise ValueError("url must start with http:// or https://.")
        if self.provider and not self.symbol:
            raise ValueError(f"provider needs symbol, the index's code at {self.provider}.")
        return self


def data_settings(path: str, **keys: Any) -> DataSettings:
    """Settings that come from a command or a call, with any mistake in the user's words."""
    try:
        return DataSettings(path=path, **keys)
    except ValidationError as error:
        raise StudyError(explain(path, error)) from None
