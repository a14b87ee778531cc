"""The data behind the report's table. The page draws only the rows in view."""

import json
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from foretell.display.numbers import Digits
from foretell.display.tables import shortened
from foretell.display.terminal import CONTROLS, visible
from foretell.display.view import View
from foretell.episodes.labels import Labels
from foretell.kernels.compiling import Floats, Offsets

MOST_ROWS = 200_000
_MOST_IN_ORDER = 60


def listing(view: View) -> Markup:
    """JSON for table.js, safe inside a script element."""
    rows = view.most_visited(MOST_ROWS)
    if view.has_names and len(rows) > _MOST_IN_ORDER:
        # The highest values of a long table are mostly those of states seen once.
        rows = rows[np.argsort(-view.family_visits[rows], kind="stable")]
    frame, extra = view.values.labels.frame[rows], view.values.columns
    columns = [_label_column(frame[name]) for name in view.label_columns]
    columns.append({"name": "value", "kind": "value", "cells": _rounded(view.value[rows])})
    if view.has_intervals:
        columns.append(_interval_column(view.interval_name, "value", view.low, view.high, rows))
    if "difference" in extra:
        columns.append({"name": "difference", "kind": "change", "cells": _rounded(extra["difference"][rows])})
        columns.append(
            _interval_column("its interval", "change", extra["difference_low"], extra["difference_high"], rows)
        )
    if "observed" in extra:
        columns.append({"name": "observed", "kind": "value", "cells": _rounded(extra["observed"][rows])})
    for name, counts in (("visits", view.values.visits), ("episodes", view.values.episodes)):
        columns.append({"name": name, "kind": "count", "cells": _rounded(counts[rows])})
    data = {
        "columns": columns,
        "marked": np.flatnonzero(view.history_matters[rows]).tolist(),
        "decimals": view.digits.decimals,
        "percent": view.digits.percent,
    }
    return Markup(json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c"))


def _label_column(column: pl.Series) -> dict[str, Any]:
    text = Labels(column.to_frame()).text()
    odd = text.filter(text.str.contains(CONTROLS)).unique()
    cells = text.replace(odd, pl.Series([visible(cell) for cell in odd], dtype=pl.String)).to_list()
    bins = column.dtype.categories.to_list() if isinstance(column.dtype, pl.Enum) else None
    return {"name": shortened(column.name, 60), "kind": "label", "cells": cells, "bins": bins}


def _interval_column(name: str, kind: str, low: Floats, high: Floats, rows: Offsets) -> dict[str, Any]:
    return {"name": name, "kind": kind, "cells": _rounded(low[rows]), "upper": _rounded(high[rows])}


def _rounded(numbers: Floats) -> list[float | None]:
    """Whole numbers as they are, and others to a few digits more than are shown, which keeps the page small."""
    series = pl.Series(np.where(np.isfinite(numbers), numbers, np.nan), nan_to_null=True)
    digits = Digits.plain(numbers)
    if digits.decimals == 0 and np.abs(np.nan_to_num(numbers)).max() < 2**53 and (series == series.round()).all():
        return series.cast(pl.Int64).to_list()
    return series.round(digits.decimals + 3).to_list()
