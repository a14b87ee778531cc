"""The file of a saved model: a zip of JSON, arrays and tables, written whole or not at all."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from foretell.errors import InputError
from foretell.writing import whole_file

FORMAT = "foretell model"
VERSION = 1
_HEADER = "model.json"
_UNREADABLE = (zipfile.BadZipFile, zlib.error, pl.exceptions.PolarsError, EOFError, RuntimeError)
_MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)

Tree = dict[str, Any]
"""Nested dicts with text keys, lists, tuples, JSON scalars, NumPy arrays of numbers, and Polars frames."""


def write_archive(path: str | os.PathLike[str], kind: str, tree: Tree) -> None:
    """Save `tree`, which describes a model of the given kind."""
    with whole_file(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        header = {"format": FORMAT, "version": VERSION, "kind": kind, "model": _pack(tree, archive)}
        archive.writestr(_HEADER, json.dumps(header, allow_nan=False))


def read_archive(path: str | os.PathLike[str], skip: str | None = None) -> tuple[str, Tree]:
    """The kind of the model in a file, and its tree, less any branch called `skip`."""
    with damage_reported(path), zipfile.ZipFile(path) as archive:
        header = json.loads(archive.read(_HEADER))
        if header["format"] != FORMAT:
            raise ValueError("it is in another format")
        if header["version"] > VERSION:
            raise InputError(
                f"{path} was saved by a newer foretell, in format version {header['version']}; "
                f"this one reads up to version {VERSION}. Upgrade foretell."
            )
        header["model"]["dict"].pop(skip, None)
        return header["kind"], _unpack(header["model"], archive)


@contextmanager
def damage_reported(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn whatever goes wrong in making sense of a model file into an error that names it."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except _UNREADABLE + _MISSHAPEN as error:
        raise InputError(f"{path} is damaged, or is not a foretell model ({error}). Fit it again.") from error


def _pack(node: Any, archive: zipfile.ZipFile) -> Any:
    """`node` as JSON. What JSON lacks becomes an object of one tag, and arrays go to members of their own."""
    match node:
        case dict():
            return {"dict": {key: _pack(item, archive) for key, item in node.items()}}
        case list():
            return [_pack(item, archive) for item in node]
        case tuple():
            return {"tuple": [_pack(item, archive) for item in node]}
        case np.generic():
            return _pack(node.item(), archive)
        case float() if not np.isfinite(node):
            return {"float": str(node)}
        case np.ndarray():
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, node, allow_pickle=False)
            return {"array": name}
        case pl.DataFrame():
            name = f"{len(archive.filelist)}.arrow"
            # Arrow's own compression runs on all cores, and is many times quicker than the zip file's.
            packed = node.write_ipc(None, compression="zstd", compat_level=pl.CompatLevel.oldest())
            archive.writestr(name, packed.getbuffer(), zipfile.ZIP_STORED)
            return {"frame": name}
        case None | str() | int() | float():
            return node
    raise InputError(f"Cannot save {node!r}: a model file holds only text, numbers and tuples of them.")


def _unpack(node: Any, archive: zipfile.ZipFile) -> Any:
    match node:
        case {"dict": items}:
            return {key: _unpack(item, archive) for key, item in items.items()}
        case {"tuple": items}:
            return tuple(_unpack(item, archive) for item in items)
        case {"float": text}:
            return float(text)
        case {"array": name}:
            return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)
        case {"frame": name}:
            return pl.read_ipc(archive.read(name))
        case list():
            return [_unpack(item, archive) for item in node]
    return node
