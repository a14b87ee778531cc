"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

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
    typer.Option("--output", "-o", metavar="FILE", help="Write a .csv, .json or .parquet file.", show_default=False),
]
