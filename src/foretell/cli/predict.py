"""`foretell predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from foretell.cli.options import Format, Logs, Output
from foretell.cli.overwriting import keep_apart
from foretell.cli.reading import with_reading_options


@with_reading_options
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="Saved by fit --save.", show_default=False)],
    logs: Logs,
    reading: dict[str, Any],
    open_: Annotated[
        bool, typer.Option("--open", help="List each unfinished episode once, at its latest state.")
    ] = False,
    format_: Format = None,
    output: Output = None,
) -> None:
    """Give every row of a log its value, low, high and change. The model knows how to read the log."""
    from foretell.api.load import load_to_predict
    from foretell.api.predict import Prediction
    from foretell.display.output import check_destination, emit_batches
    from foretell.display.terminal import progress_bar, say

    keep_apart([model, *logs], output)
    as_text = check_destination(output, format_) in ("table", "csv", "tsv")
    with Prediction(load_to_predict(model), logs, open_, reading) as prediction:
        with progress_bar():
            prediction.score()
        for line in prediction.summary():
            say(line)
        emit_batches(prediction.frames(as_text), format_, output)
