"""Finds the button that shoots, and the heading of the gun, from the objects that fly out of the player."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from screenbot.spec.objects import GunSpec
from screenbot.spec.protocols import Mask
from screenbot.vision.palette import Floats
from screenbot.world.objects.tracking import Objects
from screenbot.world.objects.watching import Watched

SHOT_SIGHTINGS = 4
"""An object's direction is known well enough once it has been seen so often."""

_LEAST_SPEED = 1
_MOST_FLIGHT_STEPS = SHOT_SIGHTINGS + 6
_LEAST_ALIGNMENT = 0.96
_FIRING_SECONDS = (-0.07, 0.17)
_LEAST_SHOTS, _LEAST_SHARE = 4, 0.25
_TURNS = np.linspace(0.01, 0.5, 250)
_SHARPNESS, _LEAST_AGREEMENT = 6, 0.5
_LEAST_STRAIGHTNESS, _LEAST_STRAIGHT_SHARE, _LEAST_FAN_SHARE = 0.9, 0.85, 0.3
_LEAST_AUTOMATIC_RATE = 1
"""A gun with no button fires at least so many shots a second."""
_SAME_SPEED_SHARE, _LEAST_SCENERY = 0.15, 2


class Shot(NamedTuple):
    heading: float
    speed: float
    flight_steps: float
    """How long ago it left the player."""


def new_shots(objects: Objects, player: Floats, player_size: tuple[float, float]) -> Iterator[Shot]:
    """Yield the small objects that have just been found to fly straight away from the player."""
    is_new = (objects.sightings == SHOT_SIGHTINGS) & (objects.misses == 0)
    is_small = objects.sizes.prod(axis=1) <= player_size[0] * player_size[1]
    is_coming = ((objects.places - player) * objects.velocities).sum(axis=1) < 0
    for row in np.flatnonzero(is_new & is_small):
        offset, velocity = objects.places[row] - player, objects.velocities[row]
        distance, speed = float(np.hypot(*offset)), float(np.hypot(*velocity))
        is_outbound = speed >= _LEAST_SPEED and offset @ velocity >= _LEAST_ALIGNMENT * distance * speed
        # The ground of a runner comes out from behind it, at the speed at which more ground comes toward it.
        unlikeness = np.linalg.norm(objects.velocities[is_coming] - velocity, axis=1)
        is_scenery = np.count_nonzero(unlikeness < _SAME_SPEED_SHARE * speed) >= _LEAST_SCENERY
        if is_outbound and not is_scenery and distance <= _MOST_FLIGHT_STEPS * speed + max(player_size):
            # The way from the player is longer than the track, and so gives the better direction.
            course = offset + SHOT_SIGHTINGS * velocity
            yield Shot(
                float(np.arctan2(course[1], course[0])),
                speed,
                max(distance - max(player_size) / 2, 0) / speed,
            )


class _Firing(NamedTuple):
    episode: int
    step: int
    shot: Shot


def fit_gun(
    episodes: Sequence[Watched],
    actions: Sequence[str],
    player_size: tuple[float, float],
    seconds: float,
    steering: Collection[str] = (),
) -> GunSpec | None:
    """`steering` has the buttons that move the player, and so neither shoot nor turn the gun."""
    firings = [
        _Firing(
            number,
            max(
                int(np.searchsorted(rollout.times, rollout.times[step] - shot.flight_steps * seconds)) - 1, 0
            ),
            shot,
        )
        for number, (rollout, sights, *_) in enumerate(episodes)
        for step, sight in enumerate(sights)
        if sight.player is not None
        for shot in new_shots(sight.objects, sight.player, player_size)
    ]
    if len(firings) < _LEAST_SHOTS or not actions:
        return None
    was_down = np.array([_buttons_near(episodes[each.episode], each.step) for each in firings])
    usually_down = np.vstack(
        [[_buttons_near(each, step) for step in range(0, len(each.rollout), 5)] for each in episodes]
    )
    excess = was_down.mean(axis=0) - usually_down.mean(axis=0)
    button = int(excess.argmax())
    if excess[button] < _LEAST_SHARE:
        is_steady = len(firings) >= _LEAST_AUTOMATIC_RATE * sum(each.rollout.times[-1] for each in episodes)
        return _fixed_gun(None, firings, _LEAST_STRAIGHT_SHARE) if is_steady else None
    firings = [each for each, down in zip(firings, was_down, strict=True) if down[button]]
    # What seems to fly out of a player at a steering button is only left behind.
    if len(firings) < _LEAST_SHOTS or actions[button] in steering:
        return None
    if fixed := _fixed_gun(actions[button], firings, _LEAST_STRAIGHT_SHARE):
        return fixed
    turning = [number for number, name in enumerate(actions) if number != button and name not in steering]
    if turned := _turning_gun(episodes, actions, button, turning, firings, seconds):
        return turned
    # A ship may bank as it moves, or shoot a fan.
    return _fixed_gun(actions[button], firings, _LEAST_FAN_SHARE) if steering else None


