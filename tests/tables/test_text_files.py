import gzip
import io
import sys

import pytest
from logs.loaded import all_rows

import foretell as ft
from foretell import InputError
from foretell.reading.tables import blocks, source, stored
from foretell.reading.tables.columns import Column, Kind
from foretell.reading.tables.source import open_tables

ROWS = [(f"{number:03}", "NA" if number % 2 else "thé", number / 4) for number in range(12)]
CLEAN = "episode,state,reward\n" + "".join(f"{episode},{state},{reward}\n" for episode, state, reward in ROWS)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
AS_SAVED = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "byte-order mark": "\ufeff" + CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "blank rows": "\n" + CLEAN.replace("009", "\n,,\n  \n009") + "\n\n",
    "title": "Funnel export\n\n" + CLEAN,
    "title with a comma": "Funnel, March 2024\n" + GERMAN,
    "padded titles": "Funnel,,\nBy:,us,\n,,\n" + CLEAN,
    "comment": "# one, two, three, four\n" + CLEAN,
    "repeated header": CLEAN.replace("009", "episode,state,reward\n009"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "names in another case": CLEAN.replace("episode,state,reward", " Episode ,STATE,Reward"),
    "padded labels": CLEAN.replace("NA", " NA\xa0"),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 2),
    "spaces before quotes": CLEAN.replace(",NA,", ', "NA" ,'),
    "unnamed index": "," + CLEAN.rstrip().replace("\n", "\n7,"),
    "short rows": CLEAN.replace("reward", "reward,note"),
    "stray quote": CLEAN.replace("reward", "reward,note").replace("2.25", '2.25,a 5" nail'),
    "line end in a cell": CLEAN.replace("reward", "reward,note").replace("2.25", '2.25,"one\n\ntwo, three"'),
    "unused column twice": CLEAN.replace("reward", "reward,note,note"),
    "totals": CLEAN + "Total,,16.5\n",
    "totals with a count": CLEAN + "Grand total,12,16.5\n\n",
    "unnamed totals": CLEAN + ",,16.5\n",
    "totals on top": CLEAN.replace("000", "TOTAL:,,16.5\n000"),
    "count of rows": CLEAN + "(12 rows)\n",
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_saved_reads_like_a_clean_one(form, saved, events, any_blocks):
    assert events(saved(AS_SAVED[form])) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("episode,state,reward\n\n", "no rows"),
        (CLEAN.replace("state", "stage"), 'no column "state". Did you mean "stage"'),
        (CLEAN.replace("reward", "reward,state"), 'more than one column called "state"'),
        (CLEAN.replace("2.25", "2,25"), "row 11: there are 4 cells under 3"),
        (CLEAN.replace("2.25", "n/a"), 'row 11: column "reward" holds "n/a", which is not a number'),
        (CLEAN.replace("2.25", "inf"), "row 11: .* not a finite number"),
        (CLEAN.replace("009,NA", "009, "), 'row 11: column "state" is empty'),
        (CLEAN.replace("009,NA", '009,"NA'), "row 11: a quote is not closed"),
        ("Title\n\n" + CLEAN.replace("009", "\n"), 'row 14: column "episode" is empty'),
        (CLEAN.replace("009", "Subtotal,,9\n009"), 'row 11: column "state" is empty'),
    ],
)
def test_faults_are_named(text, message, saved, events, any_blocks):
    with pytest.raises(InputError, match=message):
        events(saved(text))


def test_a_footer_is_set_apart_from_a_row_that_is_cut_short(saved, events):
    assert events(saved(CLEAN + "Total,,16.5\n\nExported on Monday\nFor internal use\n")) == ROWS
    with pytest.raises(InputError, match="row 14"):
        events(saved(CLEAN + "Ada Lovelace\n"))


def test_totals_of_a_panel_and_below_one_another(saved, events):
    panel = ft.read(saved("Roll rates\n\nid,2020,2021,outcome\n1,A,B,1\nTotal,2,2,1\n"), panel="2020..2021")
    assert panel.labels.keys == ["A", "B"]
    assert events(saved(CLEAN + "Total,12,16.5\nAverage,1,1.375\n")) == ROWS


def test_names_with_spaces_or_signs_above_a_blank_row(saved):
    assert open_tables(saved("Case ID,Activity Name\n\nu,A\nv,B\n")).columns == ("Case ID", "Activity Name")
    assert len(ft.read(saved("*,^a,reward\n1,A,1\n"), episode="*", state="^a")) == 1
    with pytest.raises(ft.InputError, match="Rename the column"):
        ft.fit(saved("episode,^a$,reward\n1,A,1\n"), state="^a$")


def test_a_totals_row_is_reported_and_a_state_may_be_called_total(saved, events):
    rows = all_rows(open_tables(saved(AS_SAVED["totals"])), {"id": Column("episode", Kind.ID)})
    assert "totals" in rows.notes[0] and "log.csv, row 14" in rows.notes[0]
    assert events(saved(CLEAN + "012,total,1\n"))[-1] == ("012", "total", 1)
    assert len(events(saved(CLEAN + "Total,A,1\nTotal,B,1\n"))) == 14


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(encoding, saved, events, any_blocks):
    path = saved(gzip.compress(CLEAN.encode(encoding)), "log.csv.gz")
    assert events(path, encoding=encoding) == ROWS
    with pytest.raises(InputError, match="--encoding"):
        events(path)


def test_standard_input(monkeypatch, events):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(GERMAN.encode()))))
    assert events("-") == ROWS


def test_paths_and_globs(saved, events, tmp_path):
    for number in (10, 2):
        saved(f"REWARD,state,episode\n{number},A,1\n", f"part{number}.csv")
    assert [reward for *_, reward in events(str(tmp_path / "part*.csv"))] == [2, 10]
    assert events(saved(CLEAN, "part[2].csv")) == ROWS
    for name, message in {
        tmp_path / "prat2.csv": "Did you mean",
        tmp_path: "is a folder",
        "https://log.invalid/log.csv": "only local files",
        (tmp_path / "part2.csv", tmp_path / "part?.csv"): "named twice",
    }.items():
        with pytest.raises(InputError, match=message):
            events(name)


def test_limits(monkeypatch, saved, events):
    monkeypatch.setattr(blocks, "MAX_LINE_BYTES", 1000)
    monkeypatch.setattr(stored, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(source, "MAX_LOADED_BYTES", 100)
    for content, message in {
        CLEAN + "x" * 200_000: "line longer than the limit",
        gzip.compress(b"[{" + b" " * 2000): "format that is read whole",
        CLEAN: "limit for holding",
        ",".join(f"c{number}" for number in range(20_001)) + "\n": "limit",
    }.items():
        with pytest.raises(InputError, match=message):
            events(saved(content))
