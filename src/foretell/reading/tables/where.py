"""`--where`: a SQL expression over the cells of one row."""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto

import polars as pl

from foretell.errors import InputError
from foretell.kernels.compiling import Flags
from foretell.reading.tables.cells import Cells, are_numbers, holds_times
from foretell.reading.tables.labels import is_text, tidy, trimmed
from foretell.reading.tables.numbers import truths
from foretell.reading.tables.table import Table
from foretell.wording import quoted, suggestion

_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\d+\.?\d*(?:[eE][-+]?\d+)?|\w+|--|/\*|[<>!=|:~]+|\S""")
_QUERIES = {"select", "with", "from", "table", "values", "insert", "update", "delete", "merge"}
_KEYWORDS = {"and", "or", "not", "in", "is", "null", "between", "like", "ilike", "true", "false", "as", "from"}
_KEYWORDS |= {"case", "when", "then", "else", "end", "distinct"}
_EQUALITY = {"=", "==", "<>", "!=", "in"}
_ORDERING = {"<", "<=", ">", ">=", "between"}
_TEXTUAL = {"like", "ilike", "~", "!~", "||", "regexp", "rlike"}
_TEXT_FUNCTIONS = {"length", "lower", "upper", "left", "right", "substr", "substring", "starts_with", "ends_with"}


class Use(Enum):
    """What a column of text is taken as, at one place in the expression."""

    TEXT = auto()
    NUMBER = auto()
    NUMBER_OR_OTHER = auto()
    """In a test of equality, a cell that is no number is unequal rather than unknown."""
    TIME = auto()
    FLAG = auto()


class Where:
    """The expression for one table, with each mention of a column replaced by that column in a fitting type."""

    def __init__(self, text: str, table: Table, date_pattern: str | None) -> None:
        self._text, self._table, self._pattern = text, table, date_pattern
        self._uses: dict[str, tuple[str, Use]] = {}
        tokens = _TOKEN.findall(text)
        words = [token.lower() for token in tokens]
        self._refuse_queries(words)
        for at, token in enumerate(tokens):
            if (column := self._column(token, words, at)) is not None:
                tokens[at] = f"_{at}"
                self._uses[tokens[at]] = column, self._use(table.sample[column], words, at)
        self._sql = " ".join(tokens)
        self._check()

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return [column for column, _ in self._uses.values()]

    def holds(self, cells: Callable[[str], Cells], height: int) -> Flags:
        """For which rows the expression is true."""
        columns = [_convert(cells(column), use).alias(name) for name, (column, use) in self._uses.items()]
        frame = pl.DataFrame(columns or [pl.zeros(height, eager=True)])
        try:
            result = frame.sql(f"SELECT *, ({self._sql}) AS result FROM self")["result"]
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise self._error(self._reason(error)) from error
        if result.dtype not in (pl.Boolean, pl.Null):
            raise self._error("it must be true or false for each row, as amount > 0 is")
        return result.cast(pl.Boolean).fill_null(False).to_numpy()

    def _refuse_queries(self, words: list[str]) -> None:
        """A subquery could read other files, and a comment or another way of quoting could hide one."""
        opens_query = any(a == "(" and b in _QUERIES for a, b in zip(["(", *words], words, strict=False))
        if opens_query or "select" in words or {"--", "/*", "$", ";", "\\"}.intersection(words):
            raise self._error(
                "it must be one expression over this log's columns, with no query or comment in it. "
                "Put double quotes around a column's name"
            )

    def _column(self, token: str, words: list[str], at: int) -> str | None:
        if token[0] in '"`' and len(token) > 1:
            return self._require(token[1:-1].replace('""', '"'))
        following = words[at + 1] if at + 1 < len(words) else ""
        is_name = re.match(r"[^\W\d]", token) and words[at] not in _KEYWORDS
        is_type = following.startswith("'") or (at > 0 and words[at - 1] in ("as", "::"))
        is_part = following == "from" and words[max(at - 2, 0)] == "extract"
        return self._table.find(token) if is_name and following != "(" and not is_type and not is_part else None

    def _require(self, name: str) -> str:
        if (found := self._table.find(name)) is None:
            raise self._error(
                f"{self._table.name} has no column {quoted(name)}. {suggestion(name, self._table.columns)} "
                "Text goes in single quotes, as in page = 'cart'"
            )
        return found

    def _use(self, sample: pl.Series, words: list[str], at: int) -> Use:
        operator, operand = _compared_with(words, at)
        if operator in _TEXTUAL or (operator == "is" and operand == "null") or words[max(at - 2, 0)] in _TEXT_FUNCTIONS:
            return Use.TEXT
        if operand in ("true", "false"):
            return Use.FLAG
        if holds_times(sample, self._pattern) and not (operand[:1].isdigit() and are_numbers(sample)):
            is_whole_date = re.match(r"'\d{4}-\d\d-\d\d", operand) or not operand.startswith("'")
            return Use.TIME if is_whole_date or not is_text(sample.dtype) else Use.TEXT
        if operand.startswith("'"):
            return Use.TEXT
        if operand[:1].isdigit() or operand == ".":
            return Use.NUMBER_OR_OTHER if operator in _EQUALITY else Use.NUMBER
        return _natural_use(sample, operator)

    def _check(self) -> None:
        try:
            expression = pl.sql_expr(self._sql)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise self._error(self._reason(error)) from error
        for name in set(expression.meta.root_names()) - set(self._uses):
            self._require(name)
        if re.search(
            r"\b(over|avg|sum|min|max|count|median|stddev|variance|first|last|lag|lead) \(", self._sql.lower()
        ):
            raise self._error("it can look at one row only, so it cannot hold an aggregate or a window")

    def _reason(self, error: BaseException) -> str:
        line = str(error).strip().partition("\n")[0]
        return quoted(re.sub(r"\b_\d+\b", lambda name: self._uses.get(name[0], (name[0],))[0], line), 200)

    def _error(self, reason: str) -> InputError:
        return InputError(f"Cannot use --where {quoted(self._text, 200)}: {reason}.")


def _compared_with(words: Sequence[str], at: int) -> tuple[str, str]:
    """The operator beside a column, and the first word of what stands on its other side."""
    after = [word for word in words[at + 1 : at + 7] if word not in ("not", "(", "-", "+")]
    if len(after) > 1 and after[0] in _EQUALITY | _ORDERING | _TEXTUAL | {"is"}:
        return after[0], after[1]
    if at > 1 and words[at - 1] in _EQUALITY | _ORDERING | _TEXTUAL:
        return words[at - 1], words[at - 2]
    beside = {*words[max(at - 1, 0) : at + 2]} & {"+", "-", "*", "/", "%"}
    return ("+", "0") if beside else ("", "")


def _natural_use(sample: pl.Series, operator: str) -> Use:
    """With no literal to go by, a column is what most of its first cells look like."""
    if not is_text(sample.dtype):
        return Use.FLAG if sample.dtype == pl.Boolean else Use.NUMBER
    cells = trimmed(sample).drop_nulls()
    if not operator and not truths(cells).has_nulls():
        return Use.FLAG
    mostly = 2 * cells.cast(pl.Float64, strict=False).null_count() <= len(cells)
    return Use.NUMBER if mostly or are_numbers(cells) else Use.TEXT


def _convert(cells: Cells, use: Use) -> pl.Series:
    raw = cells.raw
    if use is Use.TIME:
        return cells.times()
    if use is Use.FLAG:
        return cells.flags()
    if use is Use.TEXT:
        return (
            raw
            if raw.dtype.is_nested()
            else tidy((raw.fill_nan(None) if raw.dtype.is_float() else raw).cast(pl.String))
        )
    numbers = cells.numbers(whole=True)
    if not numbers.dtype.is_float():
        return numbers
    numbers = numbers.fill_nan(None)
    if use is Use.NUMBER_OR_OTHER and is_text(raw.dtype):
        numbers = numbers.fill_null(cells.flags().cast(pl.Float64))
        return numbers.set(numbers.is_null() & trimmed(raw).is_not_null(), float("nan"))
    return numbers
