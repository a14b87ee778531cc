"""The table of `compare`, for people."""

import polars as pl

from foretell.display.numbers import NULL, Digits
from foretell.display.tables import Column, Sheet, shortened


def comparison_sheet(table: pl.DataFrame, verdict: str) -> Sheet:
    digits = Digits(Digits.suiting(table["error"]).decimals + 1)
    fine = Digits(max(digits.decimals, Digits.suiting(table["behind_best_std_error"]).decimals - 1))
    behind = [f"+{fine(gap)} ± {fine(error)}" for gap, error in table.select("^behind_best.*$").rows()[1:]]
    columns = [
        Column("states", [shortened(name) for name in table["states"]], text=True),
        Column("method", table["method"].to_list(), text=True),
        Column("error", [digits(error) for error in table["error"]], style="bold"),
        Column("behind the best", [NULL, *behind]),
        Column("explained", [f"{share:z.1%}" for share in table["explained"]]),
    ]
    notes = ["error: mean squared error of a held-out visit. ±: the paired standard error."]
    if table["unseen"].ge(0.0005).any():
        columns.append(Column("unseen", [f"{share:.1%}" for share in table["unseen"]], style="dim", spare=1))
        notes.append("unseen: visits with no value, which were given the overall mean.")
    return Sheet(columns, "Held-out error, best first", (*notes, verdict))
