"""How a log tells the time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.reading.coding import numbers_of
from foretell.reading.options import SECONDS, Options
from foretell.reading.tables.source import Tables
from foretell.wording import quoted

_EPOCH = datetime(1970, 1, 1)
_MICROSECONDS = 1e6


@dataclass(frozen=True)
class Clock:
    """Times are held as ticks: microseconds for dates, and the column's own numbers otherwise."""

    key: str | None
    """The loaded column that holds the times. None where they are the places in a path or the periods of a panel."""
    unit: str
    ticks_per_unit: float = 1.0
    ticks_per_second: float | None = None
    """Set where the times are dates."""
    counts_steps: bool = False
    """Whether each episode has a count of its own, so that the latest one in the log says nothing about the others."""
    as_of: float | None = None

    @property
    def dated(self) -> bool:
        return self.ticks_per_second is not None

    def moment(self, ticks: float) -> str:
        """A time, for people to read."""
        if self.ticks_per_second is None:
            return f"{ticks:.10g}"
        try:
            moment = _EPOCH + timedelta(seconds=ticks // self.ticks_per_second)
        except OverflowError:
            return "a time outside the calendar"
        return moment.isoformat(" ").removesuffix(" 00:00:00")

    def span(self, units: float) -> str:
        """A length of time, for people to read."""
        return f"{units:,.10g} {self.unit.removesuffix('s') if units == 1 else self.unit}"


def ticks(column: pl.Series) -> Floats:
    """A column of dates or numbers, as ticks."""
    return numbers_of(column.dt.epoch("us") if column.dtype.is_temporal() else column)


def names_a_time(column: str) -> bool:
    """Whether a numeric column is called like a time, rather than like a count of steps."""
    return column.casefold() in ("t", "ts") or any(
        word in column.casefold() for word in ("time", "date", "day", "week", "month", "year", "hour", "epoch", "_at")
    )


def find_clock(tables: Tables, options: Options, predicting: bool) -> Clock | None:
    """The log's clock, if the options need one."""
    asked = options.time_until or options.as_of is not None or options.abandon_after
    by_silence = options.reaches and not options.marks_endings
    if not (asked or (by_silence and options.abandon_after is None)):
        return None
    clock = _clock_of(tables, options)
    if clock is None:
        if asked and not predicting:
            option = "--time-until" if options.time_until else "--as-of" if options.as_of else "--abandon-after"
            raise InputError(
                f"{option} needs each row's time, and {tables.names[0]} has no column of times under a usual name. "
                "Name the column with --order."
            )
        return None
    if not (asked or clock.dated):
        return None
    return clock if options.as_of is None else replace(clock, as_of=_as_of(tables, options.as_of, clock))


def _clock_of(tables: Tables, options: Options) -> Clock | None:
    if options.path:
        return Clock(None, "steps", counts_steps=True)
    if options.panel:
        return Clock(None, options.unit or "periods")
    key, column = ("clock", options.clock) if options.clock else ("order", options.order)
    if column is None or tables.find(column) is None:
        return None
    unit = options.unit or "days"
    if tables.date_columns([column]):
        return Clock(key, unit, SECONDS[unit] * _MICROSECONDS, _MICROSECONDS)
    if not names_a_time(column):
        steps = column.casefold() == "step"
        return Clock(key, options.unit or ("steps" if steps else f"units of {column}"), counts_steps=steps)
    if (rate := _unix_rate(tables, column)) is None:
        return Clock(key, options.unit or f"units of {column}")
    if options.unit is None:
        return Clock(key, {1: "seconds", 1e3: "milliseconds", 1e6: "microseconds"}.get(rate, "nanoseconds"), 1.0, rate)
    return Clock(key, unit, SECONDS[unit] * rate, rate)


def _unix_rate(tables: Tables, column: str) -> float | None:
    """Ticks per second, if the column's numbers look like Unix times from 2001 to 2096."""
    sample = tables.sample.get_column(column).cast(pl.Float64, strict=False).drop_nulls()
    rates = (rate for rate in (1.0, 1e3, 1e6, 1e9) if len(sample) and sample.is_between(1e9 * rate, 4e9 * rate).all())
    return next(rates, None)


def _as_of(tables: Tables, text: str, clock: Clock) -> float:
    number = pl.Series([text]).cast(pl.Float64, strict=False).item()
    if clock.ticks_per_second is None:
        if number is None or not np.isfinite(number):
            raise InputError(f"--as-of is {quoted(text)}, but the log's times are numbers. Give a number.")
        return float(number)
    if number is not None and 1e9 <= number / clock.ticks_per_second <= 4e9:
        return float(number)
    microseconds = (tables.time(text, "--as-of") - _EPOCH) // timedelta(microseconds=1)
    return microseconds * clock.ticks_per_second / _MICROSECONDS
