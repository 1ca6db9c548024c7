"""Matplotlib figures as SVG that takes the page's own colour and type."""

import io
from collections.abc import Callable

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, GREY = "#3b82f6", "#f0812c", "#18a874", "#8a93a3"
INK, PAPER = "#010203", "#fdfefc"
"""They stand for the colours of the page's text and background, which follow the reader's theme."""


def svg(draw: Callable[[Axes], None], name: str, height: float) -> Markup:
    """`name` keeps the ids in one figure apart from those in the next."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        for group in ("xtick", "ytick", "text"):
            matplotlib.rc(group, color=INK)
        matplotlib.rc("text", parse_math=False)
        matplotlib.rc("svg", fonttype="none", hashsalt=name)
        matplotlib.rc("axes", edgecolor=GREY, labelcolor=INK)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color=GREY, alpha=0.2)
        matplotlib.rc("legend", frameon=False)
        figure = Figure((10, height), layout="constrained")
        draw(figure.subplots())
        text = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=no_metadata)
    drawing = text.getvalue()
    return Markup(drawing[drawing.index("<svg") :].replace(INK, "currentColor").replace(PAPER, "Canvas"))
