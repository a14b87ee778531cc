"""Numbers, and true and false, as people write them."""

import polars as pl

from foretell.reading.tables.labels import trimmed

POINT, COMMA = ".", ","
_TRUE = ("true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "1", "1.0", "1,0")
_FALSE = ("false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso", "0", "0.0", "0,0")
_TRUTH = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
_CURRENCY = r"\p{Sc}"


def truths(text: pl.Series) -> pl.Series:
    """Boolean, and null where a cell is neither true nor false."""
    return trimmed(text).str.to_lowercase().replace_strict(_TRUTH, default=None, return_dtype=pl.Boolean)


def plain_numbers(text: pl.Series, dtype: type[pl.DataType]) -> pl.Series | None:
    """The cells as `dtype` if all are written as a program would write them."""
    if text.head(100).cast(dtype, strict=False).null_count() > text.head(100).null_count():
        return None
    numbers = text.cast(dtype, strict=False)
    return numbers if numbers.null_count() == text.null_count() else None


def comma_numbers(text: pl.Series) -> pl.Series | None:
    """The cells as Float64 if a decimal comma is all that sets them apart from plain numbers."""
    if text.str.contains(POINT, literal=True).any():
        return None
    return plain_numbers(text.str.replace(COMMA, POINT, literal=True), pl.Float64)


def number_readings(text: pl.Series) -> dict[str, pl.Series]:
    """The cells as Float64 under each decimal mark, null where that reading fails."""
    distinct = text.drop_nulls().unique(maintain_order=True)
    bare = _without_currency(trimmed(distinct)).str.replace("−", "-").str.replace(r"^\((.*)\)$|^(.*)-$", "-$1$2")
    divisor = bare.str.ends_with("%").cast(pl.Float64) * 99 + 1
    bare = bare.str.replace(r"\s*%$", "")
    return {
        mark: text.replace_strict(distinct, _read(bare, mark) / divisor, default=None, return_dtype=pl.Float64)
        for mark in (POINT, COMMA)
    }


def _without_currency(text: pl.Series) -> pl.Series:
    """Only the first sign that is met goes: amounts in two currencies cannot be added."""
    signs = text.str.extract(f"({_CURRENCY})").drop_nulls()
    return text if signs.is_empty() else text.str.replace(rf"^([-+−(]?)[{signs[0]}]\s*|\s*[{signs[0]}]$", "$1")


def _read(text: pl.Series, mark: str) -> pl.Series:
    grouping = rf"[{COMMA if mark == POINT else POINT}\s'’]"
    whole = rf"[1-9][0-9]{{0,2}}({grouping}[0-9]{{2,3}})*{grouping}[0-9]{{3}}|[0-9]*"
    fits = text.str.contains(rf"^[-+]?({whole})([{mark}][0-9]*)?([eE][-+]?[0-9]+)?$")
    numbers = text.str.replace_all(grouping, "").str.replace(",", ".").cast(pl.Float64, strict=False)
    return numbers.set(~fits.fill_null(False), None)
