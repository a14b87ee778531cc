"""Numeric state columns, cut into ranges."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.kernels.recoding import find_ranges
from foretell.reading.coding import Coded
from foretell.wording import quoted

Cuts = int | list[float]
"""A number of equal ranges, or the edges between ranges."""

_MOST_RANGES = 100_000


def parse_bins(given: Any) -> dict[str, Cuts]:
    """From {"x": 16}, {"x": [0, 10]}, or one or more of "x=16" and "x=0,10"."""
    if isinstance(given, Mapping):
        return {str(column): _cuts(str(column), cuts) for column, cuts in given.items()}
    texts = given if isinstance(given, list | tuple) else [given]
    bins = {}
    for text in texts:
        column, _, cuts = str(text).rpartition("=")
        if not column:
            raise InputError(f"--bin {quoted(text)} must look like COL=10 (equal ranges) or COL=0,5,20 (edges).")
        bins[column.strip()] = _cuts(column, cuts)
    return bins


def equal_edges(count: int, low: float, high: float) -> list[float]:
    """The edges between `count` equal ranges from `low` to `high`."""
    if low >= high:
        return []
    # Rounding keeps 0.3 on the upper side of an edge that arithmetic puts at 0.30000000000000004.
    return sorted({float(f"{low + (high - low) * part / count:.14g}") for part in range(1, count)})


def cut(numbers: Floats, edges: list[float]) -> Coded:
    """Each number's range. A range holds its lower edge, and the outer two are open, so that any number has one."""
    codes = np.empty(len(numbers), np.int32)
    find_ranges(np.array(edges, np.float64), numbers, codes)
    shown = _edge_texts(edges)
    names = [f"< {shown[0]}", *(f"[{a}, {b})" for a, b in pairwise(shown)), f"≥ {shown[-1]}"] if edges else ["any"]
    return Coded(codes, pl.Series(names, dtype=pl.Enum(names)))


def _cuts(column: str, given: Any) -> Cuts:
    cuts = given
    if isinstance(given, str):
        cuts = int(given) if given.strip().isdecimal() else given.strip().removesuffix(",").split(",")
    if isinstance(cuts, Integral):
        if 1 <= int(cuts) <= _MOST_RANGES:
            return int(cuts)
    elif isinstance(cuts, Iterable):
        try:
            edges = [float(edge) for edge in cuts]
        except (TypeError, ValueError):
            edges = [np.nan]
        if np.isfinite(edges).all() and all(a < b for a, b in pairwise(edges)):
            return edges
    raise InputError(
        f"--bin for {quoted(column)} is {quoted(given)}. Give a number of ranges from 1 to {_MOST_RANGES:,}, "
        "or rising edges such as 0,5,20."
    )


def _edge_texts(edges: list[float]) -> list[str]:
    """The edges as they were typed, or else with as few digits as keep each within a thousandth of any range."""
    typed = all(float(f"{edge:.12g}") == edge for edge in edges)
    slack = 0.0 if typed else min((b - a for a, b in pairwise(edges)), default=abs(edges[0])) / 1000
    for digits in range(3, 18):
        texts = [np.format_float_positional(edge + 0.0, digits, fractional=False, trim="-") for edge in edges]
        if all(abs(float(text) - edge) <= slack for text, edge in zip(texts, edges, strict=True)):
            break
    return texts
