"""A log is packed a piece at a time. Where the cuts fall must change nothing."""

from datetime import datetime, timedelta, timezone

import numpy as np
import polars as pl
import pytest

import foretell as ft
from foretell.episodes.views import buffered_bytes
from foretell.reading.tables import numbering, pieces, times

IDS = {
    "short": lambda n: f"u{n}",
    "long": lambda n: f"a customer whose number is {n:06}",
    "padded": lambda n: f"café {n}",
    "numbers": lambda n: n - 50,
}
LAYOUTS = ["in runs", "interleaved", "runs, then interleaved", "an id comes back", "shuffled"]


@pytest.fixture(autouse=True)
def tiny_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "_SCRAP_ROWS", 16)
    monkeypatch.setattr(pieces, "_MOST_ROWS", 50)
    monkeypatch.setattr(pieces, "_MOST_ROOM", 64)
    monkeypatch.setattr(numbering, "_FIRST_TABLE", 16)
    monkeypatch.setattr(numbering, "_CACHED_KEYS", 30)


def simulated_rows(layout, rng):
    """(episode, step, state, reward), with one episode longer than a piece and steps that outgrow 16 bits."""
    lengths = [*rng.integers(3, 12, 60), 130, *rng.integers(3, 12, 60)]
    rows = [
        (episode, step * (5_000 if episode > 100 else 1), f"state number {rng.integers(45)}", float(rng.integers(9)))
        for episode, length in enumerate(lengths)
        for step in range(length)
    ]
    if layout == "an id comes back":
        rows.append(rows.pop(lengths[0] - 1))
    elif layout == "shuffled":
        rng.shuffle(rows)
    elif layout != "in runs":
        start = 0 if layout == "interleaved" else len(rows) // 2
        rows[start:] = sorted(rows[start:], key=lambda row: row[1])
    return rows


def as_lists(log):
    states, rewards = np.array(log.labels.keys)[log.states], log.rewards
    spans = map(slice, log.offsets[:-1], log.offsets[1:])
    episodes = [list(zip(states[span].tolist(), rewards[span].tolist(), strict=True)) for span in spans]
    return list(zip(log.ids.to_series(), episodes, strict=True))


@pytest.mark.parametrize("form", ["frame", "parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("ids", IDS)
def test_episodes_are_those_that_a_dict_gathers(ids, layout, form, tmp_path):
    rng = np.random.default_rng(0)
    rows = [(IDS[ids](episode), *rest) for episode, *rest in simulated_rows(layout, rng)]
    gathered = {}
    for name, *rest in rows:
        gathered.setdefault(name, []).append(rest)
    expected = [(name, [(state, reward) for _, state, reward in sorted(rest)]) for name, rest in gathered.items()]
    if ids == "padded":
        rows = [(name + " " * (step > 2), step, *rest) for name, step, *rest in rows]
    source = pl.DataFrame(rows, schema=["episode", "step", "state", "reward"], orient="row")
    if form == "parquet":
        source.write_parquet(source := tmp_path / "log.parquet", row_group_size=7 if ids == "short" else 64)
    assert as_lists(ft.read(source)) == expected


def test_equal_ids_are_one_wherever_their_text_is_kept():
    names = [f"a long id that ends in {n // 5}" for n in range(200)] + [
        f"{n // 5} starts a long id" for n in range(200)
    ]
    log = ft.read(pl.DataFrame({"episode": names, "state": "A", "reward": 0.0}))
    assert log.lengths.tolist() == [5] * 80


@pytest.mark.parametrize("remembered", [1, 4, 1024])
def test_ids_that_share_their_text_are_gathered_as_any_others(remembered, monkeypatch):
    monkeypatch.setattr(numbering, "_RECENT_VIEWS", remembered)
    rng = np.random.default_rng(0)
    owners = np.arange(3000) // 30 + rng.integers(0, 6, 3000)
    spellings = pl.Series([f"a customer whose number is {n // 2:06}" for n in range(220)])  # each is kept twice
    ids = spellings[2 * owners + (rng.random(3000) < 0.1)]
    log = ft.read(pl.DataFrame({"episode": ids, "state": "A", "reward": np.arange(3000.0)}))
    expected = [(name, np.flatnonzero(ids == name).tolist()) for name in ids.unique(maintain_order=True)]
    assert [(name, [reward for _, reward in rows]) for name, rows in as_lists(log)] == expected


def test_ids_do_not_keep_the_text_of_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "_MOST_ROWS", 1 << 17)
    names = [f"a customer whose number is {n // 100:06}" for n in range(50_000)]
    pl.DataFrame({"episode": names, "state": "A", "reward": 0.0}).write_csv(tmp_path / "log.csv")
    assert buffered_bytes(ft.read(tmp_path / "log.csv").ids.to_series()) < len("".join(names)) / 10


def test_short_labels_that_differ_only_by_a_zero_byte_stay_apart():
    labels = ["a", "a\0", "a\0\0", "abcd", "abcd\0", "abcdefghijkl", "abcdefghijk\0"]
    log = ft.read(pl.DataFrame({"episode": 1, "state": labels, "reward": 0.0}))
    assert [log.labels.keys[state] for state in log.states] == labels


@pytest.mark.parametrize("dtype", [pl.Int8, pl.Int64, pl.Float32, pl.Boolean, pl.Date, pl.Duration("us")])
def test_a_typed_label_of_zero_is_not_an_empty_cell(dtype):
    cells = pl.Series([0, 1] * 60 + [None, 0, 1]).cast(dtype)
    log = ft.read(pl.DataFrame({"episode": 1, "kind": cells, "reward": 0.0}), category="kind", order="file")
    assert log.features["kind"].is_null().arg_true().to_list() == [120]
    assert log.features["kind"].drop_nulls().n_unique() == 2


@pytest.mark.parametrize("zones", [(None,), (0,), (1, 2), (-5.5, 0)])
@pytest.mark.parametrize("fractions", [(0,), (123_000,), (123_456, 0, 500_000), (0, 7)])
def test_times_unlike_the_first_are_read_as_exactly(zones, fractions, monkeypatch):
    monkeypatch.setattr(times, "_MANY_CELLS", 1)
    moments = [
        datetime(2025, 3, 1 + n, 12, 0, n, fractions[n % len(fractions)], zone)
        for n in range(24)
        for hours in [zones[n % len(zones)]]
        for zone in [None if hours is None else timezone(timedelta(hours=hours))]
    ]
    text = [each.isoformat(timespec="milliseconds" if fractions == (123_000,) else "auto") for each in moments]
    expected = [(each - (each.utcoffset() or timedelta())).replace(tzinfo=None) for each in moments]
    assert times.time_readings(pl.Series(text), (times.DAY_FIRST,))[times.DAY_FIRST].to_list() == expected
