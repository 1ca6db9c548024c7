"""The reader, which plans which of a calibration's sensors to run and runs them on frames."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from screenbot.sensors.base import AREA_COLOUR, AreaSensor, Context, Masker, Sensor
from screenbot.sensors.blobs import Blobs
from screenbot.sensors.derived import Count, Crossing, Offset, Tracker, Within
from screenbot.sensors.digits import Digits, Number
from screenbot.sensors.gaps import Gaps
from screenbot.sensors.pose import Pose
from screenbot.sensors.probes import Probe, Still
from screenbot.sensors.rays import Beam, Ray
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Frame, Overlay, Values
from screenbot.spec.steps import Phase

SENSORS: dict[str, Callable[[Any, Context], Sensor]] = {
    "probe": Probe,
    "still": Still,
    "number": Number,
    "digits": Digits,
    "ray": Ray,
    "beam": Beam,
    "blobs": Blobs,
    "gaps": Gaps,
    "pose": Pose,
    "track": Tracker,
    "offset": Offset,
    "within": Within,
    "count": Count,
    "crossing": Crossing,
}


@dataclass(frozen=True)
class Reading:
    phase: Phase | None
    """None when no phase matches, or when it was not read."""
    score: float | None
    values: Values
    candidates: Mapping[float, float] = field(default_factory=dict)
    """The probability of each value that the score may have."""


@dataclass(frozen=True)
class ReadPlan:
    """The sensors to run on one frame, and the areas that they need."""

    sensors: tuple[str, ...]
    areas: tuple[Area, ...]
    phase: bool
    score: bool
    careful: bool = False
    """Play has stopped, so a number may take longer to read."""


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

    def plan(
        self,
        values: Iterable[str] = (),
        *,
        phase: bool = False,
        score: bool = False,
        urgent_only: bool = False,
    ) -> ReadPlan:
        """Plan the reading of some values, with every sensor that they depend on.

        `urgent_only` leaves out the values that sensors can reuse from an earlier full reading.
        """
        wanted = list(values)
        if phase:
            wanted += [probe for _, probes in self._rules for probe in probes]
        if score and self._calibration.score:
            wanted.append(self._calibration.score)
        needed = {value.partition(".")[0] for value in wanted}
        for name, spec in reversed(self._calibration.sensors.items()):
            if name in needed:
                needs = spec.urgent_needs if urgent_only else spec.needs
                needed.update(value.partition(".")[0] for value in needs)
        sensors = tuple(name for name in self._sensors if name in needed)
        areas = dict.fromkeys(area for name in sensors for area in self._sensors[name].areas)
        return ReadPlan(sensors, tuple(areas), phase, score)

    def plan_everything(self) -> ReadPlan:
        return self.plan(self._calibration.value_names, phase=True)

    def reset(self) -> None:
        for sensor in self._sensors.values():
            sensor.reset()

    def read(self, frame: Frame, plan: ReadPlan) -> Reading:
        values: dict[str, float] = {}
        for name in plan.sensors:
            sensor = self._sensors[name]
            read = (
                sensor.read_carefully if plan.careful and isinstance(sensor, Number | Digits) else sensor.read
            )
            for part, value in read(frame, values).items():
                values[f"{name}.{part}"] = value
        phase = self._phase(values) if plan.phase else None
        score, final = self._calibration.score or "", self._calibration.final_score
        if phase in ("over", "won"):
            if self._calibration.score_ends_hidden:
                score = final or ""
            elif final in values and score not in values:
                score = final
        source = score.partition(".")[0]
        candidates = self._sensors[source].candidates if source in plan.sensors else {}
        if score in values and not candidates:
            candidates = {values[score]: 1}
        return Reading(phase, values.get(score), values, candidates)

    def can_extrapolate(self, time: float, plan: ReadPlan) -> bool:
        return all(self._sensors[name].can_extrapolate(time) for name in plan.sensors)

    def extrapolate(self, time: float, plan: ReadPlan) -> Reading:
        """Estimate the plan's values at this time from earlier frames."""
        values: dict[str, float] = {}
        for name in plan.sensors:
            for part, value in self._sensors[name].extrapolate(time, values).items():
                values[f"{name}.{part}"] = value
        return Reading(None, None, values)

    def _phase(self, values: Values) -> Phase | None:
        return next((phase for phase, probes in self._rules if all(map(values.get, probes))), None)

    def overlays(self, names: Collection[str] | None = None, shortfall: float = 0) -> list[Overlay]:
        """Return overlays of each sensor's area and of what it last found there."""
        overlays = []
        for name, sensor in self._sensors.items():
            if names is not None and name not in names:
                continue
            if isinstance(sensor, AreaSensor):
                area, left = sensor.area, sensor.area.left_when(shortfall)
                corners = [(left, area.top), (left + area.width, area.top + area.height)]
                overlays.append(Overlay("box", corners, AREA_COLOUR, name))
            overlays += sensor.overlays()
        return overlays
