"""A stage as it looks and feels from another seat."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Anchor, Area, View
from screenbot.spec.inputs import InputState
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Frame, Stage
from screenbot.spec.steps import Seat

_OPPOSITE: dict[Anchor, Anchor] = {"left": "right", "centre": "centre", "right": "left"}


def find_seat(page: PageSpec, name: str | None) -> Seat:
    """By default, the calibration's first."""
    seats = page.seats
    if not seats:
        raise BadInputError(f"{page.name} is for one player: its calibration has no seats.")
    if name is not None and name not in seats:
        raise BadInputError(f"{page.name} has no seat {name!r}. Choose from {', '.join(seats)}.")
    return seats[name or next(iter(seats))]


class Mirror:
    """A seat's flip. Done twice it undoes itself, so it leads both to the seat and back."""

    def __init__(self, seat: Seat, size: tuple[int, int]) -> None:
        self._size = size
        self._across, self._down = seat.flip in ("horizontal", "both"), seat.flip in ("vertical", "both")

    def point(self, x: int, y: int) -> tuple[int, int]:
        return self._size[0] - 1 - x if self._across else x, self._size[1] - 1 - y if self._down else y

    def area(self, area: Area) -> Area:
        """The one that holds the very same pixels, however they are thinned."""
        width, height = (area.columns - 1) * area.step_x + 1, (area.rows - 1) * area.step_y + 1
        corners = self.point(area.left, area.top), self.point(area.left + width - 1, area.top + height - 1)
        left, top = map(min, *corners)
        anchor = _OPPOSITE[area.anchor] if self._across else area.anchor
        return area._replace(left=left, top=top, width=width, height=height, anchor=anchor)

    def areas(self, areas: Iterable[Area]) -> tuple[Area, ...]:
        return tuple(dict.fromkeys(map(self.area, areas)))

    def frame(self, frame: Frame, areas: Iterable[Area]) -> Frame:
        """`areas`, from a frame that holds their mirror images."""
        turn = np.s_[:: -1 if self._down else 1, :: -1 if self._across else 1]
        pixels = {area: frame.pixels[self.area(area)][turn].copy() for area in areas}
        return Frame(frame.time, pixels)


class InputRemap:
    """What to press from a seat, for what would be pressed from the first."""

    def __init__(self, page: PageSpec, seat: Seat) -> None:
        self.mirror = Mirror(seat, page.size)
        self._keys = {page.buttons[name]: key for name, key in seat.buttons.items()}

    def apply(self, inputs: InputState) -> InputState:
        keys = frozenset(self._keys.get(key, key) for key in inputs.keys)
        return replace(inputs, keys=keys, pointer=inputs.pointer and self.mirror.point(*inputs.pointer))


class StageWrapper:
    """The base of a stage that changes only a part of another."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    @property
    def view(self) -> View:
        return self._stage.view

    @property
    def realtime(self) -> bool:
        return self._stage.realtime

    def reset(self, seed: int) -> bool:
        return self._stage.reset(seed)

    def reload(self) -> bool:
        return self._stage.reload()

    def find(self) -> bool:
        return self._stage.find()

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        return self._stage.step(inputs, seconds, areas)


class SeatedStage(StageWrapper):
    def __init__(self, stage: Stage, page: PageSpec, seat: Seat) -> None:
        super().__init__(stage)
        self._remap = InputRemap(page, seat)

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        mirror = self._remap.mirror
        return mirror.frame(self._stage.step(self._remap.apply(inputs), seconds, mirror.areas(areas)), areas)
