"""Pictures of a whole game, taken now and then while it is played."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from screenbot.episode.watch import Moment, Watcher
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Action, Mark, Pixels, Values


@dataclass(frozen=True)
class Shot:
    """A moment, with its picture."""

    time: float
    picture: Pixels
    """All of the game, in colour, thinned by the camera's `step`."""
    marks: Sequence[Mark]
    values: Values
    score: float
    action: Action


class Camera(Watcher):
    """A picture costs far more than the sensors' pixels do, so it is thinned, and fetched only when due."""

    def __init__(self, size: tuple[int, int], most_pixels: int) -> None:
        self.step = math.ceil(math.sqrt(size[0] * size[1] / most_pixels))
        self._area = Area(0, 0, *size, self.step, self.step, colour=True)
        self._unseen = False

    def is_due(self, ending: bool) -> bool:
        """Whether the next look should bring a picture."""
        raise NotImplementedError

    def take(self, shot: Shot) -> None:
        raise NotImplementedError

    def areas(self) -> tuple[Area, ...]:
        # Two looks with no decision between them: the loop is watching an ending settle.
        ending, self._unseen = self._unseen, True
        return (self._area,) if self.is_due(ending) else ()

    def see(self, moment: Moment) -> None:
        self._unseen = False
        if (picture := moment.frame.pixels.get(self._area)) is not None:
            values = moment.reading.values
            self.take(Shot(moment.time, picture, list(moment.marks()), values, moment.score, moment.action))
