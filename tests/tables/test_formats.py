"""Random logs written in every format, by writers that share nothing with the readers."""

import csv
import gzip
import io
import json
import random
import unicodedata
from datetime import datetime, timedelta
from xml.sax.saxutils import quoteattr

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import foretell as ft

HEADER = ("case:concept:name", "time:timestamp", "concept:name", "reward")


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([HEADER, *rows])
    return text.getvalue().encode()


def as_objects(rows):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def as_parquet(rows):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(as_objects(rows)), file)
    return file.getvalue()


def as_workbook(rows, sheets=("log",)):
    file = io.BytesIO()
    options = {"default_date_format": "yyyy-mm-dd hh:mm", "strings_to_formulas": False, "in_memory": True}
    with xlsxwriter.Workbook(file, options) as book:
        book.set_properties({"created": datetime(2024, 1, 1)})
        for name in sheets:
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, "A title")
            for at, row in enumerate([HEADER, *rows], 2):
                sheet.write_row(at, 1, row)
    return file.getvalue()


def as_xes(rows):
    traces = {}
    for episode, time, state, reward in rows:
        traces.setdefault(episode, []).append(
            f'<event><string key="concept:name" value={quoteattr(state)}/><float key="reward" value="{reward}"/>'
            f'<date key="time:timestamp" value="{time.isoformat()}+00:00"/></event>'
        )
    body = "".join(
        f'<trace><string key="concept:name" value={quoteattr(episode)}/>{"".join(events)}</trace>'
        for episode, events in traces.items()
    )
    return f'<?xml version="1.0" encoding="UTF-8"?><log xes.version="1.0">{body}</log>'.encode()


FILES = {
    "log.csv": as_text,
    "log.csv.gz": lambda rows: gzip.compress(as_text(rows, delimiter=";", quoting=csv.QUOTE_ALL), mtime=0),
    "log.tsv": lambda rows: as_text(rows, delimiter="\t"),
    "log.jsonl": lambda rows: "\n".join(json.dumps(row, default=str) for row in as_objects(rows)).encode(),
    "log.json": lambda rows: json.dumps(as_objects(rows), default=str).encode(),
    "log.parquet": as_parquet,
    "log.xlsx": as_workbook,
    "log.xes": as_xes,
    "log.xes.gz": lambda rows: gzip.compress(as_xes(rows), mtime=0),
}
FRAMES = {
    "pandas": lambda rows: pd.DataFrame(as_objects(rows)).astype({HEADER[2]: "category"}).set_index(HEADER[0]),
    "polars": lambda rows: pl.DataFrame(as_objects(rows)),
    "lazy": lambda rows: pl.LazyFrame(as_objects(rows)),
    "arrow": lambda rows: pa.Table.from_pylist(as_objects(rows)),
}

names = st.sampled_from(["007", "7", "1.10", "NA", "null", "=A1", "true"]) | st.text(
    "ab1,;|\"'<& é日", min_size=1, max_size=6
).filter(lambda name: name == unicodedata.normalize("NFC", name.strip()))
rewards = st.floats(-1e9, 1e9).map(lambda reward: float(f"{reward:.14g}") if abs(reward) > 1e-30 else 0.5)
logs = st.dictionaries(names, st.lists(st.tuples(names, rewards), min_size=1, max_size=4), min_size=1, max_size=5)


def rows_of(log):
    """Each episode newest first, so that the times must be understood."""
    return [
        (episode, datetime(2024, 1, 1) + timedelta(hours=13 * step), state, reward)
        for episode, visits in log.items()
        for step, (state, reward) in reversed(list(enumerate(visits)))
    ]


def episodes_of(log):
    visits = [(log.labels.keys[state], reward) for state, reward in zip(log.states, log.rewards, strict=True)]
    return {name: visits[log.offsets[at] : log.offsets[at + 1]] for at, name in enumerate(log.ids.to_series())}


@pytest.mark.parametrize("form", [*FILES, *FRAMES])
@settings(max_examples=20)
@given(log=logs)
def test_every_format_gives_the_same_episodes_back(form, log, saved):
    source = saved(FILES[form](rows_of(log)), form) if form in FILES else FRAMES[form](rows_of(log))
    assert episodes_of(ft.read(source, decimal=".")) == log


SMALL = {"u1": [("home", 0.5), ("cart", 1.0)], "u2": [("home", -2.0)], "u3": [("cart", 0.0), ("home", 3.25)]}


@pytest.mark.parametrize("form", FILES)
def test_mutated_bytes_give_a_result_or_a_clean_error(form, saved):
    whole, choices, refused = FILES[form](rows_of(SMALL)), random.Random(0), 0
    for _ in range(60):
        data = bytearray(whole)
        for _ in range(choices.randint(1, 3)):
            at = choices.randrange(len(data))
            data[at : at + choices.choice([0, 1, 1, 9])] = choices.choice(
                [b"", b'"', b"\n", b",", choices.randbytes(1)]
            )
        path = saved(bytes(data), form)
        try:
            assert len(ft.read(path)) > 0
        except ft.InputError as error:
            assert form in str(error)
            refused += 1
    assert refused


def test_sheets(saved):
    path = saved(as_workbook(rows_of(SMALL), sheets=("March", "April")), "log.xlsx")
    assert episodes_of(ft.read(path, sheet="april")) == episodes_of(ft.read(path, sheet=1)) == SMALL
    with pytest.raises(ft.InputError, match=r'"March", "April".*--sheet'):
        ft.read(path)
    with pytest.raises(ft.InputError, match='Did you mean "April"'):
        ft.read(path, sheet="Apil")


def test_a_stray_cell_in_a_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "episode")
        sheet.write("ZZ1000000", "x")
    with pytest.raises(ft.InputError, match="ZZ1000000"):
        ft.read(tmp_path / "log.xlsx")


def test_json_lines_with_a_late_key_and_mixed_types(saved, any_blocks):
    text = '{"episode": 1, "state": "A"}\n\n' * 9 + '{"episode": "1", "state": 2, "outcome": true, "note": NaN}\n'
    assert ft.fit(saved(text, "log.jsonl"), "mc")["A"] == 1
    with pytest.raises(ft.InputError, match="row 20"):
        ft.read(saved(text + "{oops\n", "log.jsonl"))


def test_numbers_in_parquet_meet_the_same_text_in_a_csv(saved, events):
    frame = pl.DataFrame({"episode": [7], "state": [1], "reward": [2]})
    assert events([frame, saved("state,episode,reward\n1,7,3\n")]) == [("7", "1", 2), ("7", "1", 3)]


def test_binary_ids(events):
    assert events(pl.DataFrame({"episode": [b"\xff\0"], "state": ["A"], "reward": [1]})) == [("ff00", "A", 1)]


def test_pandas_columns_that_polars_has_no_type_for(events):
    frame = pd.DataFrame({"episode": [1, "b"], "state": pd.cut([1, 9], [0, 5, 10]), "reward": [1, 2], 5: [{}, len]})
    assert events(frame) == [("1", "(0, 5]", 1), ("b", "(5, 10]", 2)]
