"""The `pose` sensor, which finds the torso and legs of a figure."""

import math
from collections.abc import Sequence

from screenbot.sensors.base import FOUND_COLOUR, AreaSensor, Context
from screenbot.spec.protocols import Frame, Mask, Overlay, Values
from screenbot.spec.sensors.objects import LEGS, PoseSpec
from screenbot.vision.pose import Feet, Leg, Torso, find_legs, find_shoes, find_torso, silhouette

_MAX_SHOES = 4
_TORSO_REACH = 1.7


class Pose(AreaSensor):
    def __init__(self, spec: PoseSpec, context: Context) -> None:
        super().__init__(spec, context)
        shoes = context.maskers.get(spec.feet)
        if not (shoes and shoes.colour and self.area.colour):
            raise ValueError("mask and feet must both name colour masks")
        self._spec, self._shoes = spec, shoes
        self.reset()

    def reset(self) -> None:
        self._feet = Feet(self._spec.hold)
        self._torso: Torso | None = None
        self._torso_time = -math.inf
        self._bones: list[list[complex]] = []

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        spec, area = self._spec, self.area
        figure = silhouette(frame.pixels[area], spec.contrast)
        if torso := find_torso(self.mask(frame) & figure, area, _TORSO_REACH * spec.hip):
            self._torso, self._torso_time = torso, frame.time
        self._bones = []
        if not (torso := self._torso) or frame.time - self._torso_time > spec.hold:
            return {}
        floor, hip = area.top + area.height, torso.middle - spec.hip * torso.up
        found = {"angle": torso.angle, "height": floor - torso.middle.imag}
        self._bones.append([hip, torso.middle + spec.hip * torso.up])
        shoes = self._find_shoes(self._shoes.apply(frame, area) & figure, torso, hip)
        legs = self._legs_to(shoes, figure, hip)
        # Scenery may look like a shoe, but no leg leads to it.
        shoes.sort(key=lambda shoe: -legs[shoe].fit)
        feet = self._feet.update(frame.time, shoes)
        legs |= self._legs_to([foot for foot in feet if foot not in legs], figure, hip)
        for leg, foot in zip(LEGS, feet, strict=False):
            knee = legs[foot].knee
            for joint, point in (("knee", knee), ("foot", foot)):
                found[f"{leg}_{joint}_x"] = point.real - hip.real
                found[f"{leg}_{joint}_height"] = floor - point.imag
            self._bones.append([hip, knee, foot])
        return found

    def _legs_to(self, feet: list[complex], figure: Mask, hip: complex) -> dict[complex, Leg]:
        legs = find_legs(figure, self.area, hip, feet, self._spec.thigh, self._spec.shin)
        return dict(zip(feet, legs, strict=True))

    def _find_shoes(self, mask: Mask, torso: Torso, hip: complex) -> list[complex]:
        """Return the shoe-sized shapes that a leg can reach and that are not on the torso, largest first."""
        spec = self._spec
        points = find_shoes(mask, self.area, spec.shoe // 4, spec.shoe * 3 // 2)
        reach = spec.thigh + spec.shin + spec.shoe / 2
        return [p for p in points if abs(p - hip) < reach and abs(p - torso.middle) > spec.hip][:_MAX_SHOES]

    def overlays(self) -> Sequence[Overlay]:
        return [Overlay("path", [(p.real, p.imag) for p in bone], FOUND_COLOUR) for bone in self._bones]
