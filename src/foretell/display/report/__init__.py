"""One self-contained page about a result.

Its charts are HTML and SVG from the templates, not Matplotlib figures: their text then keeps its size on a phone, and
the page is written in less time than Matplotlib takes to import.
"""

from foretell.display.report.page import write_report

__all__ = ["write_report"]
