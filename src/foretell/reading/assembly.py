"""From sequences to episodes, under settings that no longer change."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from foretell.episodes.arrays import running_offsets
from foretell.episodes.episodes import Episodes
from foretell.errors import InputError
from foretell.kernels.compiling import Floats, Offsets
from foretell.reading.coding import Coded, taken
from foretell.reading.endings import Fates, decide_fates
from foretell.reading.plan import Plan
from foretell.reading.rewards import on_arrival, outcomes_of, per_episode, refuse_blank, row_rewards, weights_of
from foretell.reading.sequences import Sequences
from foretell.reading.states import states_of
from foretell.reading.summary import Account
from foretell.wording import quoted


@dataclass(frozen=True)
class Assembly:
    """Some episodes, and how they came from their sequences."""

    episodes: Episodes
    account: Account
    sequences: Sequences
    fates: Fates
    kept: Offsets
    """The sequence that each episode came from."""
    picked: Offsets | None
    """The row of the sequences that each row came from; None where they are the same."""


def assemble(sequences: Sequences, plan: Plan) -> Assembly:
    """Make episodes, perhaps none, of whole sequences. The plan must be settled."""
    fates = decide_fates(sequences, plan)
    weights = weights_of(sequences, plan, fates)
    outcomes = outcomes_of(sequences, plan, fates)
    kept = np.flatnonzero(fates.lengths > 0)
    offsets, picked = _pick(sequences, fates, kept)
    labels, states = states_of(sequences, plan, _groups(sequences, plan), picked)
    finished, lasts = fates.finished[kept], offsets[1:] - 1
    if outcomes is None:
        rewards = _step_rewards(sequences, plan, fates, kept, lasts, picked)
    else:
        rewards = np.zeros(len(states))
        rewards[lasts] = np.where(finished, outcomes[kept], 0.0)
    ids = sequences.ids if len(kept) == len(sequences) else sequences.ids.filter(fates.lengths > 0)
    features = _features(sequences, plan, picked)
    episodes = Episodes(
        labels, states, rewards, offsets, finished, None if weights is None else weights[kept], ids, features
    )
    return Assembly(episodes, Account.of(sequences, plan, fates, len(kept)), sequences, fates, kept, picked)


def _pick(sequences: Sequences, fates: Fates, kept: Offsets) -> tuple[Offsets, Offsets | None]:
    """The episodes' offsets, and the rows that they keep. One that is waiting has its last row twice."""
    if fates.waited is None and (fates.lengths == sequences.lengths).all():
        return sequences.offsets, None
    waiting = np.zeros(len(kept), np.bool_) if fates.waited is None else fates.waited[kept] > 0
    lengths = fates.lengths[kept] + waiting
    offsets = running_offsets(lengths)
    # Each row is one after the last, but for the rows skipped between two episodes.
    picked = np.ones(offsets[-1], np.int64)
    picked[offsets[:-1]] += np.diff(sequences.starts[kept] - offsets[:-1], prepend=1)
    np.cumsum(picked, out=picked)
    picked[offsets[1:][waiting] - 1] -= 1
    return offsets, picked


def _step_rewards(
    sequences: Sequences, plan: Plan, fates: Fates, kept: Offsets, lasts: Offsets, picked: Offsets | None
) -> Floats:
    rewards = row_rewards(sequences, plan, fates)
    unused = lasts[~fates.finished[kept]]
    if picked is not None:
        rewards = taken(rewards, picked)
    elif rewards[unused].any():
        rewards = rewards.copy()
    rewards[unused] = 0
    if fates.waited is not None:
        waited = fates.waited[kept]
        rewards[lasts[waited > 0] - 1] = waited[waited > 0]
    if not plan.predicting and "reward" not in sequences.full and np.isnan(rewards.min(initial=0)):
        row = int(np.isnan(rewards).argmax())
        raise InputError(
            f"{sequences.place((row if picked is None else picked[row]) + on_arrival(plan))}: column "
            f"{quoted(plan.options.reward)} is empty or NaN, where a number is needed. Write 0 if nothing was earned; "
            "if the column holds one result per episode, name it with --outcome."
        )
    return rewards


def _groups(sequences: Sequences, plan: Plan) -> Coded | None:
    cells = sequences.columns.get("by")
    if not isinstance(cells, Coded):
        return None
    codes = per_episode(sequences, plan, "by")
    refuse_blank(sequences, plan, "by", np.flatnonzero(np.isnan(codes)), "Fill it in, or filter it with --where.")
    return Coded(codes.astype(np.int32), cells.values)


def _features(sequences: Sequences, plan: Plan, picked: Offsets | None) -> pl.DataFrame | None:
    columns = []
    for key, name in zip(plan.keys("feature"), plan.options.feature, strict=True):
        cells = sequences.columns[key]
        if isinstance(cells, Coded):
            columns.append(Coded(cells.codes, cells.values.cast(pl.String)).cells(picked).alias(name))
        else:
            columns.append(pl.Series(name, cells if picked is None else cells.take(picked), nan_to_null=True))
    return pl.DataFrame(columns) if columns else None
