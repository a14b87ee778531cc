"""`foretell fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from foretell.cli.options import Discount, Format, Logs, Output, with_method_options
from foretell.cli.overwriting import keep_apart
from foretell.cli.reading import with_reading_options


@with_reading_options
@with_method_options
def fit(
    logs: Logs,
    reading: dict[str, Any],
    tuning: dict[str, Any],
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="auto, ce, mc, mc-first, td, btd, td-1n, td-nn, tdc, tdc-plus, true-online, lstd or hl.",
        ),
    ] = "auto",
    discount: Discount = 1.0,
    level: Annotated[float, typer.Option(metavar="0..1", help="The confidence level of the intervals.")] = 0.95,
    intervals: Annotated[bool, typer.Option(help="Give error bars.")] = True,
    format_: Format = None,
    output: Output = None,
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Save a model for predict and update.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a self-contained page.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
) -> None:
    """Say what outcome to expect from each state of a log."""
    from foretell.api.fit import fit as fit_logs
    from foretell.display.output import check_destination, check_writable
    from foretell.display.results import show
    from foretell.display.summary import summary
    from foretell.display.terminal import progress_bar, say

    check_destination(output, format_)
    for path in filter(None, (save, report)):
        check_writable(path)
    keep_apart(logs, output, save, report)
    with progress_bar():
        estimate = fit_logs(
            logs,
            method=method,
            discount=discount,
            level=level,
            intervals=intervals,
            client=scheduler,
            **tuning,
            **reading,
        )
        if save:
            estimate.save(save)
        if report:
            estimate.report(report)
    for line in summary(estimate):
        say(line)
    show(estimate, format_, output)
    for what, written in (("model", save), ("report", report)):
        if written:
            say(f"Wrote the {what} to {written}.")
