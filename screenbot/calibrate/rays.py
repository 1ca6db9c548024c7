"""Build a ray sensor from a line that the user drew."""

from collections.abc import Sequence

import numpy as np

from screenbot.calibrate.annotations import RayAnnotation
from screenbot.calibrate.draft import Draft
from screenbot.calibrate.frame_log import Clip, Rectangle, cut, spread
from screenbot.calibrate.observation import observe
from screenbot.sensors.reader import Reader
from screenbot.spec.errors import BadInputError
from screenbot.vision.images import grey, median_picture
from screenbot.vision.masks import background

_DIRECTIONS = (("left", "right"), ("up", "down"))
_SHORTEST = 16
_THIN = 12


def add_ray(draft: Draft, clip: Clip, annotation: RayAnnotation, playing: Sequence[int]) -> None:
    start, end = clip.to_game(annotation.start), clip.to_game(annotation.end)
    left, top, right, bottom = (
        min(start[0], end[0]),
        min(start[1], end[1]),
        max(start[0], end[0]),
        max(start[1], end[1]),
    )
    area = clip.within(left, top, right + 1, bottom + 1)
    axis = int(area[3] > area[2])
    length, breadth = area[2 + axis], area[3 - axis]
    if not clip.holds(start) or length < _SHORTEST:
        raise BadInputError(f"{annotation.name}: draw it from the player outwards, inside the game's region.")
    ray = {
        "kind": "ray",
        "area": area,
        "step": (2, 2) if breadth >= _THIN else ((2, breadth), (breadth, 2))[axis],
        "direction": _DIRECTIONS[axis][end[axis] > start[axis]],
    }
    name = draft.add_sensor(annotation.name, ray, {"kind": "ink", "contrast": _contrast(clip, area, playing)})
    reader = Reader(draft.game())
    plan = reader.plan([f"{name}.distance"])
    seen = [reader.read(clip.frame(i, plan.areas), plan).values for i in playing[:300]]
    distances = {values.get(f"{name}.distance") for values in seen}
    if len(distances) < 2:
        draft.notes["things"].append(f"{name} reads the same on every frame. Draw it where things come.")
    observe(draft, f"{name}.distance", 0, length, length)
    if breadth >= _THIN:
        observe(draft, f"{name}.clearance", 0, breadth, 0)
    if speeds := [speed for values in seen if (speed := values.get(f"{name}.speed", 0)) > 1]:
        usual = float(np.median(speeds))
        observe(draft, f"{name}.speed", 0, 3 * usual, usual)


def _contrast(clip: Clip, area: Rectangle, playing: Sequence[int]) -> int:
    """Return a contrast above that of the background's texture, and below that of most objects."""
    shown = np.array([grey(cut(clip[i], area)) for i in spread(playing, 15)])
    empty = median_picture(shown)
    texture = np.percentile(np.abs(empty.astype(np.int16) - background(empty)), 90)
    return int(min(max(texture + 15, 25), 120))
