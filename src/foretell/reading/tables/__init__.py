"""From bytes to typed columns: every format, as people save it."""
