"""Finds a launcher of bubbles: a round place that changes at each click, and whose shots predict points."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from screenbot.spec.arrays import Array
from screenbot.spec.bubbles import LEAST_DIAMETER, MOST_DIAMETER, Launcher
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.spec.rollout import Rollout
from screenbot.vision.palette import Floats
from screenbot.world.bubbles.shots import LEAST_JOINED, ShotModel, disc
from screenbot.world.objects.scenery import differing

_LAUNCH_STEPS, _PASSING_STEPS = 4, 5
_LEAST_SHOTS, _LEAST_HITS = 20, 4
_LEAST_CHANGE_SHARE = 0.6
_MOST_OBLONG = 1.3
_MOST_PLACES = 3
_RESTING_PERCENTILE, _MOST_STIRRING_SHARE = 20, 0.001
# One picture may differ between two steps by chance, so a cell counts as flown through only after several.
_LEAST_PASSES = 2
_FILLING_SIDE = 31
_POINTS_SECONDS = 1.5
_LEAST_AGREEMENT = 0.4


class _Click(NamedTuple):
    picture: Pixels
    changed: Mask
    """The cells that changed right after it."""
    pointer: Floats
    has_scored: bool


def fit_launcher(rollouts: Sequence[Rollout], button: int, step: int) -> Launcher | None:
    """Return the launcher whose shots are best predicted to score when they did.

    `step` is the game pixels to a cell.
    """
    clicks = [click for rollout in rollouts for click in _clicks_at_rest(rollout, button, step)]
    if len(clicks) < _LEAST_SHOTS or sum(each.has_scored for each in clicks) < _LEAST_HITS:
        return None
    if not (places := list(_round_places(np.mean([each.changed for each in clicks], axis=0)))):
        return None
    empty, is_flown = _flown_through(rollouts)
    columns = np.flatnonzero(is_flown.any(axis=0))
    launchers = [
        Launcher(
            place=(x, y),
            diameter=diameter,
            walls=(columns[0] + diameter / 2, columns[-1] - diameter / 2),
            empty=Array.of(empty.reshape(len(empty), -1), "uint16"),
        )
        for x, y, diameter in places
        if len(columns) and columns[0] + diameter < x < columns[-1] - diameter
    ]
    agreements = [_agreement(each, clicks) for each in launchers]
    return launchers[np.argmax(agreements)] if max(agreements, default=0) >= _LEAST_AGREEMENT else None


def _clicks_at_rest(rollout: Rollout, button: int, step: int) -> Iterator[_Click]:
    """Yield the clicks on a picture at rest. One during a flight is ignored by the game."""
    pictures, times = rollout.pictures, rollout.times
    clicks = 1 + np.flatnonzero(rollout.pressed[1:-_LAUNCH_STEPS, button])
    if not len(clicks):
        return
    stirring = np.array([differing(pictures[each - 1], pictures[each]).mean() for each in clicks.tolist()])
    # Some scenery never rests.
    steps = clicks[stirring < np.percentile(stirring, _RESTING_PERCENTILE) + _MOST_STIRRING_SHARE].tolist()
    for own, following in zip(steps, [*steps[1:], len(rollout)], strict=False):
        changed = differing(pictures[own], pictures[own + _LAUNCH_STEPS])
        rewards = rollout.rewards[own:following][times[own:following] < times[own] + _POINTS_SECONDS]
        yield _Click(pictures[own], changed, rollout.pointers[own] / step, bool(rewards.sum() > 0))


def _round_places(changes: Floats) -> Iterator[tuple[float, float, float]]:
    """Yield the middle and the diameter of the round patches that most clicks changed."""
    is_common = (changes >= _LEAST_CHANGE_SHARE * changes.max()).view(np.uint8)
    solid = cv2.morphologyEx(is_common, cv2.MORPH_OPEN, disc(LEAST_DIAMETER))
    _, _, boxes, middles = cv2.connectedComponentsWithStats(solid)
    for number in 1 + np.argsort(-boxes[1:, cv2.CC_STAT_AREA])[:_MOST_PLACES]:
        shorter, longer = sorted(boxes[number, 2:4].tolist())
        if longer <= _MOST_OBLONG * shorter and LEAST_DIAMETER <= shorter <= longer <= MOST_DIAMETER:
            x, y = middles[number].tolist()
            yield x, y, (shorter + longer) / 2


def _flown_through(rollouts: Sequence[Rollout]) -> tuple[Pixels, Mask]:
    """Return the empty picture, and where it is known: in the cells that something covered for a moment.

    Any other cell gets the usual colour of the nearest of those.
    """
    sums = np.zeros(rollouts[0].pictures.shape, np.float32)
    passes = np.zeros(sums.shape[:2], np.float32)
    for pictures in (each.pictures for each in rollouts):
        for step in range(_PASSING_STEPS, len(pictures) - _PASSING_STEPS):
            if not pictures.are_same(step - 1, step):
                before, after = pictures[step - _PASSING_STEPS], pictures[step + _PASSING_STEPS]
                is_passed = differing(before, pictures[step]) & ~differing(before, after)
                solid = cv2.morphologyEx(is_passed.view(np.uint8), cv2.MORPH_OPEN, disc(LEAST_DIAMETER))
                cv2.accumulate(before, sums, solid)
                passes += solid
    is_flown = passes >= _LEAST_PASSES
    nearest = tuple(distance_transform_edt(~is_flown, return_distances=False, return_indices=True))
    filled = (sums / np.maximum(passes, 1)[..., None])[nearest].astype(np.uint8)
    return np.where(is_flown[..., None], filled, cv2.medianBlur(filled, _FILLING_SIDE)), is_flown


def _agreement(launcher: Launcher, clicks: Sequence[_Click]) -> float:
    """Return the F1 score with which the shots that complete a group are those that scored."""
    model, completes, has_scored = ShotModel(launcher), [], []
    for picture, _, pointer, scored in clicks:
        across, down = pointer - launcher.place
        landings = model.landings(picture, np.array([np.arctan2(down, across)], np.float32))
        # A game may clamp a flat shot, and each bounce adds to the error.
        if landings.bounces[0] <= 1:
            completes.append(landings.joined[0] >= LEAST_JOINED)
            has_scored.append(scored)
    both = np.logical_and(completes, has_scored).sum()
    return float(2 * both / max(sum(completes) + sum(has_scored), _LEAST_HITS))
