"""Daily bars from AkShare and yfinance, which are optional extras."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread

import pandas as pd

from ebbwatch.errors import DataError, StudyError

_DEADLINE_SECONDS = 120


def _akshare(symbol: str) -> pd.DataFrame:
    import akshare

    return akshare.stock_zh_index_daily_em(symbol=symbol)


def _yfinance(symbol: str) -> pd.DataFrame:
    import yfinance

    # yfinance's "max" is the last 99 years, so its first day would move with every download.
    bars = yfinance.Ticker(symbol).history(start="1950-01-01", auto_adjust=False, actions=False)
    return bars if bars.empty else bars.tz_localize(None).reset_index()


_PROVIDERS: dict[str, tuple[Callable[[str], pd.DataFrame], str]] = {
    "akshare": (_akshare, "sh000300"),
    "yfinance": (_yfinance, "^GSPC"),
}


def provided_csv(provider: str, symbol: str) -> bytes:
    """Return the symbol's whole history as CSV."""
    fetch, example = _PROVIDERS[provider]
    try:
        bars = _in_time(lambda: fetch(symbol))
    except ImportError as error:
        raise StudyError(f"data.provider: {provider} is not installed. Install ebbwatch[{provider}].") from error
    except Exception as error:  # both scrape web services, and raise whatever a changed page causes
        raise DataError(f"{provider} failed for {symbol!r} ({type(error).__name__}).") from None
    if bars.empty:
        raise DataError(f"{provider} gave no bars for {symbol!r}. Its symbols look like {example!r}.")
    return bars.to_csv(index=False, lineterminator="\n").encode()


def _in_time(fetch: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """AkShare sets no time-out. An executor's thread would keep the process alive; a daemon does not."""
    answer: Future[pd.DataFrame] = Future()

    def work() -> None:
        try:
            answer.set_result(fetch())
        except Exception as error:
            answer.set_exception(error)

    Thread(target=work, daemon=True).start()
    return answer.result(_DEADLINE_SECONDS)
