"""One state per row, from its columns, their bins, the states before it and its episode's group."""

from functools import reduce

import numpy as np
import polars as pl

from foretell.episodes.labels import Labels
from foretell.errors import InputError
from foretell.kernels.compiling import Indices, Offsets
from foretell.reading.bins import cut
from foretell.reading.coding import Coded, paired, taken
from foretell.reading.limits import MAX_STATES
from foretell.reading.plan import Plan
from foretell.reading.sequences import Sequences
from foretell.reading.tables.labels import close_up


def states_of(sequences: Sequences, plan: Plan, groups: Coded | None, picked: Offsets | None) -> tuple[Labels, Indices]:
    """The states that occur in the picked rows, and each one's index. `groups` has one entry per episode."""
    columns = {name: _coded(sequences, plan, i) for i, name in enumerate(plan.state_names)}
    codes = current = reduce(paired, (column.codes for column in columns.values()))
    for _ in range(plan.options.history):
        current = np.roll(current, 1)
        current[sequences.starts] = -1
        codes = paired(codes, current)
    if groups is not None:
        codes = paired(codes, groups.codes.repeat(sequences.lengths))
    elif len(columns) == 1 and not plan.options.history:
        name, column = columns.popitem()
        if picked is None and not (plan.options.bin or plan.options.next_state):
            return _labels([column.values.alias(name)]), codes
        codes = codes.copy() if picked is None else taken(codes, picked)
        used = close_up(codes, len(column.values))
        return _labels([column.values.gather(used).alias(name)]), codes
    if picked is not None:
        codes = taken(codes, picked)
    examples = np.empty(len(close_up(codes, int(codes.max(initial=-1)) + 1)), np.int64)
    examples[codes] = np.arange(len(codes)) if picked is None else picked
    episodes = sequences.episodes_of(examples)
    described = [] if groups is None else [groups.cells(episodes).alias(str(plan.options.by))]
    described += [column.cells(examples).alias(name) for name, column in columns.items()]
    for lag in range(1, plan.options.history + 1):
        too_early = pl.Series(examples - lag < sequences.starts[episodes])
        for name, column in columns.items():
            earlier = pl.select(pl.when(~too_early).then(column.cells(np.maximum(examples - lag, 0)))).to_series()
            described.append(earlier.alias(_lag_name(name, lag, [each.name for each in described])))
    return _labels(described), codes


def _coded(sequences: Sequences, plan: Plan, number: int) -> Coded:
    cells = sequences.columns[f"state{number}"]
    if isinstance(cells, Coded):
        return cells
    edges = plan.options.bin[plan.state_names[number]]
    assert isinstance(edges, list)
    return cut(cells, edges)


def _lag_name(name: str, lag: int, taken: list[str]) -> str:
    name = f"{name}_lag{lag}"
    while name in taken:
        name += "_"
    return name


def _labels(columns: list[pl.Series]) -> Labels:
    if len(columns[0]) > MAX_STATES:
        raise InputError(
            f"The log has {len(columns[0]):,} states, and the limit is {MAX_STATES:,}. "
            "Use fewer --state columns, less --history, --bin or --feature."
        )
    return Labels(pl.DataFrame(columns))
