"""Playing with the pointer: click where the most rewarding object is about to be."""

import math
from collections.abc import Sequence

import numpy as np

from screenbot.policies.objects.overlays import box, boxes
from screenbot.spec.objects import AimSpec
from screenbot.spec.protocols import NO_ACTION, OTHER, TARGET, Action, Needs, Observation, Overlay, Policy
from screenbot.world.objects.outcomes import worths_of
from screenbot.world.objects.reader import ObjectReader, Sight
from screenbot.world.objects.tracking import Objects

_LEAST_SIGHTINGS = 3
_LEAST_VALUE = 0.15
_LEAVING_STEPS = 3
_SPECK_CELLS = 9
_LEAST_TARGET_SIDE = 5
_LEAST_SPEED, _SHOT_SPEED = 0.1, 5
_POINTER_CELLS = (4, 4)


class AimPolicy(Policy):
    def __init__(self, spec: AimSpec) -> None:
        self.needs = Needs(images={"game": spec.area}, decide_seconds=spec.decide_seconds)
        self._spec, self._reader = spec, ObjectReader(spec.scenery, spec.decide_seconds, spec.kinds)
        outcomes = [each.outcomes for each in spec.every_kind]
        worths = worths_of(spec.every_kind)
        is_safe = np.array([2 * each.losses <= each.contacts for each in outcomes])
        self._values = is_safe * worths / max(worths.max(), 1e-9)
        self._curiosities = spec.curiosity * (is_safe | np.array([each.losses < 2 for each in outcomes]))
        self._lifetimes = np.array([each.lifetime or math.inf for each in spec.every_kind])
        self.reset(0)

    def reset(self, seed: int) -> None:
        self._reader.reset()
        self._sight: Sight | None = None
        self._clicks = np.array([each.outcomes.contacts for each in self._spec.every_kind])
        self._rested_steps, self._action = math.inf, NO_ACTION

    def act(self, observation: Observation) -> Action:
        spec = self._spec
        self._sight = sight = self._reader.read(observation.images["game"], observation.time)
        self._action = self._fire(sight.objects) if spec.holds else self._click(sight)
        return self._action

    def _fire(self, objects: Objects) -> Action:
        spec = self._spec
        left, top, width, height = spec.scenery.active
        ranges = np.hypot(*(objects.centroids - (left + width / 2, top + height / 2)).T)
        speeds = np.hypot(*objects.velocities.T)
        # What is fast is a shot, and what is in the very middle is the gun.
        is_target = (objects.sightings >= _LEAST_SIGHTINGS) & (
            objects.sizes.min(axis=1) >= _LEAST_TARGET_SIDE
        )
        is_target &= (speeds > _LEAST_SPEED) & (speeds < _SHOT_SPEED) & (ranges > objects.sizes.max(axis=1))
        if not is_target.any():
            return Action(frozenset([spec.button]))
        best = np.where(is_target, ranges, np.inf).argmin()
        lead = spec.lead * ranges[best] / _SHOT_SPEED
        x, y = ((objects.centroids[best] + lead * objects.velocities[best]) * spec.step).tolist()
        return Action(frozenset([spec.button]), (x, y))

    def _click(self, sight: Sight) -> Action:
        spec, objects = self._spec, sight.objects
        self._rested_steps += sight.steps
        values = (self._values + self._curiosities / np.sqrt(1 + self._clicks))[objects.kinds]
        values *= (objects.misses == 0) & (objects.sightings >= _LEAST_SIGHTINGS)
        values *= np.minimum(objects.sizes.prod(axis=1) / _SPECK_CELLS, 1)
        # Something else may take the place of what is about to leave, before the click arrives.
        lifetimes = self._lifetimes[objects.kinds]
        values *= (objects.sightings - 1) % lifetimes < lifetimes - spec.lead - _LEAVING_STEPS
        # A click ends where it began, so the pointer rests while the button is released.
        if (
            self._action.buttons
            or self._rested_steps < spec.rest_steps
            or values.max(initial=0) < _LEAST_VALUE
        ):
            return NO_ACTION
        best = values.argmax()
        x, y = ((objects.centroids[best] + spec.lead * objects.velocities[best]) * spec.step).tolist()
        self._clicks[objects.kinds[best]] += 1
        self._rested_steps = 0
        return Action(frozenset([spec.button]), (x, y))

    def overlays(self) -> Sequence[Overlay]:
        step = self._spec.step
        shown = boxes(self._sight.objects, step, OTHER) if self._sight else []
        if pointer := self._action.pointer:
            shown.append(box(np.array(pointer, np.float32) / step, _POINTER_CELLS, step, TARGET, "pointer"))
        return shown
