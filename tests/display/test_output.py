import csv
import gzip
import io
import json
import subprocess
import sys
from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foretell.display.escaping import for_csv
from foretell.display.output import check_destination, emit, emit_batches
from foretell.errors import InputError

AWKWARD = pl.DataFrame(
    {
        "state": ["=SUM(A1)", "-2", "a\x1b[2J", "\x9b31m", "two\nlines", "né\u202e", None],
        "value": [0.1 + 0.2, -1e-300, None, 1 / 3, 1e22, 0.0, 2.5],
    }
)
READERS = {"json": pl.read_json, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("suffix", READERS)
def test_json_and_parquet_keep_labels_and_numbers_exactly(tmp_path, suffix):
    emit(AWKWARD, None, tmp_path / f"out.{suffix}")
    assert READERS[suffix](tmp_path / f"out.{suffix}").equals(AWKWARD)


def test_csv_keeps_full_precision(capsys):
    emit(AWKWARD, "csv", None)
    written = [float(value) if value else None for _, value in rows_of(capsys.readouterr().out)[1:]]
    assert written == AWKWARD["value"].to_list()


@pytest.mark.parametrize("format", ["table", "csv", "json"])
def test_no_format_prints_a_control_character(capsys, format):
    emit(AWKWARD.rename({"state": "\x1b]0;title\x07"}), format, None)
    assert not set(capsys.readouterr().out) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, "enum"])
def test_formulas_are_defused_and_all_else_is_left(capsys, dtype):
    formulas = ["=SUM(A1)", "+cmd|x", "-1+2", "@SUM(1)", "  =1", "\t=1"]
    harmless = ["-2", "+1.5e-3", "-1,5", "-5%", "-", "a=b", "it's", "a;-2", "two\r\nlines"]
    labels = pl.Series("=header", formulas + harmless, pl.Enum(formulas + harmless) if dtype == "enum" else dtype)
    emit(labels.to_frame(), "csv", None)
    cells = [row[0] for row in rows_of(capsys.readouterr().out)]
    assert all(cell.startswith("'") for cell in cells[: 1 + len(formulas)])
    assert cells[:2] == ["'=header", "'=SUM(A1)"]
    assert cells[1 + len(formulas) :] == harmless


@given(st.text("=+-@;\t\r\n 1A(\x1b", max_size=6))
def test_no_cell_starts_a_formula_wherever_a_spreadsheet_splits_it(label):
    cell = for_csv(pl.DataFrame({"state": [label]})).item()
    assert not any(part.lstrip(" ").startswith("=") and len(cell.strip()) > 1 for part in cell.split(";"))
    assert "\x1b" not in cell


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.json", "out.jsonl", "out.csv.gz"])
def test_parts_give_the_same_bytes_as_the_whole(tmp_path, name):
    emit(AWKWARD, None, tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    emit_batches(iter([AWKWARD[:0], AWKWARD[:3], AWKWARD[:0], AWKWARD[3:]]), None, tmp_path / name)
    unpack = gzip.decompress if name.endswith(".gz") else bytes
    assert unpack((tmp_path / name).read_bytes()) == unpack(whole)


def test_parts_make_one_parquet_file(tmp_path):
    emit_batches(AWKWARD.iter_slices(2), None, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(AWKWARD)


def test_an_empty_table_is_still_valid(capsys):
    emit(AWKWARD[:0], "json", None)
    assert json.loads(capsys.readouterr().out) == []
    for format, expected in [("csv", ["state,value"]), ("table", ["state", "value"])]:
        emit(AWKWARD[:0], format, None)
        assert capsys.readouterr().out.split() == expected


def test_a_long_table_is_cut_and_says_how_to_get_all(capsys):
    emit_batches(pl.DataFrame({"n": range(1234)}).iter_slices(30), None, None)
    printed = capsys.readouterr().out
    assert printed.split()[:52] == ["n", *map(str, range(50)), "The"]
    assert "50 of 1,234 rows" in printed and "--format csv" in printed


def test_a_wide_table_loses_no_digit(capsys):
    emit(pl.DataFrame({f"column_{i}": [123456789 + i] for i in range(20)}), None, None)
    assert capsys.readouterr().out.splitlines()[1].split() == [str(123456789 + i) for i in range(20)]


def test_csv_takes_durations_and_names_a_column_that_it_cannot_take(capsys):
    emit(pl.DataFrame({"wait": [timedelta(days=2)]}), "csv", None)
    assert capsys.readouterr().out == "wait\nP2D\n"
    with pytest.raises(InputError, match='"tags"'):
        emit(pl.DataFrame({"tags": [["a"]]}), "csv", None)


@pytest.mark.parametrize(
    ("name", "format", "words"),
    [
        ("out.xlsx", None, "End its name in"),
        ("out.csv", "json", "named as csv"),
        ("missing/out.csv", None, "no folder"),
        (".", "csv", "is a folder"),
        ("out.csv", "jsn", 'Did you mean "json"'),
    ],
)
def test_a_bad_destination_is_refused(tmp_path, name, format, words):
    with pytest.raises(InputError, match=words):
        check_destination(tmp_path / name, format)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_failure_halfway_leaves_the_old_file(tmp_path, name):
    def parts():
        yield from (AWKWARD, AWKWARD)
        raise InputError("bad row")

    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="bad row"):
        emit_batches(parts(), None, tmp_path / name)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_running_out_of_room_is_a_clean_error(tmp_path):
    program = """
import resource, pathlib, numpy, polars
from foretell import InputError
from foretell.display.output import emit
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
for name in "out.csv", "out.parquet":
    try:
        emit(polars.DataFrame({"n": numpy.sqrt(numpy.arange(100_000))}), None, pathlib.Path(name))
    except InputError as error:
        print(error)
"""
    run = subprocess.run([sys.executable, "-Bc", program], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.count("Nothing was changed") == 2, run.stderr
    assert not list(tmp_path.iterdir())


def test_a_reader_that_leaves_early_causes_no_error():
    program = "import polars, foretell.display.output as o; o.emit(polars.DataFrame({'n': range(10**6)}), 'csv', None)"
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as writer:
        assert writer.stdout.readline() == b"n\n"
        writer.stdout.close()
        assert (writer.stderr.read(), writer.wait()) == (b"", 0)
