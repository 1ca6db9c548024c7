"""Draw a network's nodes and weights."""

from collections import defaultdict
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from screenbot.spec.network import NetworkSpec
from screenbot.ui.report.charts import BLUE, GREEN, GREY, INK, ORANGE, PAPER

MOST_LINKS = 600
_MOST_LABELLED_LINKS = 14


def columns(network: NetworkSpec) -> list[list[int]]:
    """Group the nodes into columns by their longest path from an input, with the outputs last."""
    depths = [0] * network.inputs
    for node in network.nodes:
        depths.append(1 + max((depths[source] for source in node.sources), default=0))
    outputs = [each for each in dict.fromkeys(network.outputs) if each >= network.inputs]
    by_depth = defaultdict(list)
    for index, depth in enumerate(depths):
        if index not in outputs:
            by_depth[depth].append(index)
    return [*(by_depth[depth] for depth in sorted(by_depth)), outputs]


def draw_network(network: NetworkSpec, inputs: Sequence[str], actions: Sequence[str], axes: Axes) -> None:
    layout = columns(network)
    places = {
        index: (x, (y + 0.5) / len(column))
        for x, column in enumerate(layout)
        for y, index in enumerate(column)
    }
    _draw_links(network, places, axes)
    size = min(180, 40_000 / max(1, *map(len, layout)) ** 2)
    colours = [GREEN if i in network.outputs else INK if i < network.inputs else GREY for i in places]
    axes.scatter([x for x, _ in places.values()], [y for _, y in places.values()], size, colours, zorder=3)
    if network.decoding == "band":
        actions = ["\n".join(f"{side}: {name}" for side, name in zip(("high", "low"), actions, strict=False))]
    for index, name in enumerate(inputs):
        axes.annotate(name, places[index], (-12, 0), textcoords="offset points", ha="right", va="center")
    for index, name in zip(network.outputs, actions, strict=True):
        axes.annotate(name, places[index], (12, 0), textcoords="offset points", va="center", weight="bold")
    axes.set_ylim(1, 0)
    axes.set_axis_off()


def _draw_links(network: NetworkSpec, places: dict[int, tuple[int, float]], axes: Axes) -> None:
    links = [
        (weight, places[source], places[network.inputs + index])
        for index, node in enumerate(network.nodes)
        for source, weight in zip(node.sources, node.weights, strict=True)
        if weight
    ]
    links = sorted(links, key=lambda link: abs(link[0]))[-MOST_LINKS:]
    shares = [abs(weight / links[-1][0]) for weight, _, _ in links]
    colours = [BLUE if weight > 0 else ORANGE for weight, _, _ in links]
    lines = LineCollection(
        [ends for _, *ends in links],
        colors=[(colour, 0.25 + 0.65 * share) for colour, share in zip(colours, shares, strict=True)],
        linewidths=[0.4 + (4 if len(links) < 100 else 1.5) * share for share in shares],
    )
    axes.add_collection(lines)
    if len(links) <= _MOST_LABELLED_LINKS:
        for (weight, (x0, y0), (x1, y1)), colour in zip(links, colours, strict=True):
            x, y = x0 + 0.2 * (x1 - x0), y0 + 0.2 * (y1 - y0)
            backing = {"color": PAPER, "pad": 0}
            axes.text(x, y, f"{weight:.2g}", color=colour, size=8, ha="center", va="center", bbox=backing)
