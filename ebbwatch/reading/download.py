"""Bring a study's data file up to date from its URL or provider, without ever making it worse."""

import filecmp
import time
from pathlib import Path
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from ebbwatch.errors import DataError
from ebbwatch.files import replacing
from ebbwatch.reading.bars import BarFile, read_bar_file
from ebbwatch.reading.files import require_size, some
from ebbwatch.reading.providers import provided_csv
from ebbwatch.reading.source import DataSettings

_TIMEOUT_SECONDS = 30
_DEADLINE_SECONDS = 600
_RETRY = Retry(
    total=3,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    respect_retry_after_header=False,  # a server can ask for hours
    raise_on_status=False,
)
_WITHDRAWN_DAYS = 5  # vendors do take back a few phantom bars


def download(settings: DataSettings, path: Path) -> bool:
    """Fetch the data to `path`, and return whether the file changed. With no source, do nothing."""
    if not (settings.url or settings.provider):
        return False
    try:
        with replacing(path) as draft:
            if settings.url:
                _fetch(settings.url, draft)
            else:
                draft.write_bytes(provided_csv(str(settings.provider), str(settings.symbol)))
            if path.is_file() and filecmp.cmp(draft, path, shallow=False):
                raise _Unchanged
            _require_no_loss(read_bar_file(draft, settings), path, settings)
    except _Unchanged:
        return False
    except DataError as error:
        cause = str(error).replace(f"{draft}: ", "what came cannot be read: ")
        raise DataError(f"{path} is left as it was, because the download failed: {cause}") from None
    except OSError as error:
        raise DataError(f"{path} cannot be written ({error.strerror}). Check its folder.") from error
    return True


class _Unchanged(Exception):
    """Keeps the old file, and with it the time at which it was saved."""


def _fetch(url: str, draft: Path) -> None:
    # A URL can hold a password or a token, and requests' own messages repeat it: name only the host.
    host, deadline = "data.url", time.monotonic() + _DEADLINE_SECONDS
    try:
        host = urlsplit(url).hostname or host
        with requests.Session() as session, draft.open("wb") as file:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
            with session.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                if response.status_code != requests.codes.ok:
                    raise DataError(f"{host} answered with status {response.status_code}. Check data.url.")
                for chunk in response.iter_content(2**16):
                    file.write(chunk)
                    require_size(file.tell())
                    if time.monotonic() > deadline:
                        raise requests.Timeout
    except (requests.RequestException, ValueError) as error:
        raise DataError(f"{host} gave no whole answer ({type(error).__name__}). Try again later.") from None


def _require_no_loss(new: BarFile, path: Path, settings: DataSettings) -> None:
    try:
        old = read_bar_file(path, settings)
    except DataError:
        return  # there are no good data to protect
    had, has = (bars.frame.index[bars.frame["close"] > 0].unique() for bars in (old, new))
    lost = had.difference(has)
    remedy = "To take it all the same, move the file away."
    if len(lost) and (len(has) < len(had) or has[-1] < had[-1] or len(lost) > _WITHDRAWN_DAYS):
        raise DataError(f"it is shorter than the file, lacking {some(lost.astype(str), 5)}. {remedy}")
    if len(columns := old.frame.columns.difference(new.frame.columns)):
        raise DataError(f"it has no {some(columns)}, which the file has. {remedy}")
