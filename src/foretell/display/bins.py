"""Bins as a sentence or an axis names them. Tables keep their exact labels, such as [41.6667, 50)."""

import re

import polars as pl

_EDGE = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_BIN = re.compile(rf"\[({_EDGE}), ({_EDGE})[)\]]|([<≥]) ({_EDGE})")


def readable(column: pl.Series) -> pl.Series:
    """The column as text, with any bins written like 41.7–50. Edges keep the digits that tell them apart."""
    text = column.cast(pl.String)
    if not isinstance(column.dtype, pl.Enum):
        return text
    bins = {label: found for label in column.dtype.categories if (found := _BIN.fullmatch(label))}
    edges = {edge for found in bins.values() for edge in found.group(1, 2, 4) if edge}
    for digits in range(3, 18):
        short: dict[str, str] = {edge: _rounded(edge, digits) for edge in edges}
        if len(set(short.values())) == len(edges):
            return text.replace({label: _written(found, short) for label, found in bins.items()})
    return text


def _rounded(edge: str, digits: int) -> str:
    whole, point, _ = edge.lstrip("-").partition(".")
    return f"{float(edge):.{max(digits, len(whole))}g}" if point else edge


def _written(found: re.Match[str], short: dict[str, str]) -> str:
    low, high, sign, edge = found.groups()
    if sign:
        return f"{sign} {short[edge]}"
    return short[low] + (" to " if low.startswith("-") else "–") + short[high]
