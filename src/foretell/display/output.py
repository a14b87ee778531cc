"""Any table, printed or written to a file."""

import gzip
import os
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from foretell.display.formats import encoded, write_parquet
from foretell.display.tables import ROWS_SHOWN, sheet_of
from foretell.display.terminal import print_bytes, print_text
from foretell.errors import InputError
from foretell.wording import quoted, suggestion
from foretell.writing import whole_file

_PRINTED = ("table", "csv", "json")
_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".jsonl": "jsonl", ".parquet": "parquet"}


def emit(frame: pl.DataFrame, format: str | None, path: Path | None) -> None:
    """Print `frame` as a table, CSV or JSON, or write it to `path` in the format that the suffix names."""
    emit_batches([frame], format, path)


def emit_batches(frames: Iterable[pl.DataFrame], format: str | None, path: Path | None) -> None:
    """`emit` for a table that comes in parts with the same columns and types. It holds one part at a time."""
    chosen = check_destination(path, format)
    if chosen == "table":
        _print_table(frames)
    elif path is None or str(path) == "-":
        print_bytes(encoded(frames, chosen))
    else:
        with whole_file(path) as file:
            if chosen == "parquet":
                write_parquet(frames, file)
            elif Path(path).suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                    packed.writelines(encoded(frames, chosen))
            else:
                file.writelines(encoded(frames, chosen))


def check_destination(path: Path | None, format: str | None) -> str:
    """The format that `emit` will use. Call it before long work, so that a bad destination is refused at once."""
    if format is not None and format not in _PRINTED:
        raise InputError(f"There is no format {quoted(format)}. {suggestion(format, _PRINTED)}")
    if path is None or str(path) == "-":
        return str(format or ("table" if path is None else "csv"))
    check_writable(path)
    name = Path(path).name.lower()
    named = None if name.endswith(".parquet.gz") else _SUFFIXES.get(Path(name.removesuffix(".gz")).suffix)
    asked = None if format == "table" else format
    if named and asked and named != asked:
        raise InputError(f"{path} is named as {named}, but --format is {asked}. Change one, or leave --format out.")
    if chosen := named or asked:
        return str(chosen)
    raise InputError(f"Cannot tell which format to write to {path}. End its name in one of {', '.join(_SUFFIXES)}.")


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path where no file can be made."""
    target = Path(path)
    if str(path) == "-":
        raise InputError("--save and --report cannot write to standard output. Name a file.")
    try:
        if target.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Name a file in it.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Make it first.")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise InputError(f"Cannot write {path}: permission denied. Choose another place.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _print_table(frames: Iterable[pl.DataFrame]) -> None:
    heads, rows = [], 0
    for frame in frames:
        if rows < ROWS_SHOWN:
            heads.append(frame.head(ROWS_SHOWN - rows))
        rows += frame.height
    if heads:
        print_text(sheet_of(pl.concat(heads, how="vertical_relaxed"), rows).for_terminal())
