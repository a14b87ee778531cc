"""The bytes of a local file or of a pipe, readable more than once."""

import gzip
import io
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from foretell.errors import InputError
from foretell.reading.limits import MAX_UNPACKED_BYTES


class Stored:
    """A file by its path. A pipe is copied to a temporary file that has no name, so nothing can leave it behind."""

    def __init__(self, name: str, origin: Path | IO[Any]) -> None:
        self.name = name
        self.path = origin.absolute() if isinstance(origin, Path) else None
        if isinstance(origin, Path):
            self.size = origin.stat().st_size
        else:
            self._copy = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
            self._lock = threading.Lock()
            while data := origin.read(1 << 20):
                self._copy.write(data.encode() if isinstance(data, str) else data)
            self.size = self._copy.tell()
        with self.packed() as file:
            self.gzipped = file.read(2) == b"\x1f\x8b"

    def packed(self) -> IO[bytes]:
        """The bytes as they are stored."""
        return self.path.open("rb") if self.path else io.BufferedReader(_Cursor(self._copy, self._lock))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes, decompressed."""
        with self.packed() as file:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if self.gzipped else file

    def unpacked_size(self) -> int:
        """The size once decompressed, judging by the start."""
        if not self.gzipped:
            return self.size
        with self.packed() as file:
            return len(gzip.GzipFile(fileobj=file).read(4 << 20)) * self.size // file.tell()

    def check_fits(self) -> None:
        """Refuse a file that is too large to hold whole, without holding it."""
        size = self.size
        if self.gzipped:
            with self.open() as file:
                size = file.seek(MAX_UNPACKED_BYTES + 1)
        check_unpacked(self.name, size)

    def whole(self) -> Path | bytes:
        """The path if a library can read it as it is, or else the decompressed bytes."""
        if self.path and not self.gzipped:
            return self.path
        return self.read()

    def read(self) -> bytes:
        """All of the decompressed bytes."""
        self.check_fits()
        with self.open() as file:
            return file.read()


def check_unpacked(name: str, size: int) -> None:
    """Refuse `size` bytes of a format that is held in memory whole."""
    if size > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name} holds more than {MAX_UNPACKED_BYTES / 2**30:g} GB, the limit for a format that is read whole. "
            "Save it as CSV or Parquet, which are streamed."
        )


class _Cursor(io.RawIOBase):
    """A reading position of its own in a file that others read too."""

    def __init__(self, file: IO[bytes], lock: threading.Lock) -> None:
        self._file, self._lock, self._position = file, lock, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            self._file.seek(self._position)
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
