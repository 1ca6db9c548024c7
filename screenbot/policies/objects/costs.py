"""What the player's paths cost: contacts that lose, less those that earn and the chances to hit a target."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screenbot.policies.objects.state import Paths
from screenbot.spec.objects import PathSpec
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.objects.blobs import ALIKE, distances, look_vectors, vectors_of
from screenbot.world.objects.outcomes import hazards_of, worths_of
from screenbot.world.objects.tracking import Objects

_LAST_WEIGHT = 0.15
"""The end of the horizon counts this much, beside its beginning."""
_MOST_THREATS, _MOST_TARGETS = 7, 5
_LEAST_HAZARD, _LEAST_WORTH_SHARE = 0.03, 0.2
# A speck that has just appeared is mostly noise, or the player's own shot.
_SPECK_CELLS, _LEAST_SIGHTINGS = 12, 3
_STEADY_SIGHTINGS, _FLUTTER_SHARE = 8, 0.35
_LEAST_CONTACTS = 2
_MOST_TRIED_HAZARD, _CURIOSITY = 0.85, 0.7
_LEAST_TARGET_SHARE = 0.25
_LEAST_SPEED = 0.3
_LINGERING_COST = 0.03
_PLATFORM_PULL, _NEXT_PLATFORM_SHARE = 0.2, 0.7
_PATIENCE_STEPS = 50
_FAR_TARGET_SHARE, _URGENCY, _URGENT_STEPS = 0.4, 3, 60
_LEAST_TARGET_HAZARD, _NEAR_MISS_FACTOR = 0.4, 1.5
# A ship glides on beyond the end of its plan.
_DRIFT_COST = 0.05
_SLANT_SECONDS = 1.7
_FAR_REACHES = 2
# In the air a player cannot jump, so it is to jump only when it must.
_AIRBORNE_FACTOR = 12
_USUAL_FLIGHT_STEPS = 25


class Forecast(NamedTuple):
    """Where some objects will be. The axes are the object and the step, with a last one for the plans."""

    places: tuple[Floats, Floats]
    half_sizes: tuple[Floats, Floats]
    velocities: tuple[Floats, Floats]
    weights: Floats


class Costs:
    def __init__(self, spec: PathSpec) -> None:
        self._tactics, self._player = spec.tactics, spec.player
        self._half_size = np.array(spec.player.look.size, np.float32) / 2
        self._times = np.arange(1, spec.tactics.horizon + 1, dtype=np.float32)
        self.weights = _LAST_WEIGHT ** (self._times / spec.tactics.horizon)
        """How much each step counts."""
        self._shares = self.weights / self.weights.sum()
        worths, self._hazards = worths_of(spec.every_kind).clip(0), hazards_of(spec.every_kind)
        self._desires = worths / max(worths.max(), 1e-9) * (1 - self._hazards)
        self._desires[self._desires < _LEAST_WORTH_SHARE] = 0
        self._desires[list(spec.tactics.sought)] = 1
        self._hazards[list(spec.tactics.sought)] = 0
        self._looks = vectors_of([each.look for each in spec.every_kind])
        self._is_known = np.array([each.outcomes.contacts >= _LEAST_CONTACTS for each in spec.every_kind])
        self._is_known[list(spec.tactics.sought)] = True
        bouncing = self._looks[list(spec.player.bounce.kinds if spec.player.bounce else ())]
        self._is_platform = distances(self._looks, bouncing).min(axis=1, initial=np.inf) <= ALIKE
        self._hazards[self._is_platform], self._is_known[self._is_platform] = 0, True
        self._desires[self._is_platform] = 0
        self._walls = np.array(
            [[wall or (np.nan, np.nan) for wall in each.walls] for each in spec.every_kind], np.float32
        )

    def look(self, objects: Objects, player: Floats, time: float, stalled_steps: float) -> None:
        """Choose the objects that matter now, and forecast them."""
        # To bounce on one platform earns nothing, so a doubtful jump becomes worth its risk.
        self._daring = max(1, stalled_steps / _PATIENCE_STEPS)
        cells = objects.sizes.prod(axis=1)
        objects = objects.part(
            np.where(cells > _SPECK_CELLS, objects.misses < 2, objects.sightings >= _LEAST_SIGHTINGS)
        )
        # A flapping wing moves a box across its course, now one way and now the other.
        speeds, is_steady = abs(objects.velocities), objects.steadiness >= _STEADY_SIGHTINGS
        is_flutter = ~is_steady & is_steady[:, ::-1] & (speeds < _FLUTTER_SHARE * speeds[:, ::-1])
        objects = objects._replace(velocities=objects.velocities * ~is_flutter)
        if self._player.bounce:  # What moves up or down with the view stands still in the game.
            objects.velocities[:, 1] = 0
        ahead = self._courses(objects)
        gaps = (abs(ahead - player) - (objects.sizes / 2 + self._half_size)[:, None]).max(axis=2).clip(0)
        nearest = (gaps + self._times / 2).min(axis=1, initial=np.inf)
        hazards, desires = self._fears(objects), self._desires[objects.kinds]
        if self._tactics.meets != "rewarding":
            is_tried = self._may_be_met(objects, player)
            if self._tactics.meets == "harmless":
                is_tried &= self._hazards[objects.kinds] < _MOST_TRIED_HAZARD
            hazards, desires = hazards * ~is_tried, np.maximum(desires, np.float32(_CURIOSITY) * is_tried)

        def chosen(is_eligible: Mask, weights: Floats, most: int) -> Forecast:
            rows = np.flatnonzero(is_eligible)
            rows = rows[np.argsort(nearest[rows] / np.sqrt(weights[rows]))[:most]]
            return _forecast(objects, ahead, weights, rows)

        is_threat = (hazards >= _LEAST_HAZARD) & ~self._is_underground(objects, ahead)
        self._threats = chosen(is_threat, hazards, _MOST_THREATS)
        self._platforms = _forecast(objects, ahead, hazards, np.flatnonzero(self._is_platform[objects.kinds]))
        # A ball that is always met squarely goes straight back, and may stay in one lane for ever.
        slant = self._tactics.slant if self._tactics.sought else 0
        self._meeting_point = slant * self._half_size * np.sign(np.sin(time / _SLANT_SECONDS))
        self._sought = chosen(desires > 0, desires, _MOST_TARGETS)
        is_large = objects.sizes.prod(axis=1) >= _LEAST_TARGET_SHARE * 4 * self._half_size.prod()
        # A shot passes through the gaps of a swarm, which is densest at its centroid.
        ahead = ahead + (objects.centroids - objects.places)[:, None]
        weights = np.sqrt(np.maximum(hazards, _LEAST_TARGET_HAZARD)) * self._urgencies(objects, player)
        self._targets = chosen(is_large & (desires == 0), weights, _MOST_TARGETS)

    def of(self, paths: Paths) -> Floats:
        """Return the cost of each plan."""
        costs = self._contacts(paths) + self._borders(paths) + self._shares @ self._straying(paths)
        if self._player.thrust:
            costs = costs + _DRIFT_COST * np.hypot(paths.speeds[0][-1], paths.speeds[1][-1])
        gains = self._landings(paths) + self._meetings(paths) + self._shares @ self._hits(paths)
        return np.asarray(costs - self._tactics.greed * gains)

    def _fears(self, objects: Objects) -> Floats:
        """What has hardly been touched is feared at least as much as the known kind that it is most like."""
        hazards, is_known = self._hazards[objects.kinds], self._is_known[objects.kinds]
        if is_known.all() or not self._is_known.any():
            return hazards
        unlikeness = distances(look_vectors(objects.colours, objects.sizes), self._looks[self._is_known])
        return np.where(
            is_known, hazards, np.maximum(hazards, self._hazards[self._is_known][unlikeness.argmin(axis=1)])
        )

    def _urgencies(self, objects: Objects, player: Floats) -> Floats:
        """What is on course to hit the player is to be shot first, and the sooner it would the more."""
        offsets, velocities = objects.places - player, objects.velocities
        steps = (-(offsets * velocities).sum(axis=1) / (np.square(velocities).sum(axis=1) + 1e-3)).clip(0)
        reaches = _NEAR_MISS_FACTOR * (objects.sizes.max(axis=1) / 2 + self._half_size.max())
        misses = np.hypot(*(offsets + steps[:, None] * velocities).T) / reaches
        return np.asarray(_FAR_TARGET_SHARE + _URGENCY / (1 + misses**4) / (1 + steps / _URGENT_STEPS))

    def _may_be_met(self, objects: Objects, player: Floats) -> Mask:
        """Return which objects are level with the player, or coming, on each axis that it cannot steer."""
        offsets, is_steered = objects.places - player, [axis.is_steered for axis in self._player.axes]
        is_level = abs(offsets) <= objects.sizes / 2 + self._half_size
        is_coming = objects.velocities * np.sign(offsets) < -_LEAST_SPEED
        return np.asarray((is_level | is_coming | is_steered).all(axis=1))

    def _is_underground(self, objects: Objects, ahead: Floats) -> Mask:
        """What stays below a jumper's floor passes close to it, but can never be touched."""
        down = self._player.axes[1]
        floor = down.high + self._half_size[1] if down.has_floor else np.inf
        return np.asarray(ahead[..., 1].min(axis=1) - objects.sizes[:, 1] / 2 > floor - 1)

    def _courses(self, objects: Objects) -> Floats:
        """Return each object's place at each step. It goes straight on, and bounces where its kind does."""
        ahead = objects.places[:, None] + self._times[:, None] * objects.velocities[:, None]
        low, high = np.moveaxis(self._walls[objects.kinds, None], -1, 0)
        if np.isnan(low).all():
            return np.asarray(ahead)
        ahead = np.where(ahead < low, 2 * low - ahead, ahead)
        return np.where(ahead > high, 2 * high - ahead, ahead)

    def _gaps(self, paths: Paths, forecast: Forecast, axis: int) -> Floats:
        return np.asarray(
            abs(paths.places[axis] - forecast.places[axis])
            - (forecast.half_sizes[axis] + self._half_size[axis])
        )

    def _contacts(self, paths: Paths) -> Floats:
        gaps = np.maximum(*(self._gaps(paths, self._threats, axis) for axis in (0, 1)))
        return np.asarray(self._threats.weights[:, 0, 0] @ self._risks(gaps))

    def _borders(self, paths: Paths) -> Floats:
        costs = np.zeros(1, np.float32)
        for axis, places, half in zip(self._player.axes, paths.places, self._half_size, strict=True):
            for end, gaps in zip(axis.ends, (places - axis.low, axis.high - places), strict=True):
                if end == "loss":
                    costs = costs + self._risks(gaps - half)
        return costs

    def _straying(self, paths: Paths) -> Floats:
        """In the middle of its range the player is best placed for what it cannot see yet."""
        costs: Floats = np.zeros((len(self._times), 1), np.float32)
        for axis, places in zip(self._player.axes, paths.places, strict=True):
            room = max(axis.high - axis.low, 1) / 2
            if axis.has_floor:
                costs = costs + abs(places - np.float32(axis.high)) * np.float32(_AIRBORNE_FACTOR / room)
            else:
                costs = costs + np.square((places - np.float32(axis.low + room)) / np.float32(room))
        return self._tactics.homing * costs

    def _meetings(self, paths: Paths) -> Floats:
        """Return how near each plan comes to the sought objects, and how soon."""
        sought, reach = self._sought, 2 * self._half_size.max()
        if not len(sought.weights):
            return np.zeros(1, np.float32)
        squares, weights = np.float32(0), sought.weights * self.weights[:, None] ** 0.25
        for number, axis in enumerate(self._player.axes):
            gaps = abs(paths.places[number] + self._meeting_point[number] - sought.places[number])
            if not axis.is_steered:  # The player is to be in line with what is still far off.
                beyond = gaps.min(axis=1, keepdims=True)
                gaps, weights = gaps - beyond, weights / (1 + beyond / (_FAR_REACHES * reach))
            squares = squares + gaps * gaps
        values = weights * reach / (reach + np.sqrt(squares))
        return np.asarray(values.max(axis=1).sum(axis=0) + values.max(axis=0).mean(axis=0))

    def _landings(self, paths: Paths) -> Floats:
        """Return how squarely each plan comes down on a platform. The first, and so highest, counts most."""
        platforms = self._platforms
        if not len(platforms.weights):
            return np.zeros(1, np.float32)
        is_above = paths.places[1] + self._half_size[1] < platforms.places[1]
        is_above[:, -1] = False  # A landing beyond the horizon is steered for all the same.
        platform, step, _ = np.nonzero(is_above[:, :-1] & ~is_above[:, 1:])
        across, width = self._player.axes[0], platforms.half_sizes[0][platform, 0] + self._half_size[0] / 2
        misses = abs(paths.places[0][step] - platforms.places[0][platform, step])
        if "wrap" in across.ends:
            misses = np.minimum(misses, abs(across.high - across.low - misses))
        misses /= self._daring
        accuracy = 1 / (1 + (misses / width) ** 4) + _PLATFORM_PULL / (1 + misses / width)
        ranks = np.argsort(np.argsort(platforms.places[1][platform, 0, 0]))
        return np.asarray((accuracy * _NEXT_PLATFORM_SHARE ** ranks[:, None]).max(axis=0, initial=0))

    def _hits(self, paths: Paths) -> Floats:
        """Return how near a shot at each step would pass to a target."""
        gun, targets = self._player.gun, self._targets
        if not (gun and len(targets.weights)):
            return np.zeros((len(self._times), 1), np.float32)
        x, y = (targets.places[axis] - paths.places[axis] for axis in (0, 1))
        across = gun.speed * np.cos(paths.headings) - targets.velocities[0]
        down = gun.speed * np.sin(paths.headings) - targets.velocities[1]
        speeds = np.sqrt(across * across + down * down) + 1e-3
        ranges, along = np.sqrt(x * x + y * y), (x * across + y * down) / speeds
        misses = np.where(along > 0, abs(x * down - y * across) / speeds, ranges - along)
        radii = np.minimum(*targets.half_sizes) + 1
        # The long tail leads the gun toward a target that is far off its line.
        accuracy = 1 / (1 + misses / radii)
        return np.asarray(
            (targets.weights * accuracy / (1 + ranges / speeds / _USUAL_FLIGHT_STEPS)).max(axis=0)
        )

    def _risks(self, gaps: Floats) -> Floats:
        """Take the gaps by step and plan, and return a cost for each plan that fades with its narrowest gap.

        One touch is enough to lose, so only a little is added for the length and the depth of an overlap.
        """
        dangers = np.exp(np.maximum(gaps, 0) / np.float32(-self._tactics.margin)) * self.weights[:, None]
        depths = self._shares @ np.maximum(-gaps, 0) / self._half_size.max()
        return np.asarray(dangers.max(axis=-2) + _LINGERING_COST * dangers.sum(axis=-2) + depths)


def _forecast(objects: Objects, ahead: Floats, weights: Floats, rows: NDArray[np.intp]) -> Forecast:
    x, y = np.moveaxis(ahead[rows, :, None], -1, 0)
    width, height = objects.sizes[rows].T[..., None, None] / 2
    across, down = objects.velocities[rows].T[..., None, None]
    return Forecast((x, y), (width, height), (across, down), weights[rows, None, None])
