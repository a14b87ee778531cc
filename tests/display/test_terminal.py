import io
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from display import made
from rich.cells import cell_len

from foretell import progress
from foretell.display import terminal
from foretell.display.numbers import Digits
from foretell.display.results import as_html, as_text, show
from foretell.display.summary import summary
from foretell.methods.method import Settings


def body(result):
    """The words of each row of the table."""
    return [line.split() for line in as_text(result).split("\n\n")[1].splitlines()[1:]]


def test_the_table_of_a_funnel():
    assert as_text(made.funnel()).splitlines() == [
        'Chance of reaching "paid", by page',
        "",
        "page       value                    95% interval     mc     ce  visits  episodes",
        "checkout   80.0%  ██████████████  78.0% to 82.0%  80.0%  80.0%     150       150",
        "pricing *  25.0%  ████▍           23.0% to 27.0%  26.0%  20.0%     500       500",
        "home       10.0%  █▊               8.0% to 12.0%  10.0%  10.0%   1,200     1,200",
        "limbo          –                               –      –      –       0         0",
        "",
        "* History matters: what follows also depends on how an episode got here.",
        "  The value leans on what really followed (mc), not on a Markov chain (ce).",
        "– The log cannot give this value.",
    ]


@pytest.mark.parametrize(
    ("labels", "first_cells"),
    [
        ({"status": ["10", "-2", "9"]}, ["-2", "9", "10"]),
        ({"age": pl.Series(["old", "young", "mid"], dtype=pl.Enum(["young", "mid", "old"]))}, ["young", "mid", "old"]),
        ({"bases": ["c", "a", "b"], "outs": [0, 0, 0]}, ["a", "b", "c"]),
        ({"page": ["c", "a", "b"]}, ["b", "a", "c"]),
    ],
)
def test_names_are_ranked_by_value_and_all_else_by_label(labels, first_cells):
    assert [row[0] for row in body(made.result(labels, [0.1, 0.2, 0.3]))] == first_cells


def test_two_groups_stand_together_with_their_difference():
    text = as_text(made.two_groups())
    assert [" ".join(row[:2]) for row in body(made.two_groups())] == [
        "cart old",
        "cart trial",
        "home old",
        "home trial",
    ]
    assert "+10.0 (+7.0 to +13.0)" in text and "trial minus old, in percentage points" in text


def test_a_long_table_keeps_the_most_visited(capsys):
    show(made.result({"n": range(200)}, np.full(200, 0.5), visits=np.arange(200)), None, None)
    _, table, note = capsys.readouterr().out.split("\n\n")
    assert [int(line.split()[0]) for line in table.splitlines()[1:]] == list(range(150, 200))
    assert "50 most visited of 200 states" in note and "--format csv" in note


def test_long_and_wide_labels_fit_80_columns_and_no_number_is_cut():
    text = as_text(made.result(["a/very/long/address/" * 8, "結果" * 40], [12345.6, -0.5], chance=False, margin=1000))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "11,346 to 13,346" in text


def test_labels_stay_text():
    result = made.result(made.HOSTILE, np.linspace(0, 1, len(made.HOSTILE)))
    assert "[bold red]x[/]" in as_text(result) and r"\x1b[2Jwiped" in as_text(result)
    assert "<script" not in as_html(result) and "&lt;script&gt;alert(1)" in as_html(result)


def test_a_result_without_intervals_or_values_still_prints():
    assert body(made.result(["a"], [np.nan], margin=None)) == [["a", "–", "100", "100"]]


def test_states_that_never_occurred_are_left_out():
    result = made.result(["a", "b", "c"], [0.1, np.nan, 0.3], absent=np.array([False, True, False]))
    assert [row[0] for row in body(result)] == ["c", "a"]
    assert "2 states" in summary(result)[0] and "most visited" not in as_text(result)


def test_a_result_with_no_state_prints_its_headings():
    assert as_text(made.result({"page": pl.Series([], dtype=pl.String)}, [])).endswith("value  visits  episodes")


def test_a_discounted_chance_is_no_percentage():
    text = as_text(replace(made.funnel(), settings=Settings(discount=0.9)))
    assert "discount 0.9" in text and "0.800" in text


@pytest.mark.parametrize(
    ("numbers", "percent", "written"),
    [
        ([0.0, 0.0001, 0.5, 0.6, 0.99999, 1.0], True, ["0.0%", "<0.1%", "50.0%", "60.0%", ">99.9%", "100.0%"]),
        ([0.003, 0.006, 0.4], True, ["0.30%", "0.60%", "40.00%"]),
        ([-1e-9, 22.04, 30.0], False, ["0.0", "22.0", "30.0"]),
        ([1000.1, 1000.3], False, ["1,000.10", "1,000.30"]),
        ([2e-12, 3e15, np.nan], False, ["0", "3e+15", "–"]),
        ([2e-12, 3e-12], False, ["2e-12", "3e-12"]),
    ],
)
def test_digits(numbers, percent, written):
    assert list(map(Digits.suiting(numbers, percent), numbers)) == written


def test_the_summary():
    result = made.funnel()
    result.origin = replace(result.origin, notes=("All have ended.",), warnings=("Odd\x1b label.",))
    result.settings = Settings(options={"lambda_": 0.9})
    assert summary(result) == [
        "Read log.csv: 5,000 rows, 1,200 episodes (34 unfinished), 4 states.",
        "Using episode: user; state: page.",
        "Method auto, lambda 0.9.",
        "All have ended.",
        r"Warning: Odd\x1b label.",
    ]


def test_messages_stay_text(capsys):
    terminal.say("[red]a\x1b[0m\rb\nc")
    assert capsys.readouterr() == ("", "[red]a\\x1b[0m\\rb\nc\n")


@pytest.mark.parametrize(("is_terminal", "patience", "drawn"), [(True, 0, True), (True, 60, False), (False, 0, False)])
def test_only_long_work_on_a_terminal_gets_a_bar(monkeypatch, is_terminal, patience, drawn):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(terminal, "_PATIENCE_SECONDS", patience)
    with terminal.progress_bar():
        if drawn:
            progress.listener.get()._timer.join()
        progress.report("Reading [/log].csv", 1, 4)
    assert ("Reading [/log].csv" in screen.getvalue()) == ("25%" in screen.getvalue()) == drawn
    assert progress.listener.get() is None
