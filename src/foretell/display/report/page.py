"""The report, from its templates."""

import base64
import hashlib
import os
from functools import cache
from pathlib import Path, PurePath

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from foretell.display import summary
from foretell.display.report import charts, findings
from foretell.display.report.listing import MOST_ROWS, listing
from foretell.display.shapes import colours
from foretell.display.terminal import visible
from foretell.display.view import View
from foretell.episodes.episodes import Episodes
from foretell.methods.result import Result
from foretell.wording import count
from foretell.writing import whole_file

_TEMPLATES = Path(__file__).with_name("templates")


def write_report(
    path: str | os.PathLike[str],
    result: Result,
    *,
    held_out: pl.DataFrame | None = None,
    sample: Episodes | None = None,
) -> None:
    """Write the page. `held_out` adds the calibration chart, and `sample` one of its episodes as an example."""
    view = View(result)
    script = (_TEMPLATES / "table.js").read_text(encoding="utf-8")
    page = _template().render(
        view=view,
        origin=result.origin,
        # The page is sent to others, who have no use for the folders of this machine.
        sources=summary.sources([PurePath(name).name for name in result.origin.sources]),
        method=summary.method(result),
        colours=colours,
        headline=findings.headline(view),
        steps=findings.steps(view),
        history=findings.history(view),
        chart=charts.values_chart(view),
        graph=charts.graph_chart(view),
        journey=charts.journey_chart(view, sample),
        calibration=charts.calibration_chart(view, held_out),
        listing=listing(view),
        most_rows=MOST_ROWS,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with whole_file(path) as file:
        file.write(page.encode(errors="replace"))


@cache
def _template() -> Template:
    loader = FileSystemLoader(_TEMPLATES)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"count": count, "visible": visible}
    return environment.get_template("report.html")
