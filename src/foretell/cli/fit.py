"""`foretell fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from foretell.cli.options import Discount, Format, Logs, Output
from foretell.cli.reading import with_reading_options


def _tuning(flag: str, placeholder: str, text: str) -> Any:
    return typer.Option(flag, metavar=placeholder, help=text, rich_help_panel="For some methods", show_default=False)


@with_reading_options
def fit(
    logs: Logs,
    reading: dict[str, Any],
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
    alpha: Annotated[str | None, _tuning("--alpha", "STEP", "The step size: a number, or 1/n.")] = None,
    decay: Annotated[float | None, _tuning("--decay", "RATE", "The n-th step is alpha / (1 + decay (n - 1)).")] = None,
    lambda_: Annotated[float | None, _tuning("--lambda", "0..1", "How slowly traces decay.")] = None,
    trace: Annotated[str | None, _tuning("--trace", "KIND", "accumulating or replacing.")] = None,
    update: Annotated[str | None, _tuning("--update", "WHEN", "step, episode or batch.")] = None,
    initial: Annotated[float | None, _tuning("--initial", "VALUE", "The value that states start from.")] = None,
    refresh: Annotated[int | None, _tuning("--refresh", "N", "Stored values that tdc-plus renews per step.")] = None,
    model: Annotated[str | None, _tuning("--model", "NAME", "With --feature: linear or boosted.")] = None,
    penalty: Annotated[float | None, _tuning("--penalty", "SIZE", "With --feature: fix the ridge penalty.")] = None,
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
    tuning = {"alpha": _number_if_one(alpha), "lambda_": lambda_, "trace": trace, "update": update, "initial": initial}
    tuning |= {"decay": decay, "refresh": refresh, "model": model, "penalty": penalty}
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


def _number_if_one(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
