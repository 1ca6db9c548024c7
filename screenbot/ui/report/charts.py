"""Draw the report's fitness and score charts, and render figures as SVG in the page's colours and font."""

import io
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import median

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import Summary
from screenbot.ui.output import number

BLUE, ORANGE, GREEN, GREY = "#3b82f6", "#f0812c", "#18a874", "#8a93a3"
INK, PAPER = "#010203", "#fdfefc"
"""These are replaced by the page's text and background colours, which follow the reader's theme."""
RANDOM = "random input"
_MOST_LABEL_CHARACTERS = 48
_MOST_DOTTED_GENERATIONS = 40
_MOST_DOTS = 300


def svg(draw: Callable[[Axes], None], name: str, height: float) -> Markup:
    """Render a figure as inline SVG. `name` keeps its ids distinct from those of other figures."""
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


def draw_fitness(summaries: Sequence[Summary], axes: Axes) -> None:
    generations = [each.generation for each in summaries]
    marker = "o" if len(summaries) <= _MOST_DOTTED_GENERATIONS else ""
    for label, colour, width, values in (
        ("median candidate, first round", GREY, 1.2, [each.median for each in summaries]),
        ("best candidate, first round", BLUE, 1.2, [each.best for each in summaries]),
        ("champion, in fresh games", ORANGE, 2, [_or_gap(each.champion_fitness) for each in summaries]),
    ):
        axes.plot(
            generations, values, label=label, color=colour, linewidth=width, marker=marker, markersize=4
        )
    lows, highs = zip(*(each.champion_interval or (math.nan, math.nan) for each in summaries), strict=True)
    if marker:
        axes.vlines(generations, lows, highs, color=ORANGE, alpha=0.25, linewidth=5)
    else:
        axes.fill_between(generations, lows, highs, color=ORANGE, alpha=0.15, linewidth=0)
    for before, after in pairwise(summaries):
        if after.limit != before.limit:
            x = after.generation - 0.5
            axes.axvline(x, color=GREY, linestyle=":", linewidth=1)
            label, across = f"limit {number(after.limit)} s ", axes.get_xaxis_transform()
            axes.text(x, 1, label, transform=across, rotation=90, ha="right", va="top", size=8, color=GREY)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Generation", ylabel="Fitness")
    axes.grid(axis="y")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)


def _or_gap(value: float | None) -> float:
    return math.nan if value is None else value


def scores_of(episodes: Sequence[EpisodeRecord]) -> list[float]:
    return [each.score for each in episodes if each.score is not None]


def draw_scores(groups: Mapping[str, Sequence[EpisodeRecord]], axes: Axes) -> None:
    """Draw a row of dots for each group, with a bar at its median. A game that was cut off is hollow."""
    for row, (label, episodes) in enumerate(groups.items()):
        if not (scores := scores_of(episodes)):
            continue
        colour = GREY if label.startswith(RANDOM) else BLUE if label.startswith("stepped") else GREEN
        shown = [each for each in episodes if each.score is not None][-_MOST_DOTS:]
        axes.scatter(
            scores_of(shown),
            [row + 0.08 * ((place + 2) % 5 - 2) for place in range(len(shown))],
            edgecolors=colour,
            facecolors=["none" if each.end == "limit" else colour for each in shown],
            alpha=0.8,
        )
        axes.vlines(median(scores), row - 0.32, row + 0.32, color=INK)
    axes.set_yticks(range(len(groups)), [textwrap.fill(label, _MOST_LABEL_CHARACTERS) for label in groups])
    axes.set(xlabel="Score", ylim=(len(groups) - 0.5, -0.5))
    axes.update_datalim([(0, 0)])
    axes.autoscale(axis="x")
    axes.grid(axis="x")
