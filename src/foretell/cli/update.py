"""`foretell update`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from foretell.cli.options import Format, Logs, Output
from foretell.cli.overwriting import keep_apart
from foretell.cli.reading import with_file_options


@with_file_options
def update(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="Saved by fit --save.", show_default=False)],
    logs: Logs,
    reading: dict[str, Any],
    save: Annotated[Path | None, typer.Option(metavar="MODEL", help="Save here and leave the old model.")] = None,
    format_: Format = None,
    output: Output = None,
) -> None:
    """Fold new rows into a saved model. Rows that it has seen count once."""
    from foretell.api.estimate import Estimate
    from foretell.api.load import load
    from foretell.display.output import check_destination, check_writable
    from foretell.display.results import show
    from foretell.display.summary import summary
    from foretell.display.terminal import progress_bar, say
    from foretell.errors import InputError

    keep_apart(logs, save or model)
    keep_apart([model, save or model, *logs], output)
    check_destination(output, format_)
    before = load(model)
    if not isinstance(before, Estimate):
        raise InputError(f"{model} holds a learner. Load it with ft.load, and give its learn method the new episodes.")
    check_writable(save or model)
    with progress_bar():
        estimate = before.update(logs, **reading)
        estimate.save(save or model)
    for line in summary(estimate):
        say(line)
    show(estimate, format_, output)
    say(f"Wrote the model to {save or model}.")
