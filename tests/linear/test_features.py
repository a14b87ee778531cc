"""Logs whose rows are described by features. All but the soccer log are simulated."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import foretell as ft
from foretell.methods.features import restore_model


def described(features, rewards, lengths=None, finished=None, weights=None):
    lengths = np.ones(len(rewards)) if lengths is None else lengths
    log = ft.Episodes.from_arrays(np.zeros(len(rewards), int), rewards, lengths, finished, weights)
    return replace(log, features=pl.DataFrame(features, nan_to_null=True))


def predictions(log, rows, **options):
    return ft.fit(log, **options).values.model.predict(pl.DataFrame(rows, nan_to_null=True))


def walks(count=300, weights=None):
    random = np.random.default_rng(0)
    lengths = random.integers(1, 9, count)
    states = random.choice(list("abcde"), lengths.sum())
    rest = random.normal(size=len(states)) + (states == "a"), lengths, random.random(count) < 0.6, weights
    return described({"state": states}, *rest), ft.Episodes.from_arrays(states, *rest)


@pytest.mark.parametrize("discount", [0.8, 1])
@pytest.mark.parametrize(("lambda_", "twin"), [(0, "ce"), (1, "mc")])
@pytest.mark.parametrize("model", ["linear", LinearRegression()])
def test_one_category_without_a_penalty_is_the_table(lambda_, twin, discount, model):
    log, table = walks(weights=np.arange(300) % 7 + 1)
    found = predictions(log, {"state": list("abcde")}, lambda_=lambda_, penalty=0, discount=discount, model=model)
    np.testing.assert_allclose(found, ft.fit(table, twin, discount=discount).table["value"], atol=1e-6)


def test_a_weight_stands_for_copies():
    weights = np.arange(300) % 3 + 1
    log, _ = walks(weights=weights)
    copies = replace(log.take(np.repeat(np.arange(300), weights)), weights=None, ids=None)
    tables = [ft.fit(each, lambda_=0.5, penalty=30).table.drop("feature", "level") for each in (log, copies)]
    np.testing.assert_allclose(*tables)


def test_heavy_episodes_are_not_taken_for_noise():
    log = described({"page": list("aabb")}, [1, 0, 1, 0], weights=[9000, 1000, 2000, 8000])
    np.testing.assert_allclose(predictions(log, {"page": ["a", "b"]}), [0.9, 0.2], atol=0.005)


def test_bends_and_interactions_are_found():
    def truth(x, kind):
        return np.where(kind == "up", 1, -1) * np.sin(2 * x) + x

    random = np.random.default_rng(0)
    x, kind = random.uniform(-2, 2, 5000), random.choice(["up", "down"], 5000)
    log = described({"x": x, "kind": kind, "noise": random.random(5000)}, truth(x, kind) + random.normal(0, 0.3, 5000))
    assert np.std(predictions(log, log.features) - truth(x, kind)) < 0.1


def test_boosting_finds_what_takes_three_columns_at_once():
    switches = np.random.default_rng(0).integers(2, size=(3, 2000)).astype(float)
    log = described(dict(zip("abc", switches, strict=True)), switches.sum(axis=0) % 2)
    errors = [np.std(predictions(log, log.features, model=model) - log.rewards) for model in ("linear", "boosted")]
    assert errors[0] > 0.45 and errors[1] < 0.05


@pytest.mark.parametrize("model", ["linear", "boosted"])
def test_unfinished_episodes_bootstrap(model):
    """Each episode is seen for three steps at most, of a countdown that starts as high as 20."""
    seen = [np.arange(start, 0, -1.0)[:4] for start in np.tile(np.arange(1, 21), 50)]
    left = np.concatenate(seen)
    log = described({"left": left}, np.ones(len(left)), [len(each) for each in seen], [each[0] < 4 for each in seen])
    np.testing.assert_allclose(predictions(log, {"left": [2.0, 10, 19]}, model=model), [2, 10, 19], rtol=0.05)


@pytest.mark.parametrize("model", ["linear", "boosted"])
def test_an_id_that_says_nothing_is_not_learnt_by_heart(model):
    random = np.random.default_rng(0)
    ids, x = np.repeat(np.arange(1500), 4).astype(str), np.repeat(random.random(1500), 4)
    rewards = np.zeros(6000)
    rewards[3::4] = random.random(1500) < x[::4]
    estimate = ft.fit(described({"id": ids, "x": x}, rewards, np.full(1500, 4)), model=model)
    for shown in (ids, ["new"] * 6000):
        found = estimate.values.model.predict(pl.DataFrame({"id": shown, "x": x}))
        assert np.sqrt(np.mean((found - x) ** 2)) < 0.15  # learnt by heart, the outcomes would be 0.41 away
        assert found.min() >= 0 and found.max() <= 1
    assert any("1,500 levels" in note for note in estimate.values.notes)


def test_gaps_new_levels_and_far_numbers_have_sensible_values():
    x, kind = np.tile([0, 1, 2, np.nan], 200), np.repeat(["a", None], 400).tolist()
    rewards = np.nan_to_num(x, nan=7) + np.repeat([0, 10], 400)
    log = described({"x": x, "kind": kind, "always": np.tile([1.0, 1, 1, 1], 200)}, rewards)
    rows = {"x": [np.nan, 1e9, 1, 1], "kind": ["a", None, "new", "a"], "always": [1.0, 1, 1, np.nan]}
    np.testing.assert_allclose(predictions(log, rows), [7, 12, 6, 1], atol=0.01)


def test_the_table_summarises_each_feature_in_order():
    x = np.arange(1000.0)
    table = ft.fit(described({"x": x, "kind": ["b", "a"] * 500}, x, np.ones(1000))).table
    assert table["feature"].to_list() == ["x"] * 10 + ["kind"] * 2
    assert table["level"].gather([0, 1, 9, 10, 11]).to_list() == ["[0, 100)", "[100, 200)", "[900, 999]", "a", "b"]
    assert table["visits"].sum() == table["episodes"].sum() == 2000
    np.testing.assert_allclose(table["value"], table["observed"], atol=0.1)


@pytest.mark.parametrize("model", ["linear", "boosted"])
@pytest.mark.parametrize("lengths", [[1], [3], [1, 2]])
def test_the_smallest_logs_fit(model, lengths):
    rewards = np.zeros(sum(lengths))
    rewards[np.cumsum(lengths) - 1] = 4
    log = described({"x": np.arange(float(len(rewards))), "empty": np.full(len(rewards), np.nan)}, rewards, lengths)
    np.testing.assert_allclose(predictions(log, log.features, model=model), 4)


@pytest.mark.parametrize("model", ["linear", "boosted", Ridge()])
def test_a_saved_model_predicts_the_same(model, tmp_path):
    log, _ = walks()
    log = replace(log, features=log.features.with_columns(x=pl.int_range(pl.len()).sin()))
    estimate = ft.fit(log, model=model)
    estimate.save(tmp_path / "model")
    loaded = ft.load(tmp_path / "model")
    assert loaded.table.equals(estimate.table)
    np.testing.assert_array_equal(
        loaded.values.model.predict(log.features), estimate.values.model.predict(log.features)
    )


def test_a_regressor_that_cannot_be_loaded_safely_is_not_saved(tmp_path):
    with pytest.raises(ft.InputError, match=r"skops does not trust sklearn\.tree"):
        ft.fit(walks()[0], model=DecisionTreeRegressor()).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_damaged_trees_are_refused():
    model = ft.fit(walks()[0], model="boosted").values.model
    model.regressor._predictors[0][0].nodes["left"][0] = 10_000
    with pytest.raises(ft.InputError, match="damaged"):
        restore_model(model.snapshot())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "boost"}, 'Did you mean "boosted"'),
        ({"model": LogisticRegression()}, "scikit-learn regressor"),
        ({"model": Ridge}, "scikit-learn regressor"),
        ({"model": KNeighborsRegressor()}, "takes no sample_weight"),
        ({"penalty": -1}, "penalty must be"),
        ({"lambda_": 2}, "from 0 to 1"),
        ({"alpha": 0.1}, "alpha"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ft.InputError, match=message):
        ft.fit(walks(weights=np.full(300, 2))[0], **options)


def test_single_transitions_that_earn_1_are_not_taken_for_chances():
    log = described({"x": np.ones(40)}, np.tile([1, 0], 20), np.full(20, 2), np.zeros(20))
    assert predictions(log, {"x": [1.0]}, discount=0.9) == pytest.approx([10])


def test_a_log_without_an_ending_needs_a_discount():
    log = described({"x": np.ones(9)}, np.ones(9), [9], [False])
    with pytest.raises(ft.InputError, match="No episode has finished"):
        ft.fit(log)
    assert predictions(log, {"x": [1.0]}, discount=0.9) == pytest.approx([10])


@pytest.mark.parametrize("possessions", [1000, 5000])
def test_raw_pitch_positions_beat_the_table_and_the_mean(real_logs, possessions):
    reading = {"episode": "possession_id", "reward": "goal"}
    raw = ft.read(real_logs / "soccer.csv.gz", feature=["x", "y"], **reading)
    binned = ft.read(real_logs / "soccer.csv.gz", state=["x", "y"], bin={"x": 16, "y": 12}, **reading)
    goals = ft.returns.discounted_returns(
        raw.rewards, None, np.isin(np.arange(len(raw.rewards)) + 1, raw.offsets), discount=1
    )
    for seed in range(3):
        chosen = np.random.default_rng(seed).permutation(len(raw)) < possessions
        held = np.repeat(~chosen, raw.lengths)
        mean, rivals = goals[~held].mean(), []
        for method in ("auto", "mc", "ce"):
            values = ft.fit(binned.take(chosen), method, intervals=False).values
            cells = np.append(values.value, np.nan)[values.labels.locate(binned.labels)]
            rivals.append(np.nan_to_num(cells, nan=mean)[binned.states])
        guesses = [predictions(raw.take(chosen), raw.features), mean, *rivals]
        assert np.argmin([np.mean((guess - goals)[held] ** 2) for guess in guesses]) == 0
