"""A result's table, for a terminal or a notebook."""

import html
import sys
from pathlib import Path

import numpy as np

from foretell.display.numbers import NULL
from foretell.display.output import check_destination, emit
from foretell.display.tables import HOW_TO_GET_ALL, ROWS_SHOWN, Column, Sheet, room_left, shortened, terminal_width
from foretell.display.terminal import print_text
from foretell.display.view import View
from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Floats, Offsets
from foretell.methods.result import Result
from foretell.wording import count

_SHORTEST_BAR, _LONGEST_BAR = 5, 16
_ROWS_IN_PYTHON = 30
_ALL_IN_PYTHON = "All are in .table."


def show(result: Result, format: str | None, path: Path | None) -> None:
    """Print a result for people, or give its full table in `format` or to `path`."""
    if check_destination(path, format) != "table":
        emit(result.table, format, path)
        return
    can_draw = (sys.stdout.encoding or "").lower().startswith("utf")
    print_text(_sheet(View(result), ROWS_SHOWN, HOW_TO_GET_ALL, terminal_width() if can_draw else 0).for_terminal())


def as_text(result: Result) -> str:
    """The table in 80 columns of plain text."""
    return _sheet(View(result), _ROWS_IN_PYTHON, _ALL_IN_PYTHON).render().rstrip()


def as_html(result: Result) -> str:
    """The table as a fragment of HTML, for notebooks."""
    sheet = _sheet(View(result), _ROWS_IN_PYTHON, _ALL_IN_PYTHON)
    headings = "".join(_html_cell("th", column, column.heading) for column in sheet.columns)
    cells = ([_html_cell("td", column, cell) for cell in column.cells] for column in sheet.columns)
    rows = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    notes = "".join(f"<small>{_html_text(note)}</small><br>" for note in sheet.notes)
    table = f"<table><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table>"
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{_html_text(sheet.title)}</b>{table}{notes}</div>'


def _html_cell(tag: str, column: Column, text: str) -> str:
    colour = ";color:#3b82c4" if column.style == "cyan" else ""
    side = "left" if column.text else "right"
    return f'<{tag} style="white-space:pre;text-align:{side}{colour}">{_html_text(text)}</{tag}>'


def _html_text(text: str) -> str:
    """Notebooks typeset what stands between two dollar signs of one element, so each gets its own."""
    return html.escape(text).replace("$", "<span>$</span>")


def _sheet(view: View, limit: int, how_to_get_all: str, width: int = 80) -> Sheet:
    """The bars get what the other columns leave of `width`."""
    rows = view.most_visited(limit)
    columns = [*_label_columns(view, rows), *_value_columns(view, rows), *_comparison_columns(view, rows)]
    columns += [
        Column("visits", [count(each) for each in view.values.visits[rows]], style="dim"),
        Column("episodes", [count(each) for each in view.values.episodes[rows]], style="dim", spare=1),
    ]
    room = min(room_left(columns, width), _LONGEST_BAR)
    if room >= _SHORTEST_BAR and (bars := _bars(view.value[rows], room)):
        columns.insert(len(view.label_columns) + 1, Column("", bars, text=True, style="cyan"))
    notes = _footnotes(view, rows)
    if len(rows) < len(view.order):
        notes.append(f"The {len(rows)} most visited of {len(view.order):,} states. {how_to_get_all}")
    return Sheet(columns, view.title, tuple(notes))


def _label_columns(view: View, rows: Offsets) -> list[Column]:
    frame = view.values.labels.frame[rows]
    cells = {name: [shortened(cell) for cell in Labels(frame[[name]]).text()] for name in view.label_columns}
    for row in np.flatnonzero(view.history_matters[rows]):
        cells[view.label_columns[-1]][row] += " *"
    return [Column(shortened(name), column, text=True) for name, column in cells.items()]


def _value_columns(view: View, rows: Offsets) -> list[Column]:
    columns = [Column("value", [view.digits(each) for each in view.value[rows]], style="bold")]
    if view.has_intervals:
        columns.append(
            Column(view.interval_name, _aligned([view.digits.span(view.low[i], view.high[i]) for i in rows]))
        )
    return columns


def _comparison_columns(view: View, rows: Offsets) -> list[Column]:
    """The difference between two groups, once per state; else the method's own estimates, where they say something."""
    extra = view.values.columns
    if "difference" not in extra:
        shown = ["mc", "ce"] if view.history_matters[rows].any() else extra.keys() & {"observed"}
        return [Column(name, [view.digits(each) for each in extra[name][rows]], style="dim", spare=2) for name in shown]
    cells = []
    for i, second in zip(rows, view.group_of[rows] == view.groups[-1], strict=True):
        change, low, high = (extra[name][i] for name in ("difference", "difference_low", "difference_high"))
        span = "" if np.isnan(low) else f" ({view.digits.span(low, high, change=True)})"
        cells.append(view.digits.change(change) + span if second else "")
    return [Column("difference", cells)]


def _footnotes(view: View, rows: Offsets) -> list[str]:
    notes = []
    if "difference" in view.values.columns:
        first, second = (shortened(group, 30) for group in view.groups)
        unit = ", in percentage points" if view.digits.percent else ""
        notes.append(f"difference: {second} minus {first}{unit}.")
    if view.history_matters[rows].any():
        notes.append("* History matters: what follows also depends on how an episode got here.")
        notes.append("  The value leans on what really followed (mc), not on a Markov chain (ce).")
    if np.isnan(view.value[rows]).any():
        notes.append(f"{NULL} The log cannot give this value.")
    return notes


def _aligned(spans: list[str]) -> list[str]:
    """Intervals padded so that their upper ends line up too."""
    parts = [span.rpartition(" to ") for span in spans]
    width = max((len(high) for _, _, high in parts), default=0)
    return [low + to + high.rjust(width) for low, to, high in parts]


def _bars(values: Floats, room: int) -> list[str]:
    """Bars from zero, in eighths of a cell to the right and in whole cells to the left."""
    known = np.nan_to_num(values, posinf=0, neginf=0)
    left, right = min(known.min(initial=0), 0), max(known.max(initial=0), 0)
    if left == right:
        return []
    cells = known / (right - left) * (room - bool(left and right))
    zero = round(-cells.min(initial=0))
    return [
        " " * (zero + round(size)) + "█" * -round(size)
        if size < 0
        else " " * zero + "█" * (round(8 * size) // 8) + " ▏▎▍▌▋▊▉"[round(8 * size) % 8].strip()
        for size in cells
    ]
