"""Ask a server a few times, within a deadline, and say why it failed.

A URL can hold a password or a token, and the HTTP libraries repeat it in their exceptions and their logs. So a cause is
told from an exception's type alone, no such exception is chained to ours, and urllib3's logs of a download are dropped.
"""

import logging
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from time import monotonic, sleep
from typing import Any, TypeVar

from ebbwatch.errors import DataError

T = TypeVar("T")

_PAUSES_SECONDS = (2, 6, 18)
_THREAD_NAME = "ebbwatch download"
_URLLIB3_LOGS = ("connection", "connectionpool", "poolmanager", "response", "util.retry")
_PASSING_STATUSES = (408, 425, 429)

# The first that fits applies. They go by name, because requests, urllib3 and yfinance's curl_cffi share no classes.
_LASTING_CAUSES = {
    "its certificate is not trusted": {"SSLCertVerificationError", "CertificateVerifyError"},
    "it redirects without end": {"TooManyRedirects"},
    "the address is not valid": {"InvalidURL", "InvalidSchema", "LocationParseError"},
}
_PASSING_CAUSES = {
    "the proxy cannot be reached": {"ProxyError"},
    "its name was not found": {"gaierror", "DNSError"},
    "it refused the connection": {"ConnectionRefusedError"},
    "it cannot be reached": {"NewConnectionError"},
    "it did not answer in time": {"Timeout", "TimeoutError"},
    "its answer was cut short": {"ChunkedEncodingError", "IncompleteRead"},
    "it dropped the connection": {"ConnectionResetError", "ConnectionAbortedError", "BrokenPipeError"},
    "the secure connection failed": {"SSLError"},
    "its answer is not data": {"JSONDecodeError", "ContentDecodingError"},
    "the connection failed": {"ConnectionError", "RequestException"},
}


class Failure(Exception):
    """Why a request failed, in words that are safe to show, and whether that can pass."""

    def __init__(self, cause: str, *, can_pass: bool, asked_pause: float = 0) -> None:
        super().__init__(cause)
        self.can_pass, self.asked_pause = can_pass, asked_pause


def with_retries(request: Callable[[], T], server: str, seconds: float) -> T:
    """Return the first answer to `request`. Raise DataError, within `seconds`, if there is none."""
    deadline = monotonic() + seconds
    failures = []
    for pause in (*_PAUSES_SECONDS, float("inf")):
        answer = _in_background(request)
        if not wait([answer], deadline - monotonic()).done:
            failures.append(Failure(f"it gave no whole answer within {seconds:.0f} seconds", can_pass=True))
            break
        if (error := answer.exception()) is None:
            return answer.result()
        failures.append(_failure_from(error))
        pause = max(pause, failures[-1].asked_pause)
        if not failures[-1].can_pass or monotonic() + pause >= deadline:
            break
        sleep(pause)
    causes = ", then ".join(dict.fromkeys(map(str, failures)))
    tries = f" (tried {len(failures)} times)" if len(failures) > 1 else ""
    remedy = (
        "Try again later." if any(failure.can_pass for failure in failures) else "Check the source in the study file."
    )
    raise DataError(f"{server}: {causes}{tries}. {remedy}")


def _in_background(request: Callable[[], T]) -> Future[T]:
    """A socket's time-out starts again with every byte, and AkShare sets none, so only another thread can keep time.

    An executor's thread would keep the process alive; a daemon does not.
    """
    answer: Future[T] = Future()

    def work() -> None:
        try:
            answer.set_result(request())
        except Exception as error:
            answer.set_exception(error)

    for name in _URLLIB3_LOGS:
        logging.getLogger(f"urllib3.{name}").addFilter(_is_not_of_a_download)
    Thread(target=work, name=_THREAD_NAME, daemon=True).start()
    return answer


def _is_not_of_a_download(record: logging.LogRecord) -> bool:
    return record.threadName != _THREAD_NAME


def status_failure(response: Any) -> Failure:
    """The failure that an HTTP response's status stands for."""
    status, asked = response.status_code, response.headers.get("Retry-After", "")
    return Failure(
        f"it answered with status {status}",
        can_pass=status in _PASSING_STATUSES or (status >= 500 and status not in (501, 505)),
        asked_pause=float(asked) if asked.isdecimal() else 0,
    )


def _failure_from(error: BaseException) -> Failure:
    if isinstance(error, Failure):
        return error
    if getattr(getattr(error, "response", None), "status_code", 0) >= 400:
        return status_failure(error.response)  # type: ignore[attr-defined]
    kinds = _kinds_behind(error)
    for cause, names in (_LASTING_CAUSES | _PASSING_CAUSES).items():
        if kinds & names:
            return Failure(cause, can_pass=cause in _PASSING_CAUSES)
    return Failure(f"the request failed with {type(error).__name__}", can_pass=False)


def _kinds_behind(error: BaseException | None) -> set[str]:
    """The names of the classes of an exception and of all that led to it."""
    if error is None:
        return set()
    return {kind.__name__ for kind in type(error).__mro__} | _kinds_behind(error.__cause__ or error.__context__)
