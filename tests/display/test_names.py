"""How states are named in sentences and on axes."""

from dataclasses import replace

import polars as pl
import pytest
from display import made

from foretell.display.bins import readable
from foretell.display.view import View


@pytest.mark.parametrize(
    ("labels", "written"),
    [
        (["< 8.33333", "[8.33333, 16.6667)", "≥ 16.6667"], ["< 8.33", "8.33–16.7", "≥ 16.7"]),
        (["[1.0001, 1.0002)", "[1.0002, 1250.25]"], ["1.0001–1.0002", "1.0002–1250.2"]),
        (["[-5, 0)", "[0, 12345)", "other"], ["-5 to 0", "0–12345", "other"]),
    ],
)
def test_bins_keep_the_digits_that_tell_them_apart(labels, written):
    assert readable(pl.Series(labels, dtype=pl.Enum(labels))).to_list() == written


def test_text_that_looks_like_a_bin_is_left_alone():
    assert readable(pl.Series(["[1.23456, 2)"])).to_list() == ["[1.23456, 2)"]


def test_bare_numbers_carry_the_name_of_their_column():
    assert View(made.result({"pitcher": ["Lee"], "outs": ["2"]}, [0.1])).names([0]) == ["Lee, outs 2"]


def test_earlier_states_follow_the_word_after_and_the_group_comes_last():
    result = made.result({"arm": ["a", "b"], "page": ["cart", "home"], "page_lag1": ["home", None]}, [0, 1], by="arm")
    result.origin = replace(result.origin, options={"history": 1})
    assert View(result).names([0, 1]) == ["cart after home (a)", "home (b)"]
