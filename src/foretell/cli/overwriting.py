"""A slip of the keyboard must not write over a log."""

import glob
from collections.abc import Iterable
from pathlib import Path

from foretell.errors import InputError


def keep_apart(inputs: Iterable[str | Path], *outputs: Path | None) -> None:
    """Refuse to write a file that the command also reads, or to write one file twice."""
    named = (name for name in map(str, inputs) if name != "-")
    taken = {Path(path).resolve() for name in named for path in [name, *glob.glob(name, recursive=True)]}  # noqa: PTH207
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"Cannot write {path}: this command also reads or writes that file. Choose another name.")
        taken.add(path.resolve())
