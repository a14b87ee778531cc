"""XES, the event logs of process mining."""

import tempfile
from pathlib import Path
from xml.parsers import expat

import polars as pl

from foretell.errors import InputError
from foretell.reading.tables.frames import Typed
from foretell.reading.tables.stored import Stored
from foretell.reading.tables.table import Table, reading


def xes_table(stored: Stored) -> Table:
    """One row per event. The attributes of its trace are the columns that start with `case:`."""
    with (
        reading(stored.name, "XES", expat.ExpatError, ValueError, LookupError),
        tempfile.TemporaryDirectory() as folder,
    ):
        path = stored.path
        stored.check_fits()
        with stored.open() as file:
            # The library would panic on broken XML, or pass over the end of a file that is cut short.
            expat.ParserCreate().ParseFile(file)
        if path is None or path.name.endswith(".gz") != stored.gzipped:
            # The library takes only a path, and goes by its suffix.
            path = Path(folder, "log.xes")
            path.write_bytes(stored.read())
        events = _import(path)
    if events.is_empty():
        raise InputError(f"{stored.name} has no rows: no XES trace with an event was found in it.")
    return Typed(stored.name, events.select(sorted(events.columns)), first_row=1)


def _import(path: Path) -> pl.DataFrame:
    import rustxes  # type: ignore[import-untyped, unused-ignore]

    try:
        events: pl.DataFrame = rustxes.import_xes(str(path), print_debug=False)[0]
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as panic:  # the library's panics are of a class that cannot be imported
        raise ValueError(str(panic)) from panic
    return events
