"""Tables read whole, before any episode is made of them."""

from foretell.reading.tables.rows import Rows


def all_rows(tables, wanted, where=None):
    return Rows.join(list(tables.parts_to_hold(wanted, where)))
