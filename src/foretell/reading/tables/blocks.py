"""A text file as blocks of whole rows in UTF-8, so that memory does not follow its size."""

import codecs
import io
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from foretell.errors import InputError
from foretell.reading.limits import MAX_LINE_BYTES
from foretell.reading.tables.stored import Stored
from foretell.wording import quoted

FIRST_BLOCK_BYTES = 1 << 17
BLOCK_BYTES = 8 << 20


def blocks(stored: Stored, encoding: str | None, quoting: bool) -> Generator[bytes, None, None]:
    """A small block and then large ones. With `quoting`, a line end between quotes does not end a block."""
    with stored.open() as file, decoding(stored.name, encoding):
        stream = _with_plain_lines(file, encoding)
        block = _next_block(stream, FIRST_BLOCK_BYTES, quoting, stored.name).removeprefix(codecs.BOM_UTF8)
        if b"\0" in block[:1000]:
            raise UnicodeError("it holds zero bytes, as UTF-16 and files that are not text do")
        while block:
            yield block
            block = _next_block(stream, BLOCK_BYTES, quoting, stored.name)


@contextmanager
def decoding(name: str, encoding: str | None) -> Iterator[None]:
    """Turn a failure to decode into a message that names the option."""
    try:
        yield
    except UnicodeError as error:
        reason = str(error)
        if isinstance(error, UnicodeDecodeError):
            near = error.object[max(0, error.start - 20) : error.end + 20].decode("ascii", "replace")
            reason = f"see {quoted(near)}"
        raise InputError(
            f"{name} is not {encoding or 'UTF-8'} text: {reason}. "
            "Name its encoding with --encoding, such as cp1252 or utf-16."
        ) from error


def _with_plain_lines(file: Any, encoding: str | None) -> IO[bytes]:
    """The file itself if it is UTF-8 with LF or CRLF line ends, or else a translation."""
    start = file.peek(1 << 16)
    if encoding is None and b"\n" in start and b"\r" not in start.replace(b"\r\n", b"")[:-1]:
        return file  # type: ignore[no-any-return]
    try:
        return io.BufferedReader(_Encoded(io.TextIOWrapper(file, encoding or "utf-8").read))
    except LookupError as error:
        raise InputError(f"--encoding {quoted(encoding)} is not known. Try cp1252, latin-1 or utf-16.") from error


class _Encoded(io.RawIOBase):
    """Text as UTF-8 bytes."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer) // 4).encode()
        buffer[: len(data)] = data
        return len(data)


def _to_line_end(stream: IO[bytes], size: int) -> int:
    """`size`, and in a plain file enough more to end a short line, which saves copying the block to add the rest."""
    if not isinstance(getattr(stream, "raw", None), io.FileIO):
        return size
    start = stream.tell()
    stream.seek(start + size)
    rest = stream.readline(1 << 16)
    stream.seek(start)
    return size + len(rest)


def _next_block(stream: IO[bytes], size: int, quoting: bool, name: str) -> bytes:
    parts = [stream.read(_to_line_end(stream, size))]
    parts += [] if parts[0].endswith(b"\n") else [stream.readline(MAX_LINE_BYTES + 1)]
    if sum(map(len, parts)) - parts[0].rfind(b"\n") - 1 > MAX_LINE_BYTES:
        raise InputError(f"{name} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB. Is it a log?")
    quotes = sum(
        int(np.count_nonzero(np.frombuffer(part, np.uint8) == ord('"'))) for part in parts if quoting and b'"' in part
    )
    room = MAX_LINE_BYTES
    while quotes % 2 and room > 0 and (line := stream.readline(MAX_LINE_BYTES)):
        parts.append(line)
        quotes += line.count(b'"')
        room -= len(line)
    return b"".join(parts)
