"""`foretell compare`."""

from typing import Annotated, Any

import typer

from foretell.cli.options import Discount, Format, Logs, Output, with_method_options
from foretell.cli.overwriting import keep_apart
from foretell.cli.reading import with_reading_options


def _tried(placeholder: str, text: str) -> Any:
    return typer.Option(metavar=placeholder, help=text, rich_help_panel="What to try (repeat each)", show_default=False)


@with_reading_options
@with_method_options
def compare(
    logs: Logs,
    reading: dict[str, Any],
    tuning: dict[str, Any],
    method: Annotated[list[str] | None, _tried("NAME", "A method. Default: auto, mc and ce.")] = None,
    states: Annotated[list[str] | None, _tried("COL,COL", "A set of state columns, besides --state.")] = None,
    history: Annotated[list[int] | None, _tried("K", "A number of earlier states for the state to hold.")] = None,
    bin: Annotated[list[str] | None, _tried("COL=N", "Bins, as for fit. Name a column again to try others.")] = None,
    folds: Annotated[int, typer.Option(metavar="N", help="How many parts the episodes are dealt into.")] = 5,
    discount: Discount = 1.0,
    format_: Format = None,
    output: Output = None,
) -> None:
    """Find which method and which states predict held-out episodes best."""
    from foretell.api.compare import compare as compare_logs
    from foretell.display.comparison import comparison_sheet
    from foretell.display.output import check_destination, emit
    from foretell.display.terminal import print_text, progress_bar, say

    as_table = check_destination(output, format_) == "table"
    keep_apart(logs, output)
    methods = [name for names in method or [] for name in names.split(",")]
    sets = [columns.split(",") for columns in states or []]
    with progress_bar():
        found = compare_logs(
            logs, methods, states=sets, history=history, bin=bin, folds=folds, discount=discount, **tuning, **reading
        )
    for line in (*found.origin.notes, *(f"Warning: {warning}" for warning in found.origin.warnings)):
        say(line)
    if as_table:
        print_text(comparison_sheet(found.table, found.verdict).for_terminal())
    else:
        say(found.verdict)
        emit(found.table, format_, output)
