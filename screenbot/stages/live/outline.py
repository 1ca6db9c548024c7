"""Notices that a game's edges have left the place where it was found, as when its page is zoomed."""

import numpy as np

from screenbot.spec.geometry import Area, View
from screenbot.spec.protocols import Mask
from screenbot.stages.live.screen import Screen

_REACH = 2
_POINTS_A_SIDE = 16
_CONTRAST = 24
_LEAST_POINTS = 16
_LOST_SHARE = 0.4


class Outline:
    """Remembers where the pixels just inside the game differ from those just outside it."""

    def __init__(self, screen: Screen, view: View) -> None:
        left, top, width, height = view.region
        size = width + 2 * _REACH, height + 2 * _REACH
        self.view = view
        self._screen, self._around = screen, View(left - _REACH, top - _REACH, 1, size)
        across, down = (max(1, side // _POINTS_A_SIDE) for side in size)
        thickness = 2 * _REACH
        self._rows = [Area(0, y, size[0], thickness, across, 1, True) for y in (0, size[1] - thickness)]
        self._columns = [Area(x, 0, thickness, size[1], 1, down, True) for x in (0, size[0] - thickness)]
        self._edges = self._find_edges()

    @property
    def is_visible(self) -> bool:
        return int(self._edges.sum()) >= _LEAST_POINTS

    def is_broken(self) -> bool:
        return self.is_visible and bool((~self._find_edges())[self._edges].mean() >= _LOST_SHARE)

    def _find_edges(self) -> Mask:
        pixels = self._screen.look(self._around, [*self._rows, *self._columns])
        strips = [*(pixels[area] for area in self._rows), *(pixels[a].swapaxes(0, 1) for a in self._columns)]
        differences = np.concatenate([strip[0].astype(int) - strip[-1] for strip in strips])
        edges: Mask = np.abs(differences).max(axis=1) >= _CONTRAST
        return edges
