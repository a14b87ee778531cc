"""Episodes of a policy in a Gymnasium environment."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np

from foretell.episodes.episodes import Episodes
from foretell.errors import InputError, import_extra
from foretell.progress import report
from foretell.reading.observations import StateOf, Trajectory, as_episodes

MAX_STEPS = 1_000_000

Policy = Callable[[Any], Any]


def rollout(
    env: Any, policy: Any, episodes: int = 1000, *, seed: int | None = None, state: StateOf | None = None,
    batched: bool = False,
) -> Episodes:  # fmt: skip
    """Run a policy. An episode that is truncated, as by a time limit, is unfinished.

    Args:
        env: An environment, or a vector environment in any autoreset mode.
        policy: A function from an observation to an action; or a table with an action, or a row of the actions'
            probabilities, for each state.
        episodes: How many to return.
        seed: For the environment, its action space and a table of probabilities.
        state: A function from an observation to the name of its state. Without it, discrete observations are states
            and continuous ones are features.
        batched: Whether `policy` takes all of a vector environment's observations at once.
    """
    gymnasium = import_extra("gymnasium", "gym")
    vector = isinstance(env, gymnasium.vector.VectorEnv)
    if not (vector or isinstance(env, gymnasium.Env)):
        raise InputError(f"env must be an environment, such as gymnasium.make returns, not {env!r}.")
    if not isinstance(episodes, Integral) or episodes < 1:
        raise InputError(f"episodes must be a whole number, at least 1, not {episodes!r}.")
    if seed is not None and not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"seed must be a whole number, at least 0, not {seed!r}.")
    if batched and not (vector and callable(policy)):
        raise InputError("batched=True needs a vector environment, and a function as the policy.")
    # Seeded alike, the policy and the environment would draw the same numbers.
    for_env, for_space, for_table = map(int, np.random.SeedSequence(seed).generate_state(3))
    act = policy if callable(policy) else _from_table(policy, np.random.default_rng(for_table))
    if seed is not None:
        env.action_space.seed(for_space)
        getattr(env, "single_action_space", env.action_space).seed(for_space)
    first, _ = env.reset(seed=None if seed is None else for_env)
    trajectories = _run_vector(env, act, batched, first, episodes) if vector else _run(env, act, first, episodes)
    return as_episodes(trajectories, getattr(env.spec, "id", type(env.unwrapped).__name__), state)


def _run(env: Any, act: Policy, observation: Any, episodes: int) -> list[Trajectory]:
    done = [Trajectory([deepcopy(observation)])]
    while True:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        _record(done[-1], reward, observation, terminated)
        if terminated or truncated:
            report("Running episodes", len(done), episodes)
            if len(done) == episodes:
                return done
            observation, _ = env.reset()
            done.append(Trajectory([deepcopy(observation)]))


def _run_vector(env: Any, act: Policy, batched: bool, batch: Any, episodes: int) -> list[Trajectory]:
    """Episode k comes from copy k modulo the number of copies. Keeping the first to end would favour short ones."""
    vectors, mode, copies = import_extra("gymnasium.vector.utils", "gym"), _autoreset_mode(env), env.num_envs
    done = [Trajectory() for _ in range(episodes)]
    current, resetting = np.arange(copies), np.zeros(copies, np.bool_)
    while (current < episodes).any():
        before = list(vectors.iterate(env.observation_space, batch))
        running = np.flatnonzero((current < episodes) & ~resetting)
        for copy in running:
            if not done[current[copy]].observations:
                done[current[copy]].observations.append(deepcopy(before[copy]))
        room = vectors.create_empty_array(env.single_action_space, copies)
        actions = act(batch) if batched else vectors.concatenate(env.single_action_space, list(map(act, before)), room)
        batch, rewards, terminated, truncated, info = env.step(actions)
        ended, after = np.logical_or(terminated, truncated), list(vectors.iterate(env.observation_space, batch))
        for copy in running:
            reached = info["final_obs"][copy] if ended[copy] and mode == "SameStep" else after[copy]
            _record(done[current[copy]], rewards[copy], reached, terminated[copy])
        current[running] += copies * ended[running]
        # In this mode the step after an ending only resets its copy: it is no transition.
        resetting = ended & (mode == "NextStep")
        if mode == "Disabled" and ended.any():
            batch, _ = env.reset(options={"reset_mask": ended})
    return done


def _autoreset_mode(env: Any) -> str:
    # Vector environments of one class may share their `metadata`, so an instance's own attribute comes first.
    mode = getattr(env.unwrapped, "autoreset_mode", None) or env.metadata.get("autoreset_mode", "NextStep")
    return str(getattr(mode, "value", mode))


def _record(trajectory: Trajectory, reward: Any, reached: Any, terminated: bool) -> None:
    trajectory.rewards.append(float(reward))
    if not terminated:
        trajectory.observations.append(deepcopy(reached))  # an environment may write the next one into the same array
    if len(trajectory.rewards) > MAX_STEPS:
        raise InputError(
            f"An episode has run for {MAX_STEPS:,} steps. Give the environment a time limit, with max_episode_steps=."
        )


def _from_table(table: Any, random: np.random.Generator) -> Policy:
    if not isinstance(table, Mapping) and np.ndim(table) not in (1, 2):
        raise InputError(f"policy must be a function, or a table with an entry for each state, not {table!r}.")
    rows = table.items() if isinstance(table, Mapping) else enumerate(table)
    entries = {state: entry if np.ndim(entry) == 0 else _cumulative(state, entry) for state, entry in rows}

    def act(observation: Any) -> Any:
        try:
            entry = entries[observation]
        except (KeyError, TypeError) as error:
            raise InputError(f"The policy's table has no entry for the observation {observation}.") from error
        return int(entry.searchsorted(random.random(), side="right")) if isinstance(entry, np.ndarray) else entry

    return act


def _cumulative(state: Any, chances: Any) -> np.ndarray:
    total = np.cumsum(chances, dtype=np.float64)
    if not (np.min(chances) >= 0 and abs(total[-1] - 1) < 1e-5):
        raise InputError(f"The policy's row for state {state} is {chances}, but probabilities must add up to 1.")
    return np.asarray(total / total[-1])
