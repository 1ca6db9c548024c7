"""Mirrors a stage's frames and remaps its input, so that a policy can play from another seat."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Anchor, Area, View
from screenbot.spec.inputs import InputState
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Frame, PageProblems, Stage, problems_of
from screenbot.spec.steps import Seat

_OPPOSITE: dict[Anchor, Anchor] = {"left": "right", "centre": "centre", "right": "left"}


def find_seat(page: PageSpec, name: str | None) -> Seat:
    """Return the named seat, or by default the calibration's first."""
    seats = page.seats
    if not seats:
        raise BadInputError(f"{page.name} is for one player: its calibration has no seats.")
    if name is not None and name not in seats:
        raise BadInputError(f"{page.name} has no seat {name!r}. Choose from {', '.join(seats)}.")
    return seats[name or next(iter(seats))]


class Mirror:
    """Applies a seat's flip. The flip is its own inverse, so it converts in both directions."""

    def __init__(self, seat: Seat, size: tuple[int, int]) -> None:
        self._size = size
        self._flips_x, self._flips_y = seat.flip in ("horizontal", "both"), seat.flip in ("vertical", "both")

    def point(self, x: int, y: int) -> tuple[int, int]:
        return self._size[0] - 1 - x if self._flips_x else x, self._size[1] - 1 - y if self._flips_y else y

    def area(self, area: Area) -> Area:
        """Return the mirrored area that samples exactly the same pixels, whatever its step."""
        width, height = (area.columns - 1) * area.step_x + 1, (area.rows - 1) * area.step_y + 1
        corners = self.point(area.left, area.top), self.point(area.left + width - 1, area.top + height - 1)
        left, top = map(min, *corners)
        anchor = _OPPOSITE[area.anchor] if self._flips_x else area.anchor
        return area._replace(left=left, top=top, width=width, height=height, anchor=anchor)

    def areas(self, areas: Iterable[Area]) -> tuple[Area, ...]:
        return tuple(dict.fromkeys(map(self.area, areas)))

    def frame(self, frame: Frame, areas: Iterable[Area]) -> Frame:
        """Return a frame with `areas`, from one that holds their mirror images."""
        flip = np.s_[:: -1 if self._flips_y else 1, :: -1 if self._flips_x else 1]
        pixels = {area: frame.pixels[self.area(area)][flip].copy() for area in areas}
        return replace(frame, pixels=pixels, width=None)


class InputRemap:
    """Translates input for the first seat into input for another."""

    def __init__(self, page: PageSpec, seat: Seat) -> None:
        self.mirror = Mirror(seat, page.size)
        self._keys = {page.buttons[name]: key for name, key in seat.buttons.items()}

    def apply(self, inputs: InputState) -> InputState:
        keys = frozenset(self._keys.get(key, key) for key in inputs.keys)
        return replace(inputs, keys=keys, pointer=inputs.pointer and self.mirror.point(*inputs.pointer))


class StageWrapper:
    """Forwards every call to another stage. Subclasses override what they change."""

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

    def problems(self) -> PageProblems:
        return problems_of(self._stage)

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        return self._stage.step(inputs, seconds, areas)


class SeatedStage(StageWrapper):
    def __init__(self, stage: Stage, page: PageSpec, seat: Seat) -> None:
        super().__init__(stage)
        self._remap = InputRemap(page, seat)

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        mirror = self._remap.mirror
        return mirror.frame(self._stage.step(self._remap.apply(inputs), seconds, mirror.areas(areas)), areas)
