"""The player's motion along one axis: inertia, gravity, buttons that push, and buttons that kick.

The same step serves the fit, the estimate of the present state, and the planner. Every quantity may be an
array, so that many parameters or many plans take one step at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from screenbot.spec.objects import AxisSpec
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.objects.tracking import line_gains

LARGE_ERROR = 2.5
"""A larger error of the place is mostly a kick that came early or late, and says little of the speed."""
LONGEST_TAP = 6
"""A key that is held for more steps may begin to repeat, and so kick again."""

_FLOOR_REACH = 1.5
_MEMORY = 7


class Forces(NamedTuple):
    """What the buttons do at each step, which is the first axis."""

    pushes: Floats
    kick_speeds: Floats
    leaps: Floats
    free_kicks: Mask
    floor_kicks: Mask


class Axis(NamedTuple):
    low: float
    high: float
    inertia: Floats
    gravity: Floats
    top_speed: Floats
    lateness: Floats
    """The share of a step that passes before its buttons act."""
    pushes: Floats
    """The first axis of this and the following is the button."""
    kick_speeds: Floats
    leaps: Floats
    free_kicks: Mask
    floor_kicks: Mask

    @classmethod
    def of(cls, spec: AxisSpec, buttons: Sequence[str]) -> "Axis":
        kicks = [spec.kicks.get(name) for name in buttons]
        return cls(
            low=-np.inf if "wrap" in spec.ends else spec.low,
            high=np.inf if "wrap" in spec.ends else spec.high,
            inertia=np.array(spec.inertia, np.float32),
            gravity=np.array(spec.gravity, np.float32),
            top_speed=np.array(spec.top_speed, np.float32),
            lateness=np.array(spec.delay % 1, np.float32),
            pushes=np.array([spec.pushes.get(name, 0) for name in buttons], np.float32),
            kick_speeds=np.array([kick.speed if kick else 0 for kick in kicks], np.float32),
            leaps=np.array([kick.leap if kick else 0 for kick in kicks], np.float32),
            free_kicks=np.array([bool(kick and not kick.needs_floor) for kick in kicks], np.bool_),
            floor_kicks=np.array([bool(kick and kick.needs_floor) for kick in kicks], np.bool_),
        )

    def forces(self, held: Mask) -> Forces:
        """Take the buttons by step, course and button. The first step only says what was down before."""
        pressed = (held[1:] > held[:-1]).astype(np.float32)
        before, now = (np.matmul(each, self.pushes, dtype=np.float32) for each in (held[:-1], held[1:]))
        return Forces(
            pushes=self.gravity + self.lateness * before + (1 - self.lateness) * now,
            kick_speeds=pressed @ self.kick_speeds,
            leaps=pressed @ self.leaps,
            free_kicks=pressed @ self.free_kicks > 0,
            floor_kicks=pressed @ self.floor_kicks > 0,
        )

    def advance(self, places: Floats, speeds: Floats, forces: Forces, step: int) -> tuple[Floats, Floats]:
        """Return the places and the speeds after one step."""
        speeds = np.minimum(
            np.maximum(self.inertia * speeds + forces.pushes[step], -self.top_speed), self.top_speed
        )
        is_kicked = forces.free_kicks[step] | (
            forces.floor_kicks[step] & (places >= self.high - _FLOOR_REACH)
        )
        jolts = is_kicked * (forces.kick_speeds[step] - speeds)
        free_places = places + speeds + (1 - self.lateness) * jolts + is_kicked * forces.leaps[step]
        places = np.minimum(np.maximum(free_places, self.low), self.high)
        return places, (speeds + jolts) * ((places == free_places) | is_kicked)


def corrected(places: Floats, speeds: Floats, seen: Floats, sightings: int) -> tuple[Floats, Floats]:
    """Move a predicted state toward the place that was seen, by less the more sightings it rests on."""
    errors, count = seen - places, min(sightings, _MEMORY)
    small = errors.clip(-LARGE_ERROR, LARGE_ERROR)
    place_gain, speed_gain = line_gains(count)
    return seen - (1 - place_gain) * small, speeds + speed_gain * small
