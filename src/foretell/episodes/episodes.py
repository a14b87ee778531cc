"""The validated log."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from foretell.episodes.arrays import finite_numbers, flags, offsets_from_lengths, running_offsets
from foretell.episodes.keys import stable_keys
from foretell.episodes.labels import Labels
from foretell.episodes.log import Summed
from foretell.episodes.origin import Origin
from foretell.errors import InputError
from foretell.kernels.compiling import Flags, Floats, Hashes, Indices, Offsets


@dataclass(frozen=True, eq=False, repr=False)
class Episodes:
    """Episodes laid end to end, in order of first appearance. Make one with `ft.read`, `from_arrays` or `from_lists`.

    Episode e has the rows offsets[e] to offsets[e + 1], at least one. A row's reward is earned on leaving it. The last
    row of an unfinished episode is not a visit: it only says where the episode stood.

    The arrays are contiguous, writable and of exactly the types below, so that each kernel compiles once.
    """

    labels: Labels
    states: Indices
    rewards: Floats
    offsets: Offsets
    finished: Flags
    weights: Floats | None = None
    """How many identical episodes each one stands for; all above 0."""
    ids: pl.DataFrame | None = None
    """One row per episode. Without it, episodes are numbered from 0."""
    features: pl.DataFrame | None = None
    """One row per row, where the log was read with `feature`."""
    origin: Origin = field(default_factory=Origin)
    known_keys: Hashes | None = None
    """The `keys`, where a saved model has kept those and not the ids."""
    loaded: Any = None
    """The typed rows that were read and the plan that they were read by, for a saved model's ledger."""

    @classmethod
    def from_arrays(
        cls, states: Any, rewards: Any, lengths: Any, finished: Any = None, weights: Any = None
    ) -> Episodes:
        """From flat arrays: a state and a reward per row; a length, and perhaps the rest, per episode."""
        labels, indices = _encode(states)
        if not len(indices):
            raise InputError("The log has no rows.")
        offsets = offsets_from_lengths(lengths, len(indices))
        count = len(offsets) - 1
        log = cls(
            labels,
            indices,
            finite_numbers("rewards", rewards, len(indices)).copy(),
            offsets,
            np.ones(count, np.bool_) if finished is None else flags("finished", finished, count),
            None if weights is None else finite_numbers("weights", weights, count).copy(),
            origin=Origin(rows=len(indices)),
        )
        if log.weights is None or (log.weights > 0).all():
            return log
        at = int(log.weights.argmin())
        if log.weights[at] < 0:
            raise InputError(f"weights[{at}] is {log.weights[at]:g}, but a weight cannot be negative.")
        if not log.weights.any():
            raise InputError("Every weight is 0, so the log has no episodes.")
        return log.take(log.weights > 0)

    @classmethod
    def from_lists(cls, episodes: Iterable[tuple[Sequence[Hashable], Any]]) -> Episodes:
        """From pairs of states and what they earned: an outcome, one reward per state, or None if still open."""
        states: list[Hashable] = []
        rewards: list[Any] = []
        lengths, finished = [], []
        for number, episode in enumerate(episodes):
            try:
                path, earned = episode
                length = len(path)
            except (TypeError, ValueError) as error:
                raise InputError(f'Episode {number} must be a pair such as (["A", "B"], 1.0).') from error
            if np.ndim(earned) == 0:
                rewards += [0.0] * (length - 1) + [0.0 if earned is None else earned]
            elif len(earned) == length:
                rewards.extend(earned)
            else:
                raise InputError(f"Episode {number} has {length} states but {len(earned)} rewards.")
            states.extend(path)
            lengths.append(length)
            finished.append(earned is not None)
        return cls.from_arrays(states, rewards, lengths, finished)

    def __len__(self) -> int:
        return len(self.finished)

    def __repr__(self) -> str:
        unfinished = len(self) - int(self.finished.sum())
        return (
            f"<Episodes: {len(self.states):,} rows, {len(self):,} episodes ({unfinished:,} unfinished), "
            f"{len(self.labels):,} states>"
        )

    @property
    def lengths(self) -> Offsets:
        """The number of rows in each episode."""
        return np.diff(self.offsets)

    @property
    def cut_offs(self) -> Offsets:
        """The rows that are not visits: the last of each unfinished episode."""
        return self.offsets[1:][~self.finished] - 1

    @property
    def multiples(self) -> Floats:
        """How many episodes each one stands for: `weights`, or ones."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def arrays(self) -> tuple[Indices, Floats, Offsets, Flags]:
        """States, rewards, offsets and finished, for a kernel."""
        return self.states, self.rewards, self.offsets, self.finished

    @property
    def id_frame(self) -> pl.DataFrame:
        """`ids`, or the episodes' numbers."""
        return pl.DataFrame({"episode": np.arange(len(self))}) if self.ids is None else self.ids

    @cached_property
    def keys(self) -> Hashes:
        """A stable hash of each episode's id, which deals it into groups and folds."""
        return stable_keys(self.id_frame) if self.known_keys is None else self.known_keys

    def take(self, chosen: Flags | Offsets, lengths: Offsets | None = None) -> Episodes:
        """Some of the episodes, by mask or by index, with the same labels; only their first `lengths` rows if given."""
        index = np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen
        offsets = running_offsets(self.lengths[index] if lengths is None else lengths)
        rows: Any
        if lengths is None and chosen.dtype == np.bool_:
            rows = np.repeat(chosen, self.lengths)
        else:
            rows = np.repeat(self.offsets[index] - offsets[:-1], np.diff(offsets)) + np.arange(offsets[-1])
        return replace(
            self,
            states=self.states[rows],
            rewards=self.rewards[rows],
            offsets=offsets,
            finished=self.finished[index],
            weights=None if self.weights is None else self.weights[index],
            ids=self.id_frame[index],
            features=None if self.features is None else self.features[np.arange(len(self.states))[rows]],
            known_keys=None if self.known_keys is None else self.known_keys[index],
            loaded=None,
        )

    def fold(self, summarise: Callable[[Episodes], Summed]) -> Summed:
        """As a `Log`, episodes in memory are a single batch."""
        return summarise(self)

    def batches(self) -> Iterator[Episodes]:
        """As a `Log`, episodes in memory are a single batch."""
        yield self


def _encode(states: Any) -> tuple[Labels, Indices]:
    """The distinct states, and each row's index among them."""
    if hasattr(states, "__array__"):
        states = np.asarray(states)
        if states.ndim != 1:
            raise InputError(f"states must be a flat array, not one of shape {states.shape}.")
        if states.dtype.kind in "iu" and len(states) and states.min() >= 0 and states.max() < 4 * len(states):
            seen = np.zeros(int(states.max()) + 1, np.bool_)
            seen[states] = True
            ranks = np.cumsum(seen, dtype=np.int32) - np.int32(1)
            return Labels(pl.DataFrame({"state": np.flatnonzero(seen)})), ranks[states]
        states = states.tolist()
    index: dict[Hashable, int] = {}
    try:
        indices = np.fromiter((index.setdefault(state, len(index)) for state in states), np.int32)
    except TypeError as error:
        raise InputError(f"states must be a sequence of hashable labels: {error}.") from error
    for state, code in index.items():
        if state is None or state != state:
            raise InputError(f"states[{int((indices == code).argmax())}] is {state}, but every row needs a state.")
    return Labels.from_keys(list(index)), indices
