"""From what the user typed to local files, and from each file to the reader of its format."""

import glob
import os
import re
import sys
from pathlib import Path

from foretell.errors import InputError
from foretell.reading.tables.delimited import Delimited
from foretell.reading.tables.frames import Parquet
from foretell.reading.tables.json_lines import JsonLines, json_array
from foretell.reading.tables.stored import Stored
from foretell.reading.tables.table import Dialect, Table, reading
from foretell.reading.tables.xes import xes_table
from foretell.wording import quoted, suggestion

_OTHER_PACKING = {b"BZh91AY": "bzip2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "Zstandard", b"7z\xbc\xaf": "7-Zip"}


def expand(pattern: str | os.PathLike[str]) -> list[str]:
    """The files that a path, a glob or a folder of Parquet parts stands for. part2 comes before part10."""
    name = os.fspath(pattern)
    if name == "-":
        return [name]
    if re.match(r"[a-z][a-z0-9+]+://", name):
        raise InputError(f"{quoted(name)} is a URL, and only local files are read. Download it first.")
    path = os.path.expanduser(name)  # noqa: PTH111 - Path would respell the name
    if os.path.isdir(path):  # noqa: PTH112 - Path raises on a name that is too long
        if parts := sorted(map(str, Path(path).glob("*.parquet")), key=_natural):
            return parts
        raise InputError(f"{name} is a folder. Name the files in it, such as {quoted(Path(name, '*.csv'))}.")
    if os.path.exists(path):  # noqa: PTH110
        return [path]
    if found := [each for each in glob.glob(path, recursive=True) if Path(each).is_file()]:  # noqa: PTH207
        return sorted(found, key=_natural)
    beside = glob.glob(str(Path(glob.escape(str(Path(path).parent)), "*")))  # noqa: PTH207
    nearest = suggestion(name, beside)
    raise InputError(f"No such file: {quoted(name, 300)} was not found. {nearest * nearest.endswith('?')}".strip())


def _natural(name: str) -> list[str]:
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def store(name: str) -> Stored:
    """A file, a pipe or standard input, ready to be read more than once."""
    with reading(name, "a file"):
        if name == "-":
            return Stored("standard input", sys.stdin.buffer)
        if Path(name).is_file():
            return Stored(name, Path(name))
        if not Path(name).is_fifo():
            raise InputError(f"{name} is neither a file nor a pipe.")
        with Path(name).open("rb") as pipe:
            return Stored(name, pipe)


def file_table(stored: Stored, dialect: Dialect) -> Table:
    """The format is told by the first bytes, since a pipe has no suffix and suffixes are often wrong."""
    with reading(stored.name, "a file"), stored.open() as file:
        start = file.read(4096)
    suffix = Path(stored.name.lower().removesuffix(".gz")).suffix
    if start.startswith(b"PAR1\x15") or (start and suffix == ".parquet"):
        with reading(stored.name, "Parquet"):
            return Parquet(stored.name, stored.whole())
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and suffix != ".zip":
        from foretell.reading.tables.workbooks import Worksheet

        return Worksheet(stored, dialect)
    for signature, packing in (_OTHER_PACKING | {b"PK\x03\x04": "zip"}).items():
        if start.startswith(signature):
            raise InputError(f"{stored.name} is packed with {packing}. Unpack it first, or pack it with gzip.")
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if text.startswith((b"<?xml", b"<log", b"<!--")):
        return xes_table(stored)
    if re.match(rb"\[\s*[{\]]", text):
        return json_array(stored, dialect)
    if re.match(rb'\{\s*"', text) or suffix in (".jsonl", ".ndjson"):
        return JsonLines(stored, dialect)
    return Delimited(stored, dialect)
