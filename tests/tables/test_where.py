import polars as pl
import pytest

from foretell import InputError

LOG = """episode,state,reward,Day Seen,code,vip,note
a,cart,9,13/01/2024,007,yes,n/a
b, home ,10,02/02/2024,7,no,5
c,cart,"100,5",01/03/2024,x,,
"""


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("reward > 9", "bc"),
        ("10 >= REWARD", "ab"),
        ("reward between 9.5 and 50", "b"),
        ("reward * 2 = 201", "c"),
        ("reward > note", "b"),
        ("state = 'home'", "b"),
        ("state not in ('home', 'select -- from')", "ac"),
        ("upper(state) like 'CA%' and not reward in (9)", "c"),
        ("code = '007'", "a"),
        ("code = 7", "ab"),
        ("code <> 7", "c"),
        ("\"day seen\" >= '2024-02-01'", "bc"),
        ("\"Day Seen\" < date '2024-02-01'", "a"),
        ("extract(month from day_seen) = 3", "c"),
        ("vip", "a"),
        ("vip = false or vip is null", "bc"),
        ("note != 'n/a'", "b"),
        ("true", "abc"),
    ],
)
def test_expressions(where, kept, saved, events):
    assert "".join(episode for episode, *_ in events(saved(LOG), where)) == kept


def test_rows_are_filtered_before_they_are_checked(saved, events):
    assert events(saved("episode,state,reward\n1,A,n/a\n1,,2\n1,B,3\n"), "reward <> 'n/a' and state is not null") == [
        ("1", "B", 3)
    ]


def test_typed_columns(events):
    frame = pl.DataFrame({"episode": [1, 2, 3], "state": [5, 6, 7], "reward": [1.0, float("nan"), 3.0]})
    assert events(frame, "reward > 0 and state <> '7'") == [(1, 5, 1)]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("rewad > 1", 'Did you mean "reward"'),
        ('state = "cart"', "single quotes"),
        ("reward >", "Cannot use --where"),
        ("reward + 1", "true or false"),
        ("reward > 1000", "no rows for which"),
        ("reward > avg(reward)", "one row only"),
        ("true) from self where (true", "Cannot use --where"),
        ("state in (select state from read_csv('{other}'))", "no query"),
        ("state in (/* ' */ from read_csv('{other}'))", "no query"),
        ("exists (FROM read_csv('{other}'))", "no query"),
    ],
)
def test_refusals(where, message, saved, events):
    with pytest.raises(InputError, match=message):
        events(saved(LOG), where.format(other=saved(LOG, "other.csv")))
