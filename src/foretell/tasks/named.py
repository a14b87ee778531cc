"""A task from words: its name or its file, and the options of the command line."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from foretell.episodes.labels import Labels
from foretell.errors import InputError
from foretell.kernels.compiling import Floats
from foretell.tasks.drawn import pyramid, random_acyclic, random_cyclic
from foretell.tasks.files import read_chain
from foretell.tasks.fixed import boyan, grid
from foretell.tasks.matrix import find_state, from_matrix
from foretell.tasks.task import Task
from foretell.tasks.walk import random_walk
from foretell.wording import quoted, suggestion

# Name → its function, and the argument that each option becomes.
TASKS: dict[str, tuple[Callable[..., Task], dict[str, str]]] = {
    "random-walk": (random_walk, {"size": "n", "outcome": "outcomes"}),
    "pyramid": (pyramid, {"size": "height", "task-seed": "seed"}),
    "random-acyclic": (random_acyclic, {"task-seed": "seed"}),
    "random-cyclic": (random_cyclic, {"size": "n", "task-seed": "seed"}),
    "boyan": (boyan, {"size": "n"}),
    "grid": (grid, {"size": "size"}),
}
FILE_OPTIONS = ("outcome", "reward", "start", "terminal")


def named_task(name: str, options: dict[str, Any]) -> Task:
    """The task that `name` names, built in or in a file. Options that were not given are None."""
    given = {option: value for option, value in options.items() if value is not None}
    if known := TASKS.get(name.lower().replace("_", "-")):
        make, arguments = known
        _check_options(name, given, tuple(arguments))
        if "outcome" in given:
            given["outcome"] = _amounts("--outcome", given["outcome"], Labels.from_keys(["left", "right"]), [0.0, 1.0])
        return make(**{arguments[option]: value for option, value in given.items()})
    if not Path(name).exists():
        raise InputError(f"{quoted(name)} is neither a task nor a file. {suggestion(name, TASKS)}")
    _check_options("a chain from a file", given, FILE_OPTIONS)
    try:
        return _from_file(Path(name), given)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _check_options(name: str, given: dict[str, Any], allowed: tuple[str, ...]) -> None:
    for option in given:
        if option not in allowed:
            raise InputError(f"--{option} does not apply to {name}, which takes --{', --'.join(allowed)}.")


def _from_file(path: Path, given: dict[str, Any]) -> Task:
    matrix, names, rewards = read_chain(path)
    options = {"names": names, "start": given.get("start"), "terminal": given.get("terminal", ())}
    # The chain is checked first, since the amounts are given by its labels.
    labels = from_matrix(matrix, **options).labels
    nothing = np.zeros(len(labels))
    if "reward" in given:
        if rewards is not None:
            raise InputError('The file has a column "reward". Remove it, or leave --reward out.')
        rewards = _amounts("--reward", given["reward"], labels, nothing)
    outcomes = _amounts("--outcome", given.get("outcome", []), labels, nothing)
    return from_matrix(matrix, rewards, outcomes=outcomes, **options)


def _amounts(option: str, entries: list[str], labels: Labels, default: Any) -> Floats:
    """One number per state, from entries such as "paid=1". A bare number is for every state that is not named."""
    amounts = np.array(default)
    for entry in sorted(entries, key=lambda entry: "=" in entry):
        state, named, number = entry.rpartition("=")
        try:
            amount = float(number)
        except ValueError as error:
            raise InputError(f"{option} takes a number or STATE=NUMBER, not {quoted(entry)}.") from error
        amounts[find_state(option, state, labels) if named else slice(None)] = amount
    return amounts
