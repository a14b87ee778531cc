"""A slip of the keyboard must not write over a log."""

import glob
from collections.abc import Iterable
from pathlib import Path

from foretell.errors import InputError


def keep_apart(inputs: Iterable[str | Path], *outputs: Path | None) -> None:
    """Refuse to write a file that the command also reads, or to write one file twice."""
    written = [path for path in outputs if path is not None and str(path) != "-"]
    if not written:
        return
    taken = {Path(path).resolve() for name in map(str, inputs) for path in [name, *glob.glob(name, recursive=True)]}  # noqa: PTH207
    for path in written:
        if path.resolve() in taken:
            raise InputError(f"Cannot write {path}: this command also reads or writes that file. Choose another name.")
        taken.add(path.resolve())
