"""What `step`, `learn` and `value` promise beyond the equations."""

import math
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from learners.drawn import as_log, as_steps, close, fed, fitted, random_log, values_of
from oracles import tabular
from polars.testing import assert_frame_equal

import foretell as ft
from foretell.methods.catalogue import fit_log
from foretell.methods.method import Settings


def interleaved(episodes, seed=0):
    """The steps in a random order that keeps each episode's own."""
    queues = [list(as_steps([episode])) for episode in episodes]
    turns = np.random.default_rng(seed).permutation([k for k, queue in enumerate(queues) for _ in queue])
    return [(*queues[k].pop(0)[:5], int(k)) for k in turns]


@pytest.mark.parametrize(
    ("method", "options", "oracle"),
    [
        ("td", {"alpha": 0.1}, tabular.td_stream),
        ("td", {"alpha": 0.1, "trace": "replacing"}, tabular.td_stream),
        ("td", {"alpha": 0.3, "decay": 0.2}, tabular.td_stream),
        ("td", {"alpha": "1/n", "trace": "replacing"}, tabular.td_stream),
        ("true-online", {"alpha": 0.4}, tabular.online_lambda_return_stream),
        ("true-online", {"alpha": 1.0, "decay": 0.25}, tabular.online_lambda_return_stream),
        ("hl", {}, tabular.hl_stream),
    ],
)
def test_interleaved_episodes_keep_their_own_traces(method, options, oracle, tmp_path):
    episodes, options = random_log(40, seed=2), {"lambda_": 0.8, **options}
    steps = interleaved(episodes)
    fed(ft.learner(method, **options), steps[:70]).save(tmp_path / "learner")
    estimate = fed(ft.load(tmp_path / "learner"), steps[70:]).estimate()
    stream = [(k, i, r, tabular.END if ended else j) for i, r, j, ended, _, k in steps]
    assert values_of(estimate) == close(oracle(stream, 1.0, **options))
    counts = ["state", "visits", "episodes"]
    assert estimate.table[counts].equals(ft.fit(as_log(episodes), "mc").table[counts])


@pytest.mark.parametrize("method", ["tdc", "tdc-plus", "btd", "lstd", "mc", "ce"])
def test_interleaved_episodes_count_in_the_order_in_which_they_end(method):
    episodes = random_log(40, seed=2)
    steps = interleaved(episodes)
    by_end = [episodes[k] for *_, ended, cut, k in steps if ended or cut]
    assert values_of(fed(ft.learner(method), steps).estimate()) == close(fitted(by_end, method))


def test_a_step_shows_at_once_under_td_and_at_the_end_under_tdc():
    td, tdc = ft.learner("td", alpha=0.5), ft.learner("tdc")
    for learner in (td, tdc):
        learner.step("A", 1.0, "B")
    assert (td.value("A"), td.estimate()["A"], td.value("B")) == (0.5, 0.5, None)
    assert tdc.value("A") is None
    assert "still open" in tdc.estimate().summary
    tdc.step("B", 2.0, None, terminated=True)
    assert tdc.value("A") == 3


@pytest.mark.parametrize("episodes", [1, 40])
def test_the_value_after_each_step_is_that_of_the_steps_so_far(episodes):
    """New states keep coming, and an estimate or a log now and then takes the values from under the open episodes."""
    rng, learner, stream = np.random.default_rng(episodes), ft.learner("td", alpha=0.1, lambda_=0.9), []
    standing = dict.fromkeys(range(episodes), 0)
    for t in range(150):
        k, there, reward = int(rng.integers(episodes)), int(rng.integers(2 + t // 2)), float(rng.normal())
        learner.step(standing[k], reward, there, episode=k)
        stream.append((k, standing[k], reward, there))
        standing[k] = there
        if t % 37 == 36:
            learner.learn(as_log([([1000 + t, 0], [0.0, 1.0], True)])).estimate()
            stream += [(-t, 1000 + t, 0.0, 0), (-t, 0, 1.0, tabular.END)]
        expected = tabular.td_stream(stream, 1.0, alpha=0.1, lambda_=0.9)
        assert {state: learner.value(state) for state in expected} == close(expected)


def test_untuned_td_stays_among_the_outcomes_however_many_episodes_are_open():
    learner, standing = ft.learner("td"), [2] * 64
    for t, move in enumerate(np.random.default_rng(0).choice([-1, 1], 5000).tolist()):
        here = standing[t % 64]
        over = not 0 <= here + move < 5
        learner.step(here, float(here + move == 5), here + move, terminated=over, episode=t % 64)
        standing[t % 64] = 2 if over else here + move
        assert -1e-9 <= learner.value(here) <= 1 + 1e-9
    assert [learner.value(state) for state in range(5)] == pytest.approx(np.arange(1, 6) / 6, abs=0.15)


def test_an_episode_that_never_ends():
    episodes = [([0, 1, 2] * 2000, [3.0, 0.0, 0.0] * 2000, False)]
    learner = fed(ft.learner("td", discount=0.5, alpha=0.1, lambda_=0.9), (step[:3] for step in as_steps(episodes)))
    assert learner.value(0) == close(3 / (1 - 0.5**3))
    assert learner.estimate().table.rows()[1][-2:] == (2000, 1)
    assert fitted(episodes, "tdc-plus", discount=0.5)[0] == close(3 / (1 - 0.5**3))


def test_a_step_from_elsewhere_truncates_its_episode():
    learner = fed(ft.learner("ce"), [("A", 1.0, "B"), ("C", 0.0, "B"), ("B", 2.0, None, True)])
    assert values_of(learner.estimate()) == {"A": 3, "B": 2, "C": 2}
    assert "episode=" in learner.estimate().summary


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (("B", math.nan, "new"), "reward"),
        (("B", math.inf, "A"), "reward"),
        (("B", "1", "A"), "reward"),
        (("B", None, "A"), "reward"),
        (("B", 10**400, "A"), "reward"),
        ((["B"], 0.0, "A"), "hashable"),
        (("new", 0.0, np.zeros(2)), "next_state must be hashable"),
        ((None, 0.0, "A"), "cannot be a state"),
        (((1, math.nan), 0.0, "A"), "cannot be a state"),
        (("B", 0.0, None), "terminated=True"),
        (("B", 0.0, None, False, True), "next_state"),
        (("B", 0.0, "A", np.ones(2)), "true or false"),
        (("B", 0.0, "A", False, False, []), "episode"),
    ],
)
def test_a_bad_step_is_refused_at_once_and_changes_nothing(step, words):
    learner = fed(ft.learner("td", alpha=0.5, lambda_=1), [("A", 0.0, "B")])
    with pytest.raises(ft.InputError, match=words):
        learner.step(*step)
    learner.step("B", 1.0, None, terminated=True)
    assert learner.estimate().table["state", "value"].rows() == [("A", 0.5), ("B", 0.5)]


