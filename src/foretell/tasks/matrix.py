"""A user's own chain, checked."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from foretell.arguments import several
from foretell.episodes.arrays import finite_numbers
from foretell.episodes.labels import Labels
from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Floats
from foretell.solving.reachability import reaches
from foretell.tasks.moves import Moves
from foretell.tasks.task import Task
from foretell.wording import quoted, suggestion


def from_matrix(
    matrix: Any,
    rewards: Any = None,
    *,
    outcomes: Any = None,
    start: Any = None,
    terminal: Iterable[Hashable] = (),
    names: Sequence[Hashable] | None = None,
) -> Task:
    """A task from a square matrix of transition chances, dense or sparse. A row's shortfall from 1 ends the episode.

    rewards: earned on leaving a state. One number, one per state, or a matrix with one per step.
    outcomes: earned on ending from a state. One number, or one per state.
    start: the first state, or one chance per state. By default state 0.
    terminal: states that end the episode whatever their row says, such as those with a 1 on the diagonal.
    names: a label per state, in place of its number. A pandas frame brings its own.
    """
    if hasattr(matrix, "reindex") and matrix.ndim == 2:
        matrix = _aligned(matrix)
        names = list(matrix.columns) if names is None else names
    steps = _square("matrix", matrix)
    size = steps.shape[0]
    labels = _labels(names, size)
    ending = _ending_chances(steps, labels, _rounding(matrix))
    stops = np.zeros(size, np.bool_)
    stops[[find_state("terminal", state, labels) for state in several(terminal)]] = True
    steps = sparse.csr_array(sparse.diags_array(~stops / np.maximum(steps.sum(axis=1) + ending, 0.5)) @ steps)
    steps.eliminate_zeros()
    ending[stops] = 1.0
    _check_ends(steps, ending > 0, labels)

    states, (sources, targets) = np.arange(size), steps.tocoo().coords
    on_step, on_ending = _rewards(rewards, sources, targets, size)
    moves = Moves.of(
        size,
        (sources, targets, steps.data, on_step),
        (states, size, ending, on_ending + _per_state("outcomes", outcomes, size)),
        (size, states, _start(start, labels), 0.0),
    )
    return Task("chain", moves, labels)


def _aligned(frame: Any) -> Any:
    """A pandas frame with its columns in the order of its rows. A crosstab lacks the rows of states that only end."""
    if not (frame.index.is_unique and frame.columns.is_unique):
        raise InputError("matrix names a state twice. Give each state one row and one column.")
    if frame.index.intersection(frame.columns).empty and list(frame.index) == list(range(frame.shape[1])):
        return frame
    states = frame.index.union(frame.columns, sort=False)
    return frame.reindex(index=states, columns=states, fill_value=0)


def _square(name: str, given: Any) -> sparse.csr_array:
    try:
        numbers = given if sparse.issparse(given) else np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold rows of numbers, all of one length: {error}.") from error
    if numbers.ndim != 2 or numbers.shape[0] != numbers.shape[1] or not numbers.shape[0]:
        raise InputError(f"{name} must be square, with a row and a column per state, not of shape {numbers.shape}.")
    matrix = sparse.csr_array(numbers, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    _refuse_entries(name, matrix, ~np.isfinite(matrix.data), "is not a finite number")
    return matrix


def _refuse_entries(name: str, matrix: sparse.csr_array, wrong: Flags, reason: str) -> None:
    if wrong.any():
        at = int(wrong.argmax())
        row, column = (int(axis[at]) for axis in matrix.tocoo().coords)
        raise InputError(f"{name}[{row}, {column}] is {matrix.data[at]:g}, which {reason}.")


def _rounding(matrix: Any) -> float:
    """How far from 1 the sum of a row may be that is meant to be 1."""
    return 1e-6 if getattr(matrix, "dtype", None) == np.float32 else 1e-9


def _ending_chances(steps: sparse.csr_array, labels: Labels, rounding: float) -> Floats:
    _refuse_entries("matrix", steps, steps.data < 0, "cannot be a chance")
    ending: Floats = 1 - steps.sum(axis=1)
    if ending.min() < -rounding:
        at = int(ending.argmin())
        raise InputError(
            f"The chances of leaving state {quoted(labels.keys[at])} add up to {1 - ending[at]:.10g}, which is more "
            "than 1. Row i must hold the chances of the steps from state i; divide counts by their row's total."
        )
    return np.where(ending > rounding, ending, 0.0)


def _check_ends(steps: sparse.csr_array, can_end: Flags, labels: Labels) -> None:
    endless = ~reaches(steps, can_end)
    if not endless.any():
        return
    absorbing = endless & (steps.diagonal() == 1)
    state = quoted(labels.keys[int((absorbing if absorbing.any() else endless).argmax())])
    raise InputError(
        f"An episode that reaches state {state} never ends. Name the states that end an episode as `terminal` "
        "(--terminal), or let a row add up to less than 1: the rest is the chance of ending there."
    )


def _labels(names: Sequence[Hashable] | None, size: int) -> Labels:
    keys = list(range(size) if names is None else names)
    if len(keys) != size or len(set(keys)) != size:
        raise InputError(f"names must hold {size:,} different labels, one per state, but holds {len(set(keys)):,}.")
    return Labels.from_keys(keys)


def find_state(role: str, state: Hashable, labels: Labels) -> int:
    """The index of a state that the argument `role` names."""
    index = labels.find(state)
    if index is None:
        raise InputError(f"{role} names {quoted(state)}, which is not a state. {suggestion(state, labels.keys)}")
    return index


def _per_state(name: str, given: Any, size: int) -> Floats:
    if given is None:
        return np.zeros(size)
    return finite_numbers(name, np.full(size, given) if np.isscalar(given) else given, size)


def _rewards(given: Any, sources: Any, targets: Any, size: int) -> tuple[Floats, Floats]:
    """The reward on each step, and on ending from each state."""
    if sparse.issparse(given) or np.asarray(given, object).ndim == 2:
        matrix = _square("rewards", given)
        if matrix.shape[0] != size:
            raise InputError(f"rewards has shape {matrix.shape}, but the chain has {size:,} states.")
        return (matrix[sources, targets] if len(sources) else np.zeros(0)), np.zeros(size)
    leaving = _per_state("rewards", given, size)
    return leaving[sources], leaving


def _start(given: Any, labels: Labels) -> Floats:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return np.eye(1, len(labels), 0 if given is None else find_state("start", given, labels)).ravel()
    chances = finite_numbers("start", given, len(labels))
    if chances.min() < 0 or abs(chances.sum() - 1) > 1e-6:
        raise InputError(
            f"start must be a state, or chances that add up to 1. These add up to {chances.sum():g}, and the least is "
            f"{chances.min():g}."
        )
    return np.asarray(chances / chances.sum())
