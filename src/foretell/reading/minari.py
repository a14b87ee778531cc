"""Episodes from a Minari data set on this machine."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foretell.episodes.episodes import Episodes
from foretell.errors import InputError, import_extra
from foretell.progress import report
from foretell.reading.observations import StateOf, Trajectory, as_episodes
from foretell.wording import quoted


def read_minari(dataset: Any, *, state: StateOf | None = None) -> Episodes:
    """Read a data set, given as its id, its folder or a `MinariDataset`. Nothing is ever downloaded.

    An episode that did not terminate is unfinished. Observations, and `state`, are treated as in `rollout`.
    """
    minari = import_extra("minari", "minari")
    if isinstance(dataset, str | os.PathLike):
        dataset = _open(minari, os.fspath(dataset))
    elif not isinstance(dataset, minari.MinariDataset):
        raise InputError(f"dataset must be the id or the folder of a Minari data set, not {dataset!r}.")
    trajectories = []
    for episode in dataset.iterate_episodes():
        rewards = episode.rewards.tolist()
        rows = len(rewards) + (not (rewards and episode.terminations[-1]))
        trajectories.append(Trajectory(_unstacked(episode.observations)[:rows], rewards))
        report("Reading episodes", len(trajectories), len(dataset))
    return as_episodes(trajectories, dataset.id, state)


def _open(minari: Any, name: str) -> Any:
    try:
        for folder in (Path(name) / "data", Path(name)):
            if (folder / "metadata.json").is_file():
                return minari.MinariDataset(folder)
        return minari.load_dataset(name, download=False)
    except FileNotFoundError as error:
        raise InputError(
            f"There is no Minari data set {quoted(name)} on this machine. Fetch it first, with `minari download`."
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the Minari data set {quoted(name)}: {error}") from error


def _unstacked(observations: Any) -> list[Any]:
    """Minari keeps a dict or a tuple of arrays over time; this gives a dict or a tuple for each time."""
    if isinstance(observations, Mapping):
        return [dict(zip(observations, parts, strict=True)) for parts in _unstacked(tuple(observations.values()))]
    if isinstance(observations, tuple):
        return list(zip(*map(_unstacked, observations), strict=True))
    return list(observations)
