"""Daily bars from AkShare and yfinance, which are optional extras."""

import logging
from importlib import import_module
from pathlib import Path
from time import monotonic
from types import ModuleType

import pandas as pd

from ebbwatch.errors import DataError, StudyError
from ebbwatch.reading import csindex
from ebbwatch.reading.bars import BarFile
from ebbwatch.reading.retries import Failure, with_retries

_log = logging.getLogger(__name__)


def provided_csv(provider: str, symbol: str, path: Path, old: BarFile | None, seconds: float) -> bytes:
    """Return the symbol's whole history as CSV. `old` is what the file at `path` holds now."""
    try:
        library = import_module(provider)
    except ImportError as error:
        raise StudyError(f"data.provider: {provider} is not installed. Install ebbwatch[{provider}].") from error
    if provider == "yfinance":
        bars = with_retries(lambda: _yahoo(library, symbol), "Yahoo", seconds)
    else:
        bars = _eastmoney_or_csindex(library, symbol, path, old, seconds)
    return bars.to_csv(index=False, lineterminator="\n").encode()


def _eastmoney_or_csindex(
    akshare: ModuleType, symbol: str, path: Path, old: BarFile | None, seconds: float
) -> pd.DataFrame:
    deadline = monotonic() + seconds
    try:
        # Half of the time, so that a hung Eastmoney leaves some for the second source.
        return with_retries(lambda: _eastmoney(akshare, symbol), "Eastmoney", seconds / 2)
    except DataError as first:
        if old is None:
            raise
        try:
            bars = csindex.extended(akshare, symbol, path, old, deadline - monotonic())
        except DataError as second:
            raise DataError(f"{first} The second source failed too. {second}") from None
        _log.warning("%s Meanwhile, new bars for %s come from %s.", first, symbol, csindex.NAME)
        return bars


def _eastmoney(akshare: ModuleType, symbol: str) -> pd.DataFrame:
    try:
        bars = akshare.stock_zh_index_daily_em(symbol=symbol)
    except TypeError:  # AkShare indexes into the null that stands for an unknown code
        bars = pd.DataFrame()
    if bars.empty:
        raise _no_bars(symbol, "sh000300")
    return bars


def _yahoo(yfinance: ModuleType, symbol: str) -> pd.DataFrame:
    errors, debug = yfinance.exceptions, yfinance.config.debug
    # By default yfinance logs any error and returns no bars. `raise_errors` does not reach its time-zone request.
    hid, debug.hide_exceptions = debug.hide_exceptions, False
    # It also remembers the answer to that request, even an error page, which would then answer every retry.
    yfinance.data.YfData.cache_get.cache_clear()
    try:
        # yfinance's "max" is the last 99 years, so its first day would move with every download.
        bars = yfinance.Ticker(symbol).history(start="1950-01-01", auto_adjust=False, actions=False)
    except errors.YFRateLimitError:
        raise Failure("it is limiting requests", can_pass=True) from None
    except errors.YFDataException:
        raise Failure("it says that it is down", can_pass=True) from None
    except errors.YFTzMissingError:
        raise _no_bars(symbol, "^GSPC") from None
    except errors.YFPricesMissingError as error:
        raise Failure(f"it answered {error.rationale!r}", can_pass="delisted" not in error.rationale) from None
    finally:
        debug.hide_exceptions = hid
    if bars.empty:
        raise _no_bars(symbol, "^GSPC")
    return bars.tz_localize(None).reset_index()


def _no_bars(symbol: str, example: str) -> Failure:
    return Failure(f"it has no bars for {symbol!r}; its symbols look like {example!r}", can_pass=False)
