"""Matplotlib figures as files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from foretell.errors import InputError
from foretell.writing import whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save_figure(figure: "Figure", path: str | os.PathLike[str]) -> None:
    """Write `figure` whole, in the format that the suffix names."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in figure.canvas.get_supported_filetypes():
        raise InputError(f"Cannot tell which kind of picture to write to {path}. End its name in .png, .svg or .pdf.")
    with whole_file(path) as file:
        figure.savefig(file, format=format, dpi=150)
