"""Dates and times as people write them. One cell shows a spelling, and all that share it are parsed at once."""

import re
from contextlib import suppress

import numpy as np
import polars as pl

from foretell.kernels.compiling import Offsets
from foretell.reading.tables.labels import trimmed

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
_MOST_SPELLINGS = 40
_MANY_CELLS = 10_000
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_CLOCK = re.compile(
    r"(?P<date>.*?)(?P<gap>^|T|,? |, at | at |[_:])\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>\.\d+)?)?"
    r"(?P<half> ?[AP]M)?(?P<zone> ?[-+]\d\d(:?\d\d)?|Z)?",
    re.IGNORECASE,
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep(?!t\\b)|oct|nov|dec)[a-z]{0,6}"
_DIGITS = re.compile(r"\d\d")
_SIGN_OF_TIME = re.compile(rf"\d[-/:T][\dW]|(\b|\d)Q[1-4]\b|\d\. ?\d+\.|(?<![a-z])({_MONTH}|sept)", re.IGNORECASE)
_DATES = {
    r"\d{4}([-/.])\d\d?[-/.]\d\d?": "%Y{0}%m{0}%d",
    r"\d{4}([-/])\d\d?": "%Y{0}%m",
    r"\d\d?([-/])\d{4}": "%m{0}%Y",
    r"\d\d?([-/.])\d\d?[-/.]\d{4}": "{first}{0}{second}{0}%Y",
    r"\d\d?([/.])\d\d?[/.]\d\d": "{first}{0}{second}{0}%y",
    r"\d\d?(\.? |[-/]?){month}(,? |[-/]?)\d{4}": "%d{0}%B{1}%Y",
    r"\d\d?([- /]){month}[- /]\d\d": "%d{0}%B{0}%y",
    r"\d{4}([- /]){month}[- /]\d\d?": "%Y{0}%B{0}%d",
    r"{month}([- /])\d\d?(,? |[-/])\d{4}": "%B{0}%d{1}%Y",
    r"{month}([- /])\d{4}": "%B{0}%Y",
    r"\d{4}-W\d\d-\d": "%G-W%V-%u",
    r"\d{8}T\d{6}(Z?)": "%Y%m%dT%H%M%S{0}",
}
_RESPELLINGS = {
    r"\s+": " ",
    r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ": "",
    r"^([A-Za-z]{3} \d\d?) (\d\d:[\d:]+(?: [-+]\d{4}| [A-Z]{3,4})?) (\d{4})$": "$1 $3 $2",
    r"(?i)(\d)(st|nd|rd|th)\b": "$1",
    r"(?i)\bsept\b": "Sep",
    r"(?i)\b([ap])\.m\.": "${1}M",
    r"(?i)([a-z]{3})\. ": "$1 ",
    r"(:\d\d),(\d)": "$1.$2",
    r" ?(\[[\w/+-]+\]|\([\w ]+\))$": "",
    r"(\d{4}) [A-Z]{3,4}$|(?:UTC|GMT)([-+]\d\d)": "$1$2",
    r"^(\d\d?\.) (\d\d?\.) ": "$1$2",
    **{rf"^(\d{{4}})[- ]?Q{n}$|^Q{n}[- ](\d{{4}})$": f"$1$2-{3 * n - 2:02}" for n in range(1, 5)},
}


def spelling_of(cell: str) -> str | None:
    """The strftime pattern of a cell, after any respelling, if it is a date or a time."""
    if len(cell) >= 100 or not (_DIGITS.search(cell) and _SIGN_OF_TIME.search(cell)):
        return None
    return _pattern(cell, DAY_FIRST) or _pattern(_respelt(pl.Series([cell]))[0], DAY_FIRST)


def has_zone(pattern: str) -> bool:
    """Whether times of this pattern name their zone."""
    return pattern.endswith(("z", "Z"))


def time_readings(text: pl.Series, orders: tuple[str, ...], zoned: bool | None = None) -> dict[str, pl.Series]:
    """The cells as Datetime under each order of day and month, null where that reading fails.

    A time without a zone cannot be placed among times with one, so `zoned` says which of the two to accept.
    """
    first, ambiguous = _read(text, orders[0], zoned)
    return {order: _read(text, order, zoned)[0] if at and ambiguous else first for at, order in enumerate(orders)}


