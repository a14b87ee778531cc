"""Standard output and standard error: messages, results and the progress bar."""

import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from foretell import progress
from foretell.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

# What a terminal obeys, what reorders the text around it, and what XML forbids. Python and Polars both read this.
CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]"
_PATIENCE_SECONDS = 1.0


def visible(text: object) -> str:
    """`text` on one line, with its control characters spelt out."""
    return re.sub(CONTROLS, lambda found: found[0].encode("unicode_escape").decode(), str(text))


def say(text: str) -> None:
    """Write a message to standard error, as plain text."""
    try:
        print("\n".join(map(visible, text.split("\n"))), file=sys.stderr, flush=True)
    except BrokenPipeError:
        _discard(sys.stderr)


def print_text(text: str) -> None:
    """Write text for people to standard output, in the encoding of their terminal."""
    print_bytes([text.encode(sys.stdout.encoding or "utf-8", "replace")])


def print_bytes(chunks: Iterable[bytes]) -> None:
    """Write to standard output until the chunks run out or the reader leaves, as `head` does."""
    for chunk in chunks:
        if sys.stdout.isatty() and isinstance(bar := progress.listener.get(), _Bar):
            bar.close()
        try:
            sys.stdout.flush()
            # Under `python -u` the stream is raw, and may take only a part.
            rest = memoryview(chunk)
            while rest:
                rest = rest[sys.stdout.buffer.write(rest) :]
            sys.stdout.buffer.flush()
        except OSError as error:
            _discard(sys.stdout)
            if isinstance(error, BrokenPipeError):
                return
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


def _discard(stream: TextIO) -> None:
    """Python flushes the stream again as it exits, and would print the same error then."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show how far the work has come, once it has lasted a second and if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    bar = _Bar()
    token = progress.listener.set(bar)
    try:
        yield
    finally:
        progress.listener.reset(token)
        bar.close()


class _Bar:
    """A listener that opens on a timer, since a long stage may report only as it starts."""

    def __init__(self) -> None:
        self._latest: tuple[str, float, float | None] = ("Working", 0, None)
        self._display: Progress | None = None
        self._lock = threading.Lock()
        self._timer = threading.Timer(_PATIENCE_SECONDS, self._open)
        self._timer.start()

    def __call__(self, stage: str, done: float, total: float | None) -> None:
        with self._lock:
            self._latest = (visible(stage), done, total)
            self._draw()

    def close(self) -> None:
        self._timer.cancel()
        self._timer.join()
        with self._lock:
            if self._display:
                self._display.stop()
                self._display = None

    def _open(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        with self._lock:
            self._display = Progress(*columns, console=console, transient=True, redirect_stdout=False)
            self._draw()
            self._display.start()

    def _draw(self) -> None:
        if not self._display:
            return
        stage, done, total = self._latest
        for task in self._display.tasks:
            if (task.description, task.total) == (stage, total):
                self._display.update(task.id, completed=done)
                return
            self._display.remove_task(task.id)
        self._display.add_task(stage, completed=int(done), total=total)
