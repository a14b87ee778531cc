"""Records that come in any order and are asked for by rising position, with few of them in memory."""

import tempfile
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from foretell.errors import InputError
from foretell.kernels.compiling import Offsets

Records = NDArray[np.void]

_PAGE_BITS = 20
_IN_MEMORY = 256 << 20


class Shelf:
    """Records with a field `position`, filed in pages. They move to a nameless temporary file once they are many."""

    def __init__(self, blank: Records) -> None:
        self._blank = blank
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY, prefix="foretell-")  # noqa: SIM115
        self._pieces: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def close(self) -> None:
        self._file.close()

    def put(self, records: Records) -> None:
        """File records whose positions all differ. All `put`s come before the first `get`."""
        pages = records["position"] >> _PAGE_BITS
        if (pages[1:] < pages[:-1]).any():
            order = np.argsort(pages, kind="stable")
            records, pages = records.take(order), pages.take(order)
        for page, span in _runs(pages):
            try:
                self._pieces[page].append((self._file.tell(), self._file.write(records[span].view(np.uint8).data)))
            except OSError as error:
                raise InputError(
                    f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to a larger disk."
                ) from error

    def get(self, positions: Offsets) -> Records:
        """The records at some rising positions; the blank one where there is none."""
        found = self._blank.repeat(len(positions))
        for page, span in _runs(positions >> _PAGE_BITS):
            records = np.concatenate([self._blank, *(self._read(*piece) for piece in self._pieces.get(page, ()))])
            places = np.zeros(1 << _PAGE_BITS, np.int32)
            places[records["position"][1:] - (page << _PAGE_BITS)] = np.arange(1, len(records))
            found[span] = records.take(places[positions[span] - (page << _PAGE_BITS)])
        return found

    def _read(self, start: int, size: int) -> Records:
        self._file.seek(start)
        return np.frombuffer(self._file.read(size), self._blank.dtype)


def _runs(pages: Offsets) -> list[tuple[int, slice]]:
    starts = np.flatnonzero(np.diff(pages, prepend=-1)).tolist()
    return [
        (int(pages[start]), slice(start, stop)) for start, stop in zip(starts, [*starts[1:], len(pages)], strict=False)
    ]
