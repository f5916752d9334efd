"""Bring a study's data file up to date from its URL or provider, without ever making it worse."""

import filecmp
from pathlib import Path

import pandas as pd

from ebbwatch.errors import DataError
from ebbwatch.files import replacing
from ebbwatch.reading.bars import BarFile, read_bar_file
from ebbwatch.reading.files import some
from ebbwatch.reading.providers import provided_csv
from ebbwatch.reading.source import DataSettings
from ebbwatch.reading.urls import fetch, with_url_hidden

_URL_SECONDS = 600
_PROVIDER_SECONDS = 240
_WITHDRAWN_DAYS = 5  # vendors do take back a few phantom bars


def download(settings: DataSettings, path: Path) -> bool:
    """Fetch the data to `path`, and return whether the file changed. With no source, do nothing."""
    if not (settings.url or settings.provider):
        return False
    try:
        old = _bars_to_protect(path, settings)
        with replacing(path) as draft:
            if settings.url:
                fetch(settings.url, draft, _URL_SECONDS)
            else:
                provider, symbol = str(settings.provider), str(settings.symbol)
                draft.write_bytes(provided_csv(provider, symbol, path, old, _PROVIDER_SECONDS))
            if old and filecmp.cmp(draft, path, shallow=False):
                raise _Unchanged
            new = read_bar_file(draft, settings)
            if old:
                _require_news(new, old, settings)
                _require_no_loss(new, old)
        return True
    except _Unchanged:
        return False
    except DataError as error:
        cause = str(error).replace(f"{draft}: ", "what came cannot be read: ")
    except OSError as error:
        raise DataError(f"{path} cannot be written ({error.strerror}). Check its folder.") from error
    # Raised out here so that the first error, which may quote a secret, is not even its context.
    cause = with_url_hidden(cause, settings.url or "")
    raise DataError(f"{path} is left as it was, because the download failed: {cause}")


class _Unchanged(Exception):
    """Keeps the old file, and with it the time at which it was saved."""


def _bars_to_protect(path: Path, settings: DataSettings) -> BarFile | None:
    try:
        return read_bar_file(path, settings)
    except DataError:
        return None


def _require_news(new: BarFile, old: BarFile, settings: DataSettings) -> None:
    # A provider's file holds only these bars. One from a URL may also hold other symbols or series.
    if settings.provider and new.frame.equals(old.frame):
        raise _Unchanged
    # Overnight, Yahoo can blank the prices of a last bar that it has already given.
    has = _priced_days(new)
    lost = _priced_days(old).difference(has)
    listed = lost.isin(new.frame.index) | lost.isin(new.set_aside.index)
    if len(lost) and listed.all() and lost[0] > has.max():
        raise _Unchanged


def _require_no_loss(new: BarFile, old: BarFile) -> None:
    had, has = _priced_days(old), _priced_days(new)
    lost = had.difference(has)
    remedy = "To take it all the same, move the file away."
    if len(spoiled := lost.intersection(new.frame.index)):
        raise DataError(f"it has no usable close for {some(spoiled.astype(str), 5)}, which the file has. {remedy}")
    if len(lost) and (len(has) < len(had) or has[-1] < had[-1] or len(lost) > _WITHDRAWN_DAYS):
        raise DataError(f"it is shorter than the file, lacking {some(lost.astype(str), 5)}. {remedy}")
    if len(columns := old.frame.columns.difference(new.frame.columns)):
        raise DataError(f"it has no {some(columns)}, which the file has. {remedy}")


def _priced_days(bars: BarFile) -> pd.Index:
    return bars.frame.index[bars.frame["close"] > 0].unique()
