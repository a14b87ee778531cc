"""The papers that can be reproduced."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from foretell.arguments import whole_number
from foretell.errors import InputError
from foretell.papers.reproduction import Reproduction
from foretell.tasks.checks import generator
from foretell.wording import quoted, suggestion

PAPERS = ("sutton-singh-1994", "sutton-1988", "sutton-barto")
MAX_RUNS = 20_000


def experiment(paper: str, runs: int | None, seed: int) -> Callable[[], Reproduction]:
    """What reproduces `paper`, with its arguments already checked."""
    name = paper.lower().replace("_", "-")
    if name not in PAPERS:
        raise InputError(f"There is no paper {quoted(paper)}. {suggestion(name, PAPERS)}")
    if runs is not None:
        whole_number("--runs", runs, 2, MAX_RUNS)
    return partial(import_module(f"foretell.papers.{name.replace('-', '_')}").reproduce, runs, generator(seed))
