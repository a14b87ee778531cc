"""Rows that come in any order of batches and are taken by rising position, with few of them in memory."""

import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import BinaryIO

import polars as pl

from foretell.errors import InputError

_PAGE_BITS = 20
_IN_MEMORY = 64 << 20


class Shelf:
    """Frames with a column `position`, filed in pages. Once they are many, the rest go to a nameless temporary file."""

    def __init__(self) -> None:
        self._pages: dict[int, list[Callable[[], pl.DataFrame]]] = defaultdict(list)
        self._opened = pl.DataFrame()
        self._size = 0.0
        self._file: BinaryIO | None = None

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):  # a full disk has been reported already
                self._file.close()

    def put(self, frame: pl.DataFrame) -> None:
        """File rows whose positions rise, and differ from all others. Every `put` comes before the first `take`."""
        self._opened, positions = frame.clear(), frame["position"].to_numpy()
        start = 0
        while start < len(positions):
            page = int(positions[start]) >> _PAGE_BITS
            stop = int(positions.searchsorted((page + 1) << _PAGE_BITS))
            piece, start = frame[start:stop], stop
            self._pages[page].append(piece.clone if self._size < _IN_MEMORY else self._spilled(piece))
        self._size += frame.estimated_size()

    def take(self, last: int) -> pl.DataFrame:
        """The rows up to position `last` that have not been taken yet, in order."""
        for page in sorted(page for page in self._pages if page <= last >> _PAGE_BITS):
            pieces = [fetch() for fetch in self._pages.pop(page)]
            self._opened = self._opened.vstack(pieces[0] if len(pieces) == 1 else pl.concat(pieces).sort("position"))
        count = self._opened["position"].search_sorted(last, "right")
        taken, self._opened = self._opened[:count], self._opened[count:]
        return taken

    def _spilled(self, piece: pl.DataFrame) -> Callable[[], pl.DataFrame]:
        try:
            self._file = self._file or tempfile.TemporaryFile(prefix="foretell-")  # noqa: SIM115 - until `close`
            start, size = self._file.tell(), self._file.write(piece.write_ipc_stream(None).getbuffer())
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a larger disk."
            ) from error
        return partial(_read, self._file, start, size)


def _read(file: BinaryIO, start: int, size: int) -> pl.DataFrame:
    file.seek(start)
    return pl.read_ipc_stream(file.read(size))
