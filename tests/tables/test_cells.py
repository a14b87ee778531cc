from datetime import date, datetime

import polars as pl
import pytest
from logs.loaded import all_rows

from foretell import InputError
from foretell.reading.tables.columns import Column, Kind
from foretell.reading.tables.source import open_tables


@pytest.fixture
def column(saved):
    def read(cells, kind, separator=",", **dialect):
        text = f"id{separator}cell\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
        return all_rows(open_tables(saved(text), **dialect), {"cell": Column("cell", kind)}).frame["cell"].to_list()

    return read


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["1.234", "-2e3", " +.5 "], ",", [1.234, -2000, 0.5]),
        (["1,234", "1,234,567.5"], ",", [1234, 1234567.5]),
        (["1.234", "0,5"], ";", [1234, 0.5]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1.234", "1.234,5"], "\t", [1234, 1234.5]),
        (["1 234,5", "12\u202f000"], ";", [1234.5, 12000]),
        (["1'234.5", "12,34,567"], ",", [1234.5, 1234567]),
        (["$5", "-$1,200.50", "($3)", "−2", "50%"], ",", [5, -1200.5, -3, -2, 0.5]),
        (["0"] * 20 + ["1,234"] + ["0"] * 5 + ["0,5"], "\t", [0] * 20 + [1.234] + [0] * 5 + [0.5]),
    ],
)
def test_numbers(cells, separator, numbers, column, any_blocks):
    assert column(cells, Kind.NUMBER, separator) == numbers


@pytest.mark.parametrize(
    ("cell", "separator", "point", "comma"), [("1,234", ",", 1234, 1.234), ("1.234", ";", 1.234, 1234)]
)
def test_an_ambiguous_mark_is_refused(cell, separator, point, comma, column):
    with pytest.raises(InputError, match=f"row 3: .*{cell}.*--decimal"):
        column(["7", cell], Kind.NUMBER, separator)
    assert [column([cell], Kind.NUMBER, separator, decimal=mark) for mark in ".,"] == [[point], [comma]]


@pytest.mark.parametrize("cells", [["0.5", "0,5"], ["$1", "€1"], ["1,2,3"], ["1 2"], ["-"]])
def test_what_is_no_number_is_refused(cells, column):
    with pytest.raises(InputError, match="not a number"):
        column(cells, Kind.NUMBER)


def test_true_and_false(column):
    assert column(["TRUE", " no", "Yes", "0", "1.0", "f"], Kind.FLAG) == [True, False, True, False, True, False]
    assert column(["yes", "2.5", "False"], Kind.OUTCOME) == [1, 2.5, 0]
    with pytest.raises(InputError, match="neither true nor false"):
        column(["1", "2"], Kind.FLAG)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-14 17:05",
        "2024-03-14T17:05:00Z",
        "2024-03-14T18:05:00.000+01:00",
        "2024-03-14 12:05:00 -0500",
        "2024-03-14 19:05:00+02",
        "2024-03-14 17:05:00 UTC",
        "2024-03-14 18:05 CET",
        "2024-03-14T18:05+01:00[Europe/Berlin]",
        "2024/03/14 17:05:00.000",
        "2024-03-14 17:05:00,000",
        "20240314T170500",
        "14.03.2024 17:05",
        "14/3/24 17:05",
        "3/14/2024 5:05:00 PM",
        "3/14/24, 5:05\u202fpm",
        "14-Mar-24 17:05",
        "14 March 2024 17:05",
        "March 14th, 2024 at 5:05 p.m.",
        "Thu, 14 Mar 2024 17:05:00 GMT",
        "Thu Mar 14 17:05:00 2024",
        "14/Mar/2024:17:05:00 +0000",
        " 2024-03-14 17:05:00 ",
    ],
)
def test_times(cell, column):
    assert column([cell], Kind.ORDER) == [datetime(2024, 3, 14, 17, 5)]


@pytest.mark.parametrize("cell", ["2005-04", "04/2005", "Apr 2005", "2005-4-1", "1 April 2005", "01APR2005", "2005Q2"])
def test_dates_and_months(cell, column):
    assert column([cell], Kind.ORDER) == [datetime(2005, 4, 1)]


def test_one_late_date_settles_day_and_month(column, any_blocks):
    early = ["01/02/2024"] * 9
    assert column([*early, "13/02/2024", "2024-02-14"], Kind.ORDER)[0] == datetime(2024, 2, 1)
    assert column([*early, "01/13/2024"], Kind.ORDER)[0] == datetime(2024, 1, 2)
    for given in ("day-first", "%d/%m/%Y"):
        assert column(early, Kind.ORDER, date_format=given)[0] == datetime(2024, 2, 1)
    for cells in (early, ["13/02/2024", *early, "02/13/2024"]):
        with pytest.raises(InputError, match="--date-format"):
            column(cells, Kind.ORDER)


@pytest.mark.parametrize("second", ["2024-03-14 10:00", "2024-02-30 10:00Z", "soon"])
def test_a_time_unlike_the_others_is_refused(second, column, any_blocks):
    with pytest.raises(InputError, match="row 5"):
        column(["2024-03-14 10:00Z"] * 3 + [second], Kind.ORDER)


def test_an_order_keeps_every_digit(column):
    assert column(["1700000000000000001", "1700000000000000002"], Kind.ORDER) == [
        1700000000000000001,
        1700000000000000002,
    ]
    assert column(["20240314"], Kind.ORDER, date_format="%Y%m%d") == [datetime(2024, 3, 14)]


def test_stored_times_come_to_utc():
    noon = pl.Series([datetime(2024, 3, 14, 12)]).dt.replace_time_zone("Europe/Berlin")
    frame = pl.DataFrame({"zoned": noon, "day": [date(2024, 3, 14)]})
    rows = all_rows(open_tables(frame), {name: Column(name, Kind.ORDER) for name in frame.columns})
    assert rows.frame.row(0) == (datetime(2024, 3, 14, 11), datetime(2024, 3, 14))
