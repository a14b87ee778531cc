import pytest

import foretell as ft


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((["A", "B"], [0, 1], [3]), "add up to 3"),
        ((["A", "B"], [0, 1], [2, 0]), r"lengths\[1\]"),
        ((["A", "B"], [0], [2]), "rewards has 1"),
        ((["A", "B"], [0, float("nan")], [2]), r"rewards\[1\]"),
        ((["A", "B"], [0, "x"], [2]), "rewards must hold numbers"),
        ((["A", None], [0, 1], [2]), r"states\[1\]"),
        ((["A"], [0], [1], [2]), "finished"),
        ((["A"], [0], [1], None, [-1]), "negative"),
        (([], [], []), "no rows"),
    ],
)
def test_bad_arrays_are_named(arguments, words):
    with pytest.raises(ft.InputError, match=words):
        ft.Episodes.from_arrays(*arguments)
