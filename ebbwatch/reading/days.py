"""Dates as people write them, as days at the exchange."""

import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from ebbwatch.errors import DataError
from ebbwatch.reading.cells import first_place, tidy

_STAMP = (
    r"^(?P<day>.*?)(?:[T ,]+(?P<hour>\d\d?):(?P<minute>\d\d)[:.\d]* ?(?P<half>[AP]M)? ?"
    r"(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?(?: ?[A-Z]{3,4})?)?$"
)
_WEEKDAY = (
    r"\b(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|\(?(?:星期|周|週).\)?|,[一二三四五六日]$"
    r"|\([月火水木金土日一二三四五六월화수목금토일]\)"
)
# Spellings as `_words` leaves them, with their formats.
_DAY_SPELLINGS = {
    r"\d{4} \d\d? \d\d?": "%Y %m %d",
    r"\d{8}": "%Y%m%d",
    r"[A-Z]{3} \d\d? \d{4}": "%b %d %Y",
    r"[A-Z]{3} \d\d? \d\d": "%b %d %y",
    r"\d\d? [A-Z]{3} \d{4}": "%d %b %Y",
    r"\d\d? [A-Z]{3} \d\d": "%d %b %y",
    r"\d{4} [A-Z]{3} \d\d?": "%Y %b %d",
}
_MONTH_SPELLINGS = {
    r"\d{4} \d\d?": "%Y %m",
    r"(?:19|20)\d{4}": "%Y%m",
    r"\d\d? \d{4}": "%m %Y",
    r"[A-Z]{3} \d{4}": "%b %Y",
    r"\d{4} [A-Z]{3}": "%Y %b",
}
_DAYS = "datetime64[ns]"


def parse_days(cells: pd.Series, day_first: bool | None = None, zone: str | None = None) -> pd.Series:
    """Return each cell's day, or NaT. A month, a quarter or a year is dated by its last day.

    `zone` is the exchange's time zone, for stamps that carry a zone of their own. The host's plays no part.
    """
    if isinstance(cells.dtype, pd.PeriodDtype):
        return cells.dt.end_time.dt.normalize().astype(_DAYS)
    if is_datetime64_any_dtype(cells):
        wall = cells.dt.tz_localize(None)
        return _exchange_day(wall, wall - cells.dt.tz_convert(None) if cells.dt.tz else None, zone)
    if is_numeric_dtype(cells):  # Excel and Unix count days from different years, and a number does not say
        cells = cells.mask(cells.between(10_000, 99_999))
    codes, _ = pd.factorize(cells, use_na_sentinel=False)
    distinct = cells[~pd.Index(codes).duplicated()]
    text = tidy(distinct).str.upper().str.replace(r"^(\d{4,})\.0+$", r"\1", regex=True)
    days = _parse(text, day_first, zone)
    return days.iloc[codes].set_axis(cells.index).rename(cells.name)


