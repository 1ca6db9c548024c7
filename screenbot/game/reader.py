"""A frame in; the phase, the score and the sensors' values out."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from screenbot.game.masks import Masker
from screenbot.game.sensors import SENSORS
from screenbot.game.sensors.base import AREA_COLOUR, AreaSensor, Context, Sensor
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Frame, Mark, Values
from screenbot.spec.steps import Phase


@dataclass(frozen=True)
class Reading:
    phase: Phase | None
    """None when no phase matches, or when it was not read."""
    score: float | None
    values: Values


@dataclass(frozen=True)
class Look:
    """What to read in one frame, and the pixels that it takes."""

    sensors: tuple[str, ...]
    areas: tuple[Area, ...]
    phase: bool


class Reader:
    """Runs only the sensors that are asked for, as every pixel fetched costs time."""

    def __init__(self, game: Game) -> None:
        self._calibration = calibration = game.calibration
        context = Context(
            game, {name: Masker(calibration.mask(name)) for name in ("ink", *calibration.masks)}
        )
        self._sensors: dict[str, Sensor] = {}
        for name, spec in calibration.sensors.items():
            try:
                self._sensors[name] = SENSORS[spec.kind](spec, context)
            except ValueError as error:
                raise BadInputError(f"{game.name}/game.toml: sensors.{name}: {error}.") from None
        self._rules = [(rule.phase, [f"{probe}.on" for probe in rule.probes]) for rule in calibration.phases]

    def look(
        self, values: Iterable[str] = (), *, phase: bool = False, score: bool = False, brief: bool = False
    ) -> Look:
        """Plan the reading of some values, with every sensor that they rest on.

        A `brief` look leaves out what the sensors can remember from a full one.
        """
        wanted = list(values)
        if phase:
            wanted += [probe for _, probes in self._rules for probe in probes]
        if score and self._calibration.score:
            wanted.append(self._calibration.score)
        needed = {value.partition(".")[0] for value in wanted}
        for name, spec in reversed(self._calibration.sensors.items()):
            if name in needed:
                needs = spec.urgent_needs if brief else spec.needs
                needed.update(value.partition(".")[0] for value in needs)
        sensors = tuple(name for name in self._sensors if name in needed)
        areas = dict.fromkeys(area for name in sensors for area in self._sensors[name].areas)
        return Look(sensors, tuple(areas), phase)

    def look_at_everything(self) -> Look:
        return self.look(self._calibration.value_names, phase=True)

    def reset(self) -> None:
        for sensor in self._sensors.values():
            sensor.reset()

    def read(self, frame: Frame, look: Look) -> Reading:
        values: dict[str, float] = {}
        for name in look.sensors:
            for field, value in self._sensors[name].read(frame, values).items():
                values[f"{name}.{field}"] = value
        phase = self._phase(values) if look.phase else None
        return Reading(phase, values.get(self._calibration.score or ""), values)

    def can_coast(self, time: float, look: Look) -> bool:
        return all(self._sensors[name].can_coast(time) for name in look.sensors)

    def coast(self, time: float, look: Look) -> Reading:
        """What the look would most likely read at this time, going by the earlier ones."""
        values: dict[str, float] = {}
        for name in look.sensors:
            for field, value in self._sensors[name].coast(time, values).items():
                values[f"{name}.{field}"] = value
        return Reading(None, None, values)

    def _phase(self, values: Values) -> Phase | None:
        return next((phase for phase, probes in self._rules if all(map(values.get, probes))), None)

    def marks(self, names: Collection[str] | None = None, shortfall: float = 0) -> list[Mark]:
        """Each sensor's area and what it last found there, for overlays."""
        marks = []
        for name, sensor in self._sensors.items():
            if names is not None and name not in names:
                continue
            if isinstance(sensor, AreaSensor):
                area, left = sensor.area, sensor.area.left_when(shortfall)
                corners = [(left, area.top), (left + area.width, area.top + area.height)]
                marks.append(Mark("box", corners, AREA_COLOUR, name))
            marks += sensor.marks()
        return marks