def with_format(text: pl.Series, pattern: str) -> pl.Series:
    """The cells as Datetime in UTC, null where they do not fit a strftime `pattern`."""
    if "%Y" in pattern and not re.search("%[-_]?[dejs]", pattern):
        text, pattern = text + " 1", pattern + " %d"
        if not re.search("%[-_]?[mbB]", pattern):
            text, pattern = text + " 1", pattern + " %m"
    elif not re.search("%[-_]?[YyGFDsc+]", pattern):
        text, pattern = "1970-01-01 " + text, "%Y-%m-%d " + pattern
    pattern = pattern.replace(".%f", "%.f")
    with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
        parse = pl.col("text").str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
        parsed = parse.dt.replace_time_zone(None)
        # %Y would take the 24 of 01/02/24 for the year 24.
        checked = pl.when(parsed >= pl.datetime(1000, 1, 1)).then(parsed)
        return text.to_frame("text").lazy().select(checked).collect().to_series()
    return pl.repeat(None, len(text), dtype=pl.Datetime("us"), eager=True)


def _read(text: pl.Series, order: str, zoned: bool | None) -> tuple[pl.Series, bool]:
    """The times, and whether the order of day and month played a part."""
    found: list[tuple[Offsets, pl.Series]] = []
    left, places = text, np.arange(len(text))
    if text.has_nulls():
        left, places = text.drop_nulls(), places[text.is_not_null().to_numpy()]
    ambiguous, respelt = False, False
    tried: set[str] = set()
    for _ in range(_MOST_SPELLINGS):
        if len(left) and not respelt and _pattern(left[0], order) is None:
            left, respelt, tried = _respelt(left), True, set()
        if left.is_empty() or (pattern := _pattern(left[0], order)) in tried:
            break
        if pattern is None or zoned not in (None, has_zone(pattern)):
            done = left == left[0]
        else:
            ambiguous |= _pattern(left[0], DAY_FIRST) != _pattern(left[0], MONTH_FIRST)
            parsed = _like_the_first(left, pattern)
            if len(parsed) == len(text) and not parsed.has_nulls():
                return parsed, ambiguous
            found.append((places, parsed))
            tried.add(pattern)
            done = parsed.is_not_null()
        left, places = left.filter(~done), places[~done.to_numpy()]
    times = pl.Series(dtype=pl.Datetime("us")).clear(len(text))
    for places, parsed in found:
        times.scatter(places, parsed)
    return times, ambiguous


def _like_the_first(text: pl.Series, pattern: str) -> pl.Series:
    """`with_format`, for the first cell's pattern.

    Polars is seven times quicker where every field has a fixed width. So the first cell's zone and its number of
    decimals are tried first, and only the cells that differ get the general pattern.
    """
    if len(text) < _MANY_CELLS or "%.f" not in pattern or not (clock := _CLOCK.fullmatch(text[0])):
        return with_format(text, pattern)
    decimals = {0: "", 4: ".%3f", 7: ".%6f", 10: ".%9f"}.get(len(clock["fraction"] or ""), "%.f")
    fixed = pattern.replace("%.f", decimals).replace("%#z", (clock["zone"] or "").strip())
    times = with_format(text, fixed)
    if "%#z" in pattern:
        times = times + (with_format(text[:1], pattern) - times[:1])
    if times.has_nulls():
        others = times.is_null().arg_true()
        times.scatter(others, with_format(text.gather(others), pattern))
    return times


def _pattern(cell: str, order: str) -> str | None:
    """The strftime pattern of a cell."""
    date, clock = cell, ""
    if len(cell) < 100 and (found := _CLOCK.fullmatch(cell)):
        date, half, zone = found["date"], found["half"], found["zone"]
        clock = found["gap"] + ("%I:%M" if half else "%H:%M") + (":%S%.f" if found["seconds"] else "")
        clock += " " * half.startswith(" ") + "%p" if half else ""
        clock += "" if not zone else zone if zone in "zZ" else " " * zone.startswith(" ") + "%#z"
        if not date:
            return clock
    first, second = ("%d", "%m") if order == DAY_FIRST else ("%m", "%d")
    for spelling, pattern in _DATES.items():
        if found := re.fullmatch(spelling.replace("{month}", _MONTH), date, re.IGNORECASE):
            return pattern.format(*found.groups(), first=first, second=second) + clock
    return None


def _respelt(text: pl.Series) -> pl.Series:
    """Weekdays, ordinals and the names of zones, brought to spellings that strftime knows."""
    text = trimmed(text).fill_null("")
    for spelling, plain in _RESPELLINGS.items():
        text = text.str.replace_all(spelling, plain)
    for name in text.str.extract(r":\d\d.*?([A-Z]{3,4}|Z)$").drop_nulls().unique():
        if name in _ZONES:
            text = text.str.replace(f" ?{name}$", f"{_ZONES[name]:+03}:00")
    return text
