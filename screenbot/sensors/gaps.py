"""The `gaps` sensor, which finds the gaps in scrolling walls."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mode

from screenbot.sensors.base import FOUND_COLOUR, AreaSensor, Context
from screenbot.spec.protocols import Frame, Mask, Overlay, Values
from screenbot.spec.sensors.objects import GapsSpec
from screenbot.vision.obstacles import find_gap, find_walls

_REMEMBERED_FRAMES = 45
_HIDDEN_SECONDS = 0.3


@dataclass
class _Wall:
    left: int
    seen: float
    passed: bool
    gaps: deque[tuple[int, int]] = field(default_factory=lambda: deque(maxlen=_REMEMBERED_FRAMES))
    """Its gap in each recent frame. The most common is used, as a score or the player may cover it."""


class Gaps(AreaSensor):
    def __init__(self, spec: GapsSpec, context: Context) -> None:
        super().__init__(spec, context)
        self._spec, self._names = spec, spec.gap_fields
        self._finish = spec.behind if spec.finish is None else spec.finish
        first_row = self.area._replace(height=1, step_x=1, step_y=1)
        self._rows = first_row, first_row._replace(top=self.area.top + self.area.height - 1)
        self.areas += self._rows
        self.reset()

    def reset(self) -> None:
        self._walls: list[_Wall] = []
        self._described: list[tuple[int, int, int, int]] = []
        self._passed = 0

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        spec, columns = self._spec, self.mask(frame)
        first, last = (self._masker.apply(frame, row)[0] for row in self._rows)
        self._walls = [wall for wall in self._walls if frame.time - wall.seen <= _HIDDEN_SECONDS]
        boxes = []
        for offset in find_walls(first & last, spec.thickness):
            wall = self._track(self.area.left + offset, frame.time)
            wall.gaps += self._gaps_at(offset, columns)
            if wall.gaps and wall.left + spec.thickness > spec.behind:
                top, bottom = mode(wall.gaps)
                boxes.append((wall.left, top, wall.left + spec.thickness, bottom))
        self._described = boxes[: spec.keep]
        found: dict[str, float] = {"number": len(boxes), "passed": self._passed}
        for names, box in zip(self._names, boxes, strict=False):
            found.update(zip(names, (*box, (box[1] + box[3]) / 2), strict=True))
        return found

    def overlays(self) -> Sequence[Overlay]:
        return [Overlay("box", [box[:2], box[2:]], FOUND_COLOUR) for box in self._described]

    def _track(self, left: int, time: float) -> _Wall:
        """Update and return the wall that has moved to `left`, or add a new one."""
        thickness = self._spec.thickness
        is_past = left + thickness <= self._finish
        wall = next((wall for wall in self._walls if abs(wall.left - left) < thickness), None)
        if wall is None:
            self._walls.append(wall := _Wall(left, time, is_past))
        self._passed += is_past and not wall.passed
        wall.left, wall.seen, wall.passed = left, time, wall.passed or is_past
        return wall

    def _gaps_at(self, offset: int, columns: Mask) -> list[tuple[int, int]]:
        """Return the gap, if there is one, in the sampled column nearest to the middle of a wall."""
        area, thickness = self.area, self._spec.thickness
        column = min(max(round((offset + thickness / 2) / area.step_x), 0), area.columns - 1)
        crosses = 0 <= column * area.step_x - offset < thickness
        gap = crosses and find_gap(columns[:, column], self._spec.smallest // area.step_y)
        return [(area.top + gap[0] * area.step_y, area.top + gap[1] * area.step_y)] if gap else []
