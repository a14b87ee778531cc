"""`foretell simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from foretell.arguments import check_fraction
from foretell.cli.overwriting import keep_apart

TASK_HELP = (
    "random-walk, pyramid, random-acyclic, random-cyclic, boyan or grid; or a file (CSV, .npy, .npz) with a "
    "transition matrix, or with the columns from, to, probability."
)
SIZE_HELP = "States of random-walk (5), random-cyclic (50) or boyan (13); height of pyramid (15); side of grid (8)."
OUTCOME_HELP = "What ending in STATE is worth; repeatable. A random walk's endings are left and right."
REWARD_HELP = "Reward on leaving STATE; repeatable. A bare number is for all states."
SHAPE, OWN = "The task", "A chain from a file"


def simulate(
    task: Annotated[str, typer.Argument(metavar="TASK", help=TASK_HELP, show_default=False)],
    episodes: Annotated[int, typer.Option(metavar="N", help="How many episodes to simulate.")] = 1000,
    seed: Annotated[int, typer.Option(metavar="S", help="Decides the episodes, but not the task.")] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="LOG", help="Default: CSV on standard output.")
    ] = None,
    truth: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each state's exact value here.")] = None,
    discount: Annotated[float, typer.Option(metavar="0..1", help="The discount of the values in --truth.")] = 1.0,
    size: Annotated[
        int | None, typer.Option("--size", "--states", "--height", metavar="N", help=SIZE_HELP, rich_help_panel=SHAPE)
    ] = None,
    task_seed: Annotated[
        int | None, typer.Option(metavar="S", help="Decides a random task. Default: 0.", rich_help_panel=SHAPE)
    ] = None,
    outcome: Annotated[
        list[str] | None, typer.Option(metavar="STATE=X", help=OUTCOME_HELP, rich_help_panel=SHAPE)
    ] = None,
    reward: Annotated[list[str] | None, typer.Option(metavar="STATE=X", help=REWARD_HELP, rich_help_panel=OWN)] = None,
    start: Annotated[
        str | None, typer.Option(metavar="STATE", help="Where episodes start. Default: the first.", rich_help_panel=OWN)
    ] = None,
    terminal: Annotated[
        list[str] | None,
        typer.Option(metavar="STATE", help="A state that ends the episode; repeatable.", rich_help_panel=OWN),
    ] = None,
) -> None:
    """Write a simulated log from a task whose exact values are known."""
    from foretell.display.output import check_destination, emit, emit_batches
    from foretell.display.terminal import progress_bar, say
    from foretell.tasks.named import named_task
    from foretell.tasks.rows import sample_rows, sample_summary

    check_fraction("--discount", discount)
    output = output or Path("-")
    for path in filter(None, (output, truth)):
        check_destination(path, None)
    keep_apart([task], output, truth)
    shape = {"size": size, "task-seed": task_seed, "outcome": outcome}
    chain = named_task(task, shape | {"reward": reward, "start": start, "terminal": terminal})
    # Solved before anything is written, so that a failure leaves no log beside an older truth.
    values = None if truth is None else chain.truth(discount)
    with progress_bar():
        emit_batches(sample_rows(chain, episodes, seed), None, output)
    if values is not None:
        emit(values, None, truth)
    say(sample_summary(chain, episodes))
