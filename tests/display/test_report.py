"""What the report says. test_browser.py checks how it behaves."""

import html
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from display import made
from hypothesis import given
from hypothesis import strategies as st

import foretell as ft
from foretell.display.report import findings, write_report
from foretell.display.report.scale import Scale
from foretell.display.view import View
from foretell.methods.method import Settings


def headline(result):
    return findings.headline(View(result)).striptags()


def words_of(path):
    page = re.sub(r"(?s)<(script|style).*?</\1>", "", path.read_text(encoding="utf-8"))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def test_the_finding_names_the_extremes():
    assert headline(made.funnel()) == 'The chance of reaching "paid" is 80.0% at checkout, against 10.0% at home.'


def test_a_lucky_rare_state_is_not_the_finding():
    result = made.result(["home", "cart", "fluke"], [0.1, 0.5, 1.0], visits=[900, 300, 2])
    assert "50.0% at cart" in headline(result)


def test_overlapping_intervals_are_not_called_a_difference():
    assert "too small to be sure" in headline(made.result(["a", "b"], [0.4, 0.5], margin=0.2))


def test_the_luckiest_of_many_equal_states_is_seldom_called_a_difference():
    draws = np.random.default_rng(0).normal(0.5, 0.01, (40, 500))
    doubts = [headline(made.result([f"s{n}" for n in range(500)], value)).count("too small") for value in draws]
    assert sum(doubts) >= 34


def test_two_groups_are_compared_where_most_episodes_pass():
    result = made.two_groups()
    result.values.episodes[:] = [900, 100, 900, 100]
    assert headline(result) == (
        'At home, the chance of reaching "paid" is 20.0% for arm trial and 10.0% for arm old, '
        "a gap that is unlikely to be luck."
    )
    result.values.episodes[:] = [100, 900, 100, 900]
    assert headline(result).endswith("a gap that could be luck.")


def test_a_step_is_worth_its_reward_plus_the_discounted_next_value_less_this_one():
    steps = [(0, 1, 50, 3.0), (1, 2, 40, 0.0), (2, 0, 60, 4.5), (0, 2, 1, 99.0)]
    result = made.result(["a", "b", "c"], [1.0, 2.0, 3.0], chance=False, steps=steps)
    gains, losses = findings.steps(View(replace(result, settings=Settings(discount=0.5))))
    assert [step[:4] for step in gains] == [("a", "b", "+3.00", "50 times"), ("c", "a", "+2.00", "60 times")]
    assert [step[:4] for step in losses] == [("b", "c", "-0.50", "40 times")]


def test_the_page_holds_each_part_and_no_folder_or_id(tmp_path):
    result = made.funnel()
    result.origin = replace(result.origin, sources=("/private/log.csv",), notes=("All ended.",), warnings=("Odd.",))
    sample = ft.Episodes.from_lists([(["home", "pricing", "checkout"], 1.0)])
    write_report(tmp_path / "report.html", result, held_out=made.HELD_OUT, sample=sample)
    words = words_of(tmp_path / "report.html")
    assert "From 1,200 episodes, 34 of them unfinished, in log.csv. Odd." in words
    assert "pricing * → checkout 150 times +55.0" in words
    assert "home 10.0% pricing 25.0% checkout 80.0% How it ended 100.0%" in words
    assert "the dots miss it by 4.0 percentage points" in words
    assert "pricing 26.0% 20.0% 500" in words
    assert "All ended." in words
    assert "private" not in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("margin", [None, 0.0, 1e6])
@pytest.mark.parametrize("value", [[np.nan] * 4, [0.0] * 4, [-5.0] * 4, [1e-15, 0, 1e15, np.nan], [3.0] + [np.nan] * 3])
@pytest.mark.parametrize("labels", [list("abcd"), {"x": [0, 0, 1, 1], "y": [0, 1, 0, 1]}])
@pytest.mark.filterwarnings("error")
def test_odd_values_leave_no_trace_of_nan(tmp_path, labels, value, margin):
    result = made.result(labels, value, chance=False, margin=margin, steps=[(0, 1, 5, 0), (1, 2, 5, 0)])
    write_report(tmp_path / "report.html", result, held_out=made.HELD_OUT[:0])
    assert not re.search(r"\bnan\b|\binf\b|[:\[,]NaN|None", (tmp_path / "report.html").read_text(encoding="utf-8"))


@given(st.lists(st.floats(-1e12, 1e12).map(lambda number: round(number, 9)), min_size=1, max_size=4))
def test_a_scale_holds_its_numbers_between_a_few_ticks(numbers):
    scale = Scale.around(np.array(numbers))
    slack = 1e-6 * scale.step
    assert scale.low - slack <= min(numbers) and max(numbers) <= scale.high + slack
    assert 3 <= len(scale.ticks) <= 7


def test_the_report_does_not_import_matplotlib(tmp_path):
    program = (
        "import sys; from display import made; from foretell.display.report import write_report;"
        "write_report(sys.argv[1], made.funnel()); print('matplotlib' in sys.modules)"
    )
    command = [sys.executable, "-c", program, tmp_path / "report.html"]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True).strip() == "False"