@pytest.mark.parametrize("method", ["td-1n", "td-nn"])
def test_a_cycle_is_refused_by_name_and_changes_nothing(method):
    learner = fed(ft.learner(method), [("hall", 0.0, "B"), ("B", 0.0, "hall")])
    with pytest.raises(ft.InputError, match=r'"hall".*tdc'):
        learner.step("hall", 1.0, None, terminated=True)
    with pytest.raises(ft.InputError, match=r'"hall".*tdc'):
        learner.learn(ft.Episodes.from_lists([(["C"], 1.0), (["hall", "B", "hall"], 1.0)]))
    assert values_of(learner.learn(ft.Episodes.from_lists([(["D"], 1.0)])).estimate()) == {"D": 1}


@pytest.mark.parametrize(
    ("method", "options"),
    [("td", {"lambda_": 1}), ("td", {"update": "episode"}), ("btd", {}), ("true-online", {"lambda_": 0.5})],
)
def test_divergence_is_an_error_that_stays(method, options, tmp_path):
    episodes = [([0, 1, 0], [0.0, 0.0, 1.0], True)] * 2000
    learner = ft.learner(method, alpha=8.0, **options)
    with pytest.raises(ft.DivergenceError, match="smaller alpha"):
        fed(learner, as_steps(episodes))
    uses = (
        lambda: learner.value(0),
        lambda: learner.step(0, 0.0, 1),
        lambda: learner.save(tmp_path / "learner"),
        learner.estimate,
        lambda: fitted(episodes, method, alpha=8.0, **options),
    )
    for use in uses:
        with pytest.raises(ft.DivergenceError):
            use()


def test_rewards_that_would_overflow_are_refused():
    with pytest.raises(ft.DivergenceError, match="overflow"):
        fitted([(["A", "B"], [1.5e308, 1.5e308], True)], "tdc")


@dataclass
class Batches:
    parts: list
    origin = ft.Episodes.from_lists([(["A"], 0.0)]).origin

    def fold(self, summarise):
        return sum(map(summarise, self.parts[1:]), summarise(self.parts[0]))

    def batches(self):
        yield from self.parts


def test_a_log_that_fails_halfway_leaves_a_learner_that_says_so():
    learner = ft.learner("td-1n")
    with pytest.raises(ft.InputError, match="twice"):
        learner.learn(Batches([ft.Episodes.from_lists([(path, 1.0)]) for path in (["A"], ["B", "B"])]))
    with pytest.raises(ft.ForetellError, match="half updated"):
        learner.value("A")


@pytest.mark.parametrize("method", ["tdc-plus", "td", "lstd"])
def test_fit_over_batches_with_their_own_labels(method):
    episodes = random_log(60, seed=4, states=30)
    parts = Batches([as_log(episodes[first : first + 7]) for first in range(0, 60, 7)])
    split = ft.Estimate(fit_log(parts, method, Settings()), parts.origin, method, Settings())
    whole = ft.fit(as_log(episodes), method)
    assert values_of(split) == close(values_of(whole))
    assert named_steps(split) == named_steps(whole)


def named_steps(estimate):
    keys, (source, target, counts, _) = estimate.values.labels.keys, estimate.values.transitions
    return {(keys[i], keys[j]): count for i, j, count in zip(source, target, counts, strict=True)}


