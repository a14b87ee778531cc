import io

import numpy as np
import polars as pl
import pytest
from display import made
from matplotlib import pyplot, rc_context
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch

import foretell as ft

plots = ft.plots


@pytest.fixture
def ax():
    return Figure().add_subplot()


def tick_labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def svg_of(ax):
    page = io.StringIO()
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(page, format="svg")
    return page.getvalue()


def test_values_are_dots_with_their_intervals(ax):
    assert plots.values(made.funnel(), ax) is ax
    assert tick_labels(ax.yaxis) == ["checkout", "pricing *", "home", "limbo"]
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), [0.8, 0.25, 0.1, np.nan])
    np.testing.assert_allclose(ax.collections[0].get_segments()[0], [[0.78, 0], [0.82, 0]], atol=1e-12)


def test_groups_share_a_row(ax):
    plots.values(made.two_groups(), ax)
    assert tick_labels(ax.yaxis) == ["cart", "home"]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["old", "trial"]
    assert [list(line.get_xdata()) for line in ax.lines] == [[0.61, 0.1], [0.6, 0.2]]


def test_many_numbers_become_a_line(ax):
    plots.values(made.result({"n": [str(n) for n in range(100_000)]}, np.arange(100_000) / 100_000), ax)
    x, y = ax.lines[0].get_data()
    assert len(x) == 2000 and (np.diff(x) > 0).all()
    np.testing.assert_allclose(y, x / 100_000)


def test_a_heat_map_puts_the_first_column_down_the_side(ax):
    plots.best(made.result({"bases": ["b", "a", "a"], "outs": ["10", "10", "2"]}, [0.1, 0.2, 0.3]), ax)
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), [[0.3, 0.2], [np.nan, 0.1]])
    assert (tick_labels(ax.yaxis), tick_labels(ax.xaxis)) == (["a", "b"], ["2", "10"])


def test_bins_are_coordinates_and_an_empty_bin_keeps_its_place(ax):
    x = pl.Series(["west", "east"], dtype=pl.Enum(["west", "middle", "east"]))
    y = pl.Series(["south", "north"], dtype=pl.Enum(["south", "north"]))
    plots.heat_map(made.result({"along": x, "up": y}, [0.1, 0.9]), ax)
    expected = [[np.nan, np.nan, 0.9], [0.1, np.nan, np.nan]]
    np.testing.assert_array_equal(ax.images[0].get_array().filled(np.nan), expected)


def test_a_heat_map_of_one_group(ax):
    result = made.result({"arm": ["a", "b", "b"], "row": [0, 0, 0], "seat": [0, 0, 1]}, [0.1, 0.2, 0.3], by="arm")
    assert plots.heat_map(result, ax, group="b").images[0].get_array().tolist() == [[0.2, 0.3]]
    with pytest.raises(ft.InputError, match="group="):
        plots.heat_map(result, ax)


def test_features_and_levels_are_no_heat_map(ax):
    result = made.result({"feature": ["f", "f", "g", "g"], "level": ["0", "1", "0", "1"]}, [0.1] * 4, model=object())
    assert not plots.best(result, ax).images
    assert tick_labels(ax.yaxis) == ["f: 0", "f: 1", "g: 0", "g: 1"]


def test_the_graph_draws_each_step_between_two_states(ax):
    plots.graph(made.funnel(), ax)
    assert [text.get_text() for text in ax.texts[::2]] == ["checkout", "pricing", "home", "limbo"]
    arcs = [patch.get_path().vertices for patch in ax.patches if isinstance(patch, PathPatch)]
    rows = [(round(points[0, 1]), round(points[-1, 1])) for points in arcs]
    assert rows == [(2, 3), (0, 1), (1, 2), (1, 0), (2, 1)]


def test_a_graph_says_when_it_leaves_states_out(ax):
    assert plots.graph(made.funnel(), ax, limit=3).get_xlabel().endswith("the 3 most visited of 4 states")
    assert "most visited" not in plots.graph(made.funnel(), ax).get_xlabel()


def test_an_episode_follows_its_states_to_its_outcome(ax):
    log = ft.Episodes.from_lists([(["pricing"], 0.0), (["home", "unseen", "checkout"], 1.0)])
    plots.episode(made.funnel(), log, 1, ax)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), [0.1, np.nan, 0.8])
    assert ax.lines[1].get_ydata()[-1] == 1
    assert tick_labels(ax.xaxis) == ["home", "unseen", "checkout", "outcome"]
    with pytest.raises(ft.InputError, match='no episode "7"'):
        plots.episode(made.funnel(), log, 7, ax)


def test_an_unfinished_episode_has_no_outcome(ax):
    plots.episode(made.funnel(), ft.Episodes.from_lists([(["home", "pricing"], None)]), 0, ax)
    assert tick_labels(ax.xaxis) == ["home", "pricing"]


def test_calibration_has_equal_axes(ax):
    plots.calibration(made.HELD_OUT, ax)
    assert ax.lines[0].get_xydata().tolist() == [[0.1, 0.12], [0.7, 0.6]]
    assert ax.get_xlim() == ax.get_ylim()


def test_learning_curves_have_a_line_per_setting(ax):
    table = pl.DataFrame({"method": ["td", "td", "mc", "mc"], "trial": [2, 1, 1, 2], "rmse": [0.1, 0.3, 0.4, 0.2]})
    plots.learning_curves(table.with_columns(std_error=0.01), ax)
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[1, 0.3], [2, 0.1]], [[1, 0.4], [2, 0.2]]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["td", "mc"]
    with pytest.raises(ft.InputError, match='no column "rmse"'):
        plots.learning_curves(table.drop("rmse"), ax)


@pytest.mark.parametrize("plot", ["values", "groups", "heat_map", "graph", "episode", "learning_curves"])
def test_labels_stay_text(ax, plot):
    labels = [r"$\frac$", "<script>alert(1)</script>"]
    flat = made.result({r"$\bad$": labels}, [0.1, 0.2], steps=[(0, 1, 5, 0)])
    crossed = {r"$\bad$": labels, r"$\worse$": labels}
    curves = pl.DataFrame({"method": labels, "trial": [1, 2], "rmse": [1, 2]})
    {
        "values": lambda: plots.values(flat, ax),
        "groups": lambda: plots.values(made.result(crossed, [0.1, 0.2], by=r"$\bad$"), ax),
        "heat_map": lambda: plots.heat_map(made.result(crossed, [0.1, 0.2]), ax),
        "graph": lambda: plots.graph(flat, ax),
        "episode": lambda: plots.episode(flat, ft.Episodes.from_lists([(labels, 1.0)]), 0, ax),
        "learning_curves": lambda: plots.learning_curves(curves, ax),
    }[plot]()
    assert r">$\frac$<" in svg_of(ax) and "&lt;script&gt;alert(1)&lt;/script&gt;" in svg_of(ax)


def test_a_plot_without_axes_makes_its_own_figure():
    ax = plots.best(made.result(["a"], [np.nan], margin=None))
    pyplot.close(ax.figure)
    assert "by page" in svg_of(ax)
