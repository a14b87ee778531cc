"""`foretell reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from foretell.errors import InputError

PAPER_HELP = "sutton-singh-1994, sutton-1988 or sutton-barto."
OUT_HELP = "The folder for a PNG and a CSV per figure. Default: the paper's name."
RUNS_HELP = "Independent runs behind each figure. Default: at least as many as the paper made."


def reproduce(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help=PAPER_HELP, show_default=False)],
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="DIR", help=OUT_HELP)] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", help=RUNS_HELP)] = None,
    seed: Annotated[int, typer.Option(metavar="S", help="Decides the tasks and the episodes.")] = 0,
) -> None:
    """Rerun a paper's experiments, draw its figures and test its claims."""
    from foretell.display.output import check_writable
    from foretell.display.tables import terminal_width
    from foretell.display.terminal import print_text, progress_bar, say
    from foretell.papers.catalogue import experiment

    run = experiment(paper, runs, seed)
    folder = out or Path(paper)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}. Choose another --out.") from error
    check_writable(folder / "figure.png")
    with progress_bar():
        reproduction = run()
        reproduction.save(folder)
    print_text(reproduction.text(min(max(terminal_width(), 60), 120)))
    say(f"Wrote {len(reproduction.figures)} figures and {len(reproduction.tables)} tables to {folder}.")
