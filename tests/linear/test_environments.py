import warnings

import gymnasium as gym
import minari
import numpy as np
import pytest

import foretell as ft

MODES = list(gym.vector.AutoresetMode)
POLICY = [0, 3, 3, 3, 0, 0, 0, 0, 3, 1, 0, 0, 0, 2, 1, 0]


def vector(make, copies, mode):
    return gym.vector.SyncVectorEnv([make] * copies, autoreset_mode=mode)


def exact_values(discount):
    table, values = gym.make("FrozenLake-v1").unwrapped.P, np.zeros(16)
    for _ in range(500):
        values = [
            sum(
                chance * (reward + discount * values[to] * (not done))
                for chance, to, reward, done in table[s][POLICY[s]]
            )
            for s in range(16)
        ]
    return np.array(values)


@pytest.mark.parametrize("mode", [None, *MODES])
@pytest.mark.parametrize(("limit", "episodes"), [(100, 500), (12, 3000)])
def test_frozen_lake_gives_the_values_of_dynamic_programming(mode, limit, episodes):
    def make():
        return gym.make("FrozenLake-v1", max_episode_steps=limit)

    log = ft.rollout(make() if mode is None else vector(make, 8, mode), POLICY, episodes=episodes, seed=0)
    table = ft.fit(log, discount=0.95, level=0.999).table
    exact = exact_values(0.95)[table["state"]]
    assert (len(log), table.height) == (episodes, 11)
    assert (table["low"].to_numpy() <= exact).all() and (exact <= table["high"].to_numpy()).all()
    assert (table["high"] - table["low"]).median() < 0.3


class Countdown(gym.Env):
    """Counts down from 1 or 6, in one array that it keeps writing to."""

    observation_space, action_space = gym.spaces.Box(0, 6, (1,), np.int64), gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.np_random.choice([1, 6], 1)
        return self.left, {}

    def step(self, action):
        self.left -= 1
        return self.left, 10.0 + self.left[0], self.left[0] == 0, False, {}


def countdown():
    return gym.wrappers.TimeLimit(Countdown(), 3)


def paths(log):
    states = np.array(log.labels.keys)[log.states]
    parts = zip(
        np.split(states, log.offsets[1:-1]), np.split(log.rewards, log.offsets[1:-1]), log.finished, strict=True
    )
    return [(tuple(visited), tuple(rewards), done) for visited, rewards, done in parts]


COUNTDOWNS = {((1,), (10,), True), ((6, 5, 4, 3), (15, 14, 13, 0), False)}


@pytest.mark.parametrize("mode", [None, *MODES])
def test_only_real_transitions_are_kept(mode):
    env = countdown() if mode is None else vector(countdown, 3, mode)
    for other in MODES:
        vector(countdown, 1, other)  # it may write its mode into metadata that `env` shares
    assert set(paths(ft.rollout(env, lambda _: 0, episodes=31, seed=0))) == COUNTDOWNS


@pytest.mark.parametrize("mode", MODES)
def test_short_episodes_are_not_favoured(mode):
    log = ft.rollout(vector(countdown, 400, mode), lambda batch: np.zeros(len(batch), int), 400, seed=0, batched=True)
    assert log.finished.mean() == pytest.approx(0.5, abs=0.08)


def test_a_seed_fixes_a_random_policy():
    env = gym.make("FrozenLake-v1")
    for policy in (np.full((16, 4), 0.25), lambda _: env.action_space.sample()):
        first, again, other = (paths(ft.rollout(env, policy, episodes=20, seed=seed)) for seed in (1, 1, 2))
        assert first == again != other


@pytest.mark.parametrize("make", [gym.make, lambda name: gym.make_vec(name, 3)])
def test_tuples_are_states(make):
    log = ft.rollout(make("Blackjack-v1"), lambda hand: int(hand[0] < 20), episodes=2000, seed=0)
    assert ft.fit(log, "mc")[20, 10, 0] > 0.2


def test_continuous_observations_are_features_that_tiles_can_code():
    log = ft.rollout(gym.make_vec("CartPole-v1", 4), lambda seen: int(seen[2] > 0), episodes=200, seed=0)
    points = log.features.to_numpy()
    coder = ft.TileCoder(points.min(axis=0), points.max(axis=0), tiles=6)
    learner = ft.linear_learner("true-online", coder.n_features, alpha=0.1 / 8, lambda_=0.9)
    learner.learn(coder(log.features), log.rewards, log.lengths, log.finished)
    left = np.concatenate([np.arange(length, 0, -1) for length in log.lengths])
    assert np.mean((learner.predict(coder(points)) - left) ** 2) < 0.3 * left.var()


def test_a_function_can_name_the_states():
    log = ft.rollout(countdown(), lambda _: 0, episodes=20, seed=0, state=lambda seen: "odd" if seen[0] % 2 else "even")
    assert set(log.labels.keys) == {"odd", "even"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"env": "FrozenLake-v1"}, "must be an environment"),
        ({"episodes": 0}, "episodes must be"),
        ({"policy": {5: 0}}, "no entry for the observation 0"),
        ({"policy": np.ones((16, 4))}, "add up to 1"),
        ({"batched": True}, "needs a vector environment"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ft.InputError, match=message):
        ft.rollout(**{"env": gym.make("FrozenLake-v1"), "policy": POLICY} | arguments)


def test_a_local_minari_data_set_reads_as_its_episodes(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    space = gym.spaces.Dict({"left": gym.spaces.Discrete(7)})
    env = minari.DataCollector(gym.wrappers.TransformObservation(countdown(), lambda seen: {"left": seen[0]}, space))
    expected = paths(ft.rollout(env, lambda _: 0, episodes=12, seed=0))
    with warnings.catch_warnings(action="ignore"):  # about the author and other details that are left out
        dataset = env.create_dataset("test/countdown-v0")
    assert set(expected) == COUNTDOWNS
    for source in (dataset, "test/countdown-v0", tmp_path / "test/countdown-v0"):
        assert paths(ft.read_minari(source)) == expected
    with pytest.raises(ft.InputError, match="no Minari data set"):
        ft.read_minari("test/missing-v0")
