"""A stage as it looks and feels from another seat."""

from collections.abc import Collection, Iterable

import numpy as np

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Anchor, Area, View
from screenbot.spec.protocols import Frame, Held, Stage
from screenbot.spec.steps import Seat

_OPPOSITE: dict[Anchor, Anchor] = {"left": "right", "centre": "centre", "right": "left"}


def find_seat(game: Game, name: str | None) -> Seat:
    """By default, the calibration's first."""
    seats = game.calibration.seats
    if not seats:
        raise BadInputError(f"{game.name} is for one player: its calibration has no seats.")
    if name is not None and name not in seats:
        raise BadInputError(f"{game.name} has no seat {name!r}. Choose from {', '.join(seats)}.")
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
        return Frame(frame.time, pixels, fresh=frame.fresh)


class Chair:
    """What to press from a seat, for what would be pressed from the first."""

    def __init__(self, game: Game, seat: Seat) -> None:
        self.mirror = Mirror(seat, game.calibration.size)
        self._keys = {game.calibration.buttons[name]: key for name, key in seat.buttons.items()}

    def held(self, held: Held) -> Held:
        pressed = (self._keys.get(each, each) for each in held)
        return frozenset(each if isinstance(each, str) else self.mirror.point(*each) for each in pressed)


class RelayedStage:
    """The base of a stage that changes only a part of another."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    @property
    def view(self) -> View:
        return self._stage.view

    def reset(self, seed: int) -> bool:
        return self._stage.reset(seed)

    def reload(self) -> bool:
        return self._stage.reload()

    def find(self) -> bool:
        return self._stage.find()

    def step(self, held: Held, seconds: float, areas: Collection[Area]) -> Frame:
        return self._stage.step(held, seconds, areas)


class SeatedStage(RelayedStage):
    def __init__(self, stage: Stage, game: Game, seat: Seat) -> None:
        super().__init__(stage)
        self._chair = Chair(game, seat)

    def step(self, held: Held, seconds: float, areas: Collection[Area]) -> Frame:
        mirror = self._chair.mirror
        return mirror.frame(self._stage.step(self._chair.held(held), seconds, mirror.areas(areas)), areas)