def test_steps_go_on_from_a_log_with_several_state_columns():
    frame = pl.DataFrame({"episode": [1, 1], "base": ["a", "b"], "outs": [0, 1], "reward": [0.0, 2.0]})
    learner = ft.learner("tdc").learn(ft.read(frame, state=["base", "outs"]))
    fed(learner, [(("c", 2), 1.0, ("b", 1)), (("b", 1), 4.0, None, True)])
    assert learner.estimate().table["base", "value"].rows() == [("a", 2.0), ("b", 3.0), ("c", 4.0)]


def test_numbers_from_steps_meet_the_text_of_a_file():
    learner = ft.learner("tdc").learn(ft.Episodes.from_lists([(["1"], 1.0), (["2"], 2.0)]))
    fed(learner, [(3, 2.0, None, True), ("3", 4.0, None, True)]).estimate()
    fed(learner, [(2, 0.0, None, True)]).learn(ft.Episodes.from_lists([(["3"], 6.0)]))
    assert values_of(learner.estimate()) == close({"1": 1, "2": 1, "3": 4})


def test_states_that_only_look_alike_stay_apart(tmp_path):
    fed(ft.learner("tdc"), [(1, 1.0, None, True), ((np.int64(1), "a"), 2.0, None, True)]).save(tmp_path / "learner")
    learner = fed(ft.load(tmp_path / "learner"), [("1", 3.0, None, True), (np.int64(1), 0.0, None, True)])
    assert values_of(learner.estimate()) == {1: 0.5, (1, "a"): 2, "1": 3}
    assert "(1, 'a')" in learner.estimate().table["state"]


def test_cutting_back_is_counted_and_can_leave_a_null():
    episodes = [(["A", "B"], [0.0, 1.0], True), (["A", "C"], [0.0, 0.0], False)]
    assert fitted(episodes, "tdc") == {"A": 1, "B": 1}
    estimate = ft.fit(as_log([*episodes, episodes[1]]), "tdc")
    assert values_of(estimate) == {"B": 1}
    assert "cut back" in estimate.summary


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("tdd", {}, 'Did you mean "td'),
        ("td", {"alpha": -0.1}, "alpha"),
        ("td", {"alpha": "fast"}, "1/n"),
        ("td", {"alpha": "1/n", "decay": 1}, "decay"),
        ("td", {"lambda_": 1.5}, "lambda"),
        ("td", {"trace": "replace"}, "replacing"),
        ("td", {"update": "epsiode"}, "episode"),
        ("td", {"initial": math.nan}, "initial"),
        ("td", {"discount": 2}, "discount"),
        ("tdc", {"alpha": 0.1}, "nothing to tune"),
        ("tdc-plus", {"refresh": 1.5}, "refresh"),
    ],
)
def test_bad_options(method, options, words):
    with pytest.raises(ft.InputError, match=words):
        ft.learner(method, **options)


def test_a_saved_learner_whose_arrays_do_not_fit_is_refused(tmp_path):
    for name, states in (("small", 2), ("large", 30)):
        ft.learner("tdc").learn(as_log(random_log(50, seed=0, states=states))).save(tmp_path / name)
    with (
        zipfile.ZipFile(tmp_path / "small") as small,
        zipfile.ZipFile(tmp_path / "large") as large,
        zipfile.ZipFile(tmp_path / "mixed", "w") as mixed,
    ):
        for member in large.namelist():
            mixed.writestr(member, (small if member.endswith(".arrow") else large).read(member))
    with pytest.raises(ft.InputError, match="damaged"):
        ft.load(tmp_path / "mixed")


@pytest.mark.parametrize(
    ("method", "options"), [("td", {"alpha": 0.01, "lambda_": 0.95}), ("true-online", {}), ("hl", {})]
)
def test_long_interleaved_episodes_on_states_of_their_own_leave_each_other_alone(method, options, tmp_path):
    rng = np.random.default_rng(1)
    episodes = [
        ((100 * k + rng.integers(100, size=2500)).tolist(), rng.normal(size=2500).tolist(), k < 2) for k in range(3)
    ]
    steps = interleaved(episodes)
    fed(ft.learner(method, discount=0.99, **options), steps[:5000]).save(tmp_path / "learner")
    found = fed(ft.load(tmp_path / "learner"), steps[5000:]).estimate().table
    assert_frame_equal(found, ft.fit(as_log(episodes), method, discount=0.99, **options).table, rel_tol=1e-8)


@pytest.mark.parametrize("method", ["td", "tdc-plus"])
def test_a_version_1_file_still_resumes(method):
    """Each file holds its method, with the defaults, after the steps `before`."""
    before = [("A", 1.0, "B"), ("B", 2.0, None, True), ("A", 0.5, "C")]
    after = [("C", 0.0, "B"), ("B", 4.0, None, True)]
    resumed = fed(ft.load(Path(__file__).parent / "saved" / f"{method}.foretell"), after)
    assert values_of(resumed.estimate()) == close(values_of(fed(ft.learner(method), before + after).estimate()))
