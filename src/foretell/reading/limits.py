"""The stated limits. Input beyond one is refused as soon as that is known."""

MAX_LINE_BYTES = 16 << 20
"""One row of a text file."""
MAX_COLUMNS = 20_000
MAX_UNPACKED_BYTES = 4 << 30
"""A workbook, an XES file or a JSON array once decompressed: these formats are held in memory whole."""
MAX_SHEET_CELLS = 200_000_000
"""The rectangle that holds the cells of a worksheet."""
MAX_LOADED_BYTES = 16 << 30
"""The columns in use, where a log is loaded rather than streamed."""
MAX_STATES = 50_000_000
MAX_HISTORY = 100
