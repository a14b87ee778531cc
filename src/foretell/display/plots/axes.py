"""The look that all plots share. Users' text goes through here, so that Matplotlib never reads it as mathematics."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize, PowerNorm
from matplotlib.ticker import PercentFormatter

from foretell.display.shapes.colours import BLANK, FAINT, INK, MUTED, RAMP, Shading
from foretell.display.view import View

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def prepared(ax: Axes | None, title: str, height: float = 4.2, width: float = 7.0) -> Axes:
    """`ax`, or the axes of a new figure of that many inches, titled and without a box."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
    ax.set_title(textwrap.fill(title, 54), loc="left", color=INK, fontweight="bold", fontsize=11, **PLAIN)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(which="both", color=FAINT, labelcolor=INK)
    ax.set_axisbelow(True)
    return ax


def name_axis(axis: Axis, name: str) -> None:
    axis.set_label_text(name, color=MUTED, **PLAIN)


def value_axis(axis: Axis, name: str, percent: bool = False) -> None:
    name_axis(axis, name)
    axis.grid(color=FAINT, linewidth=0.7)
    if percent:
        axis.set_major_formatter(PercentFormatter(1))


def label_ticks(axis: Axis, labels: Sequence[str], most: int = 60, slanted: bool = False) -> None:
    """Put `labels` at 0, 1, 2 and so on, skipping evenly if there are more than `most`."""
    every = -(-len(labels) // most) or 1
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axis.set_ticks(range(0, len(labels), every), labels[::every], **slant, **PLAIN)


def note_on_cut(view: View, shown: int) -> str:
    """A further line for a caption, if some states are left out."""
    return f"\nthe {shown} most visited of {len(view.order):,} states" if shown < len(view.order) else ""


def legend(ax: Axes, entries: Mapping[str, Artist], title: str = "") -> None:
    box = ax.legend(list(entries.values()), list(entries), title=title or None, frameon=False)
    for text in [*box.get_texts(), box.get_title()]:
        text.set(**PLAIN)


def colour_scale(shading: Shading) -> tuple[Colormap, Normalize]:
    colours = LinearSegmentedColormap.from_list("foretell", RAMP).with_extremes(bad=BLANK)
    return colours, PowerNorm(shading.power, shading.low, shading.high)
