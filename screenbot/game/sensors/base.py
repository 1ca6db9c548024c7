"""What every sensor does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from screenbot.game.masks import Masker
from screenbot.spec.calibration import Game
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Frame, Mark, Mask, Pixels, Values
from screenbot.spec.sensors.base import ReaderBase
from screenbot.vision.images import decode, grey

AREA_COLOUR = (0, 140, 255)
FOUND_COLOUR = (0, 190, 80)


@dataclass(frozen=True)
class Context:
    """What a sensor is built with."""

    game: Game
    maskers: Mapping[str, Masker]

    def grey_image(self, name: str) -> Pixels:
        return grey(decode(self.game.files[name]))


class Sensor:
    areas: tuple[Area, ...] = ()
    """The pixels that `read` needs."""

    def reset(self) -> None:
        """Forget the last episode."""

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        """This sensor's values by field, given those of the sensors above it."""
        raise NotImplementedError

    def can_coast(self, time: float) -> bool:
        """Whether `coast` may stand in for a `read` at this time."""
        return not self.areas

    def coast(self, time: float, values: Values) -> dict[str, float]:
        """As `read`, but from what it has seen so far."""
        return self.read(Frame(time, {}), values)

    def marks(self) -> Sequence[Mark]:
        """What the last `read` found."""
        return ()


class AreaSensor(Sensor):
    """A sensor that looks at one area through a mask."""

    def __init__(self, spec: ReaderBase, context: Context) -> None:
        self._masker = context.maskers[spec.mask]
        self.area = Area(*spec.area, *spec.step, colour=self._masker.colour, anchor=spec.anchor)
        self.areas = (self.area, *self._masker.areas)

    def mask(self, frame: Frame) -> Mask:
        return self._masker.apply(frame, self.area)
