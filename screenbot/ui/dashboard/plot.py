"""Draw a line chart in Braille dots."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from rich.text import Text
from textual.widget import Widget

from screenbot.spec.runs import Summary
from screenbot.ui.dashboard.colours import BLUE, GREY, ORANGE
from screenbot.ui.output import short_number

_BRAILLE = 0x2800
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    values: Sequence[float]


def fitness_series(summaries: Sequence[Summary]) -> list[Series]:
    return [
        Series("median", GREY, [each.median for each in summaries]),
        Series("best", BLUE, [each.best for each in summaries]),
        Series(
            "champion",
            ORANGE,
            [each.champion_fitness for each in summaries if each.champion_fitness is not None],
        ),
    ]


def chart(series: Sequence[Series], columns: int, rows: int) -> Text:
    """Draw the series, later ones on top. The last line holds the x axis's labels and the legend."""
    values = [value for each in series for value in each.values]
    low, high = min(values), max(values)
    labels = {rows - 2: short_number(low), 0: short_number(high)} if high > low else {0: short_number(high)}
    margin = max(map(len, labels.values()))
    width, height = max(1, columns - margin - 1), max(1, rows - 1)
    cells: dict[tuple[int, int], tuple[int, str]] = {}
    for each in series:
        heights = [(high - value) / (high - low or 1) * (4 * height - 1) for value in each.values]
        for x, y in _dots(heights, 2 * width):
            bits, colour = cells.get((x // 2, y // 4), (0, ""))
            cells[x // 2, y // 4] = bits * (colour == each.colour) | _DOTS[y % 4][x % 2], each.colour
    text = Text(no_wrap=True, overflow="crop")
    for row in range(height):
        text.append(f"{labels.get(row, ''):>{margin}}{'┤' if row in labels else '│'}", GREY)
        for column in range(width):
            bits, colour = cells.get((column, row), (0, ""))
            text.append(chr(_BRAILLE + bits) if bits else " ", colour)
        text.append("\n")
    legend = Text(" ").join(Text(f"━{each.name}", each.colour) for each in reversed(series))
    count = f"{len(series[0].values):,}"
    legend.align("center", max(0, width - len(count) - 1))
    return text + Text.assemble((" " * margin + " 1", GREY), legend, (count, GREY))


def _dots(heights: Sequence[float], width: int) -> Iterator[tuple[int, int]]:
    """Yield the dots of an unbroken line `width` dots wide. Values that share a dot are averaged."""
    if len(heights) > width:
        edges = (len(heights) * x // width for x in range(width + 1))
        heights = [fmean(heights[start:end]) for start, end in itertools.pairwise(edges)]
    before = round(heights[0])
    for x in range(width):
        index, part = divmod(x * (len(heights) - 1) / max(1, width - 1), 1)
        left, right = heights[int(index)], heights[min(int(index) + 1, len(heights) - 1)]
        y = round(left + part * (right - left))
        yield from ((x, each) for each in range(min(y, before + 1), max(y, before - 1) + 1))
        before = y


class Plot(Widget):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self._series: Sequence[Series] = ()

    def show(self, title: str, series: Sequence[Series]) -> None:
        if (title, series) != (self.border_title, self._series):
            self.border_title, self._series = title, series
            self.refresh()

    def render(self) -> Text:
        if not any(each.values for each in self._series):
            return Text("Nothing yet.", GREY)
        return chart(self._series, *self.size)
