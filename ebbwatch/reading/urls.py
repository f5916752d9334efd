"""Fetch a URL, and tell nothing of it but its host: the rest can hold a password or a token."""

import re
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote, urlsplit

import requests

from ebbwatch.errors import DataError
from ebbwatch.reading.files import require_size
from ebbwatch.reading.retries import status_failure, with_retries

_SILENCE_SECONDS = 30
_SHORTEST_TOKEN = 6  # shorter parts of a URL are words such as "data" and "close", which messages need


def fetch(url: str, draft: Path, seconds: float) -> None:
    """Write what `url` holds to `draft`."""
    # Closing the file also ends a request that has outlived the deadline, at its next write.
    with draft.open("wb") as file:
        refusal = with_retries(lambda: _copy(url, file), _host(url), seconds)
    if refusal:
        raise refusal


def with_url_hidden(text: str, url: str) -> str:
    """Blank the parts of `url` in a text that quotes the server's answer, which may repeat them."""
    parts = {part for part in re.split(r"[/?&=#:@;]", url) if len(part) >= _SHORTEST_TOKEN}
    secrets = {form for part in parts if part.lower() != _host(url) for form in (part, unquote(part))}
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text


def _copy(url: str, file: BinaryIO) -> DataError | OSError | None:
    """Errors on this side, a full disk or too much data, are returned: they are no failure of the server's."""
    with requests.get(url, stream=True, timeout=_SILENCE_SECONDS) as response:
        if response.status_code != requests.codes.ok:
            raise status_failure(response)
        file.seek(0)
        file.truncate()
        for chunk in response.iter_content(2**16):
            try:
                file.write(chunk)
                require_size(file.tell())
            except (DataError, OSError) as refusal:
                return refusal
    return None


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "data.url"
    # An unescaped "/" or "#" in a password ends the host early, and the user's name is taken for it.
    return parts.hostname if parts.hostname and url.count("@") == parts.netloc.count("@") else "data.url"