def _fixed_gun(button: str | None, firings: Sequence[_Firing], least_share: float) -> GunSpec | None:
    """Return a gun that points along an axis, if such a share of the shots do."""
    ways = np.arange(-1, 3) * np.pi / 2
    is_along = np.cos(np.subtract.outer(ways, [each.shot.heading for each in firings])) >= _LEAST_STRAIGHTNESS
    best = int(is_along.sum(axis=1).argmax())
    if is_along[best].mean() < least_share:
        return None
    speed = float(np.median([each.shot.speed for each in itertools.compress(firings, is_along[best])]))
    return GunSpec(button=button, speed=speed, heading=float(ways[best]))


def _turning_gun(
    episodes: Sequence[Watched],
    actions: Sequence[str],
    button: int,
    turning: Sequence[int],
    firings: Sequence[_Firing],
    seconds: float,
) -> GunSpec | None:
    """Return the gun whose heading a pair of the `turning` buttons best predicts, if any does."""
    headings = np.exp(1j * np.array([each.shot.heading for each in firings]))
    speed = float(np.median([each.shot.speed for each in firings]))
    held_steps = np.array([_held_seconds(episodes[each.episode], each.step) / seconds for each in firings])
    is_first = np.diff([each.episode for each in firings], prepend=-1) > 0
    # From one shot to the next the heading changes by what the turning buttons were held. So it does between
    # the first shots of two games, as those begin alike.
    firsts, others = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    earlier, later = np.append(others - 1, firsts[:-1]), np.append(others, firsts[1:])
    turned, held_between = headings[later] / headings[earlier], held_steps[later] - held_steps[earlier]
    best, turns = _LEAST_AGREEMENT * len(turned), np.zeros(len(actions))
    for left, right in itertools.permutations(turning, 2):
        expected = np.exp(1j * np.outer(_TURNS, held_between[:, right] - held_between[:, left]))
        agreements = ((turned / expected).real.clip(0) ** _SHARPNESS).sum(axis=1)
        if agreements.max() > best:
            best, turns = agreements.max(), np.zeros(len(actions))
            turns[[left, right]] = -_TURNS[agreements.argmax()], _TURNS[agreements.argmax()]
    if not turns.any():
        return None
    start = (headings / np.exp(1j * held_steps @ turns))[is_first].mean()
    named = {name: turn for name, turn in zip(actions, turns.tolist(), strict=True) if turn}
    return GunSpec(button=actions[button], speed=speed, heading=float(np.angle(start)), turns=named)


def _buttons_near(episode: Watched, step: int) -> Mask:
    times = episode.rollout.times
    first, last = np.searchsorted(times, times[step] - np.array(_FIRING_SECONDS[::-1]))
    return np.asarray(episode.rollout.held[first : last + 1].any(axis=0))


def _held_seconds(episode: Watched, step: int) -> Floats:
    rollout = episode.rollout
    return np.asarray(np.diff(rollout.times[: step + 1]) @ rollout.held[:step])
