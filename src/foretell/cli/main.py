"""The `foretell` command."""

import gc
import sys
from typing import Annotated

import typer

from foretell import __version__
from foretell.cli.compare import compare
from foretell.cli.fit import fit
from foretell.cli.predict import predict
from foretell.cli.reproduce import reproduce
from foretell.cli.simulate import simulate
from foretell.cli.update import update
from foretell.errors import ForetellError, InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (fit, compare, predict, update, simulate, reproduce):
    app.command(no_args_is_help=True)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"foretell {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Read past episodes, and say what outcome to expect from each state.

    Try: foretell fit log.csv --episode user --state page --reaches paid
    """


def main() -> None:
    """Exit with 2 for bad input or usage, and with 1 where good input could not be solved or learnt."""
    # Importing Numba and SciPy makes a great many objects and no garbage. To look for it then, and again on the way
    # out, would add a third to a small fit.
    gc.set_threshold(400_000)
    try:
        app()
    except ForetellError as error:
        from foretell.display.terminal import say

        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()