def _parse(text: pd.Series, day_first: bool | None, zone: str | None) -> pd.Series:
    if text.str.fullmatch(r"\d{4}-\d\d-\d\d").all():  # the commonest spelling, which needs none of the work below
        return _to_days(text, "%Y-%m-%d")
    # Year first, with or without the time of day: 20240131, 202401311500, 20240131000000.
    compact = r"^((?:19|20)\d\d[01]\d[0-3]\d)(?:[0-2]\d[0-5]\d(?:\d\d|\d{5})?|T\d{6})$"
    if _mostly(text, compact):
        text = text.str.replace(compact, r"\1", regex=True)
    elif _mostly(text, r"-?\d{9,19}"):
        return _from_unix_time(pd.to_numeric(text, errors="coerce"), zone)
    elif _mostly(text, r"\d{5}(?:\.\d+)?"):
        serial = pd.to_numeric(text, errors="coerce").where(lambda days: days.between(1, 80_000))
        return pd.to_datetime(serial // 1, unit="D", origin="1899-12-30").astype(_DAYS)
    if not text.str.contains(":").any():
        return _written_day(text, day_first)
    parts = text.str.extract(_STAMP)
    day = _written_day(parts["day"].rename(text.name), day_first)
    if parts["zone"].isna().all():
        return day
    offset = parts["zone"].str.extract(r"([-+])(\d\d):?(\d\d)?")
    east = _minutes(offset[1], offset[2]) * offset[0].map({"-": -1}).fillna(1)
    hours = parts["hour"].astype(float)
    hours = hours.where(parts["half"].isna(), hours % 12 + 12 * (parts["half"] == "PM"))
    return _exchange_day(day + _minutes(hours, parts["minute"]), east, zone)


def _mostly(text: pd.Series, pattern: str) -> bool:
    return bool(text.str.fullmatch(pattern).sum() * 2 > text.count())


def _minutes(hours: pd.Series, minutes: pd.Series) -> pd.Series:
    return pd.to_timedelta(hours.astype(float).fillna(0) * 60 + minutes.astype(float).fillna(0), unit="min")


def _from_unix_time(count: pd.Series, zone: str | None) -> pd.Series:
    seconds = count.astype(float)
    while seconds.abs().median() > 1e10:  # milliseconds, microseconds or nanoseconds
        seconds /= 1000
    times = pd.to_datetime(seconds.where(seconds.abs() < 9e9).round(), unit="s", utc=True)
    return parse_days(times, zone=zone)


def _exchange_day(wall: pd.Series, east: pd.Series | None, zone: str | None) -> pd.Series:
    """Date the stamps that read `wall` on clocks `east` of UTC. Midnight is a day's label, in any zone."""
    day = wall.dt.normalize()
    if east is not None and zone:
        local = (wall - east).dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
        day = day.where(wall == day, local.dt.normalize())
    elif east is not None and not east.any() and _are_eastern_midnights(wall[wall > day]):
        day = wall.dt.ceil("D")
    return _in_range(day)


def _are_eastern_midnights(utc: pd.Series) -> bool:
    """An eastern midnight falls on the evening before in UTC, so its weeks have Sundays and no Fridays.

    So do those of a market that trades from Sunday to Thursday, but its stamps fall in its own working hours.
    """
    weekday, hour = utc.dt.day_of_week, utc.dt.hour.median()
    if (weekday == 4).sum() * 4 >= (weekday > 4).sum() or hour < 11 or (utc.dt.minute % 30).median():
        return False
    if hour < 13:  # midnight in Auckland, or the close in Riyadh
        raise DataError(
            f"{first_place(utc)}, in UTC, which could be that day's close or the next day's start. "
            "Set calendar (--calendar on the command line) to say where the exchange is."
        )
    return True


def _written_day(text: pd.Series, day_first: bool | None) -> pd.Series:
    words = _from_short_years_first(_from_republican_years(_words(text)), day_first)
    days = pd.Series(pd.NaT, text.index, _DAYS)
    if (numeric := words.str.fullmatch(r"\d\d? \d\d? \d\d(?:\d\d)?").to_numpy()).any():
        days[numeric] = _day_and_month(words[numeric], text[numeric], day_first).to_numpy()
    for pattern, form in _DAY_SPELLINGS.items():
        if (spelled := words.str.fullmatch(pattern).to_numpy()).any():
            days[spelled] = _to_days(words[spelled], form).to_numpy()
    # Among days, "2024-01" is a damaged day rather than a month.
    return days if days.count() * 2 > text.count() else days.fillna(_period_ends(words))


def _from_republican_years(words: pd.Series) -> pd.Series:
    """Taiwan counts years from 1912. A column shows that by its years of three digits, as in 113/04/08."""
    month_and_day = r"(?:(?: \d\d?){1,2}|[01]\d[0-3]\d)"
    since_2011, before = (words.str.fullmatch(year + month_and_day) for year in (r"1\d\d", r"[5-9]\d"))
    if not (since_2011.any() and (since_2011 | before).sum() * 10 > words.count()):
        return words
    parts = words.str.replace(r"^(\d{2,3})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True).str.extract(r"^(\d{2,3})( .*)")
    years = (pd.to_numeric(parts[0]) + 1911).astype("Int64").astype("str")
    return (years + parts[1]).fillna(words)


def _from_short_years_first(words: pd.Series, day_first: bool | None) -> pd.Series:
    """In Korea and Japan 24/04/08 is 8 April 2024. A column shows that by keeping its order better when read so."""
    if day_first is not None or not _mostly(words, r"\d\d \d\d? \d\d?"):
        return words
    by_year, *others = (_to_days(words, form) for form in ("%y %m %d", "%d %m %y", "%m %d %y"))
    years = by_year.dt.year
    # Years that are all of the last century may be Taiwan's, and years with holes are days that were sorted as text.
    are_years = years.max() >= 2000 and years.max() - years.min() < years.nunique()
    if are_years and all(_disorder(by_year) < _disorder(other) for other in others):
        return by_year.dt.strftime("%Y %m %d").fillna(words)
    return words


def _disorder(days: pd.Series) -> int:
    """Count the cells that are no dates, and the steps against the column's direction."""
    steps = days.dropna().diff().dt.days
    return int(days.isna().sum() + min((steps < 0).sum(), (steps > 0).sum()))


def _numbered_parts_as_months(words: pd.Series) -> pd.Series:
    """Where year after year has only the numbers 1 to 4, or 1 and 2, as in 2020-4, they are quarters or halves."""
    parts = words.str.extract(r"^(\d{4}) ?(\d\d?)$").dropna()
    numbers = parts[1].astype(int)
    if parts[0].nunique() < 2 or {*numbers} not in ({1, 2, 3, 4}, {1, 2}):
        return words
    months = parts[0] + " " + (numbers * 12 // numbers.max()).astype("str")
    return months.reindex(words.index).fillna(words)


def _period_ends(words: pd.Series) -> pd.Series:
    words = _numbered_parts_as_months(words)
    for quarter in range(1, 5):
        words = words.str.replace(rf"^(\d{{4}}) ?Q ?{quarter}$", rf"\1 {3 * quarter}", regex=True)
    words = words.str.replace(r"^((?:19|20)\d\d)$", r"\1 12", regex=True)
    months = pd.Series(pd.NaT, words.index, _DAYS)
    for pattern, form in _MONTH_SPELLINGS.items():
        months = months.fillna(_to_days(words.where(words.str.fullmatch(pattern)), form))
    return months + pd.offsets.MonthEnd(0)


def _words(text: pd.Series) -> pd.Series:
    """Reduce a date to numbers and a month's first three letters, with spaces between."""
    for pattern, replacement in [
        (_WEEKDAY, ""),
        ("^民國", ""),
        (r"(\d)(?:ST|ND|RD|TH)\b", r"\1"),
        (r"第?(?:1-)?([1-4])季度", r"Q\1"),
        (r"年1[-~—–至](\d\d?)月", r"年\1月"),  # the year to that month
        (r"^Q([1-4])\W*(\d{4})$", r"\2Q\1"),
        (r"^(\d{4})M(\d\d?)$", r"\1 \2"),
        (r"([A-Z]{3})[A-Z]*", r" \1 "),
        (r"[-/.,_年月日份년월일\s]+", " "),
    ]:
        text = text.str.replace(pattern, replacement, regex=True)
    return text.str.strip()


def _day_and_month(words: pd.Series, text: pd.Series, day_first: bool | None) -> pd.Series:
    """Read dates such as 01/02/2024, in the one order that fits the whole column."""
    by_day, by_month = (
        _to_days(words, f"{order} %Y").fillna(_to_days(words, f"{order} %y")) for order in ("%d %m", "%m %d")
    )
    if day_first is None and by_day.count() != by_month.count():  # the other order's dates then do not parse
        day_first = by_day.count() > by_month.count()
    if day_first is None and not by_day.equals(by_month):
        monthly = [days.dt.day.max() == 1 and days.dt.year.nunique() > 1 for days in (by_day, by_month)]
        if not any(monthly):
            raise DataError(
                f"{first_place(text[(by_day != by_month) & by_day.notna()])}, and no date shows whether "
                "the day or the month comes first. Set day_first = true or day_first = false."
            )
        day_first = monthly[0]
    return by_day if day_first else by_month


def _to_days(words: pd.Series, form: str) -> pd.Series:
    days = _in_range(pd.to_datetime(words, format=form, errors="coerce"))
    if "%y" in form:  # the latest century that does not put the day in the future
        return days.mask(days > pd.Timestamp.now() + pd.Timedelta(days=1), days - pd.DateOffset(years=100))
    return days


def _in_range(days: pd.Series) -> pd.Series:
    return days.where(days.dt.year.between(1700, 2200)).astype(_DAYS)
