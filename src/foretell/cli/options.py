"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from foretell.cli.groups import option_group

Logs = Annotated[
    list[str],
    typer.Argument(
        metavar="LOG...",
        help="CSV, TSV, Parquet, JSON Lines, Excel or XES files or globs; - for standard input.",
        show_default=False,
    ),
]
Discount = Annotated[float, typer.Option(metavar="0..1", help="What a reward one step later is worth now.")]
Format = Annotated[
    str | None, typer.Option("--format", metavar="FORMAT", help="table (default), csv or json.", show_default=False)
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write a .csv, .tsv, .json, .jsonl or .parquet file.", show_default=False
    ),
]

with_method_options = option_group(
    "tuning",
    {
        "For some methods": {
            "alpha": (str, "STEP", "The step size: a number, or 1/n."),
            "decay": (float, "RATE", "A state's n-th step is alpha / (1 + decay (n - 1))."),
            "lambda_": (float, "0..1", "How slowly traces fade."),
            "trace": (str, "KIND", "accumulating or replacing."),
            "update": (str, "WHEN", "step, episode or batch."),
            "initial": (float, "VALUE", "The value that states start from."),
            "refresh": (int, "N", "How many stored values tdc-plus renews per step."),
            "model": (str, "NAME", "With --feature: linear or boosted."),
            "penalty": (float, "SIZE", "With --feature: fix the ridge penalty."),
        }
    },
)
