"""Build the network's observation: the player's position, and each other object's offset from it.

The input ranges speed up early training. An offset along the player's axis gets a narrow range and all other
inputs get a wide one. Most random networks then move towards an object or away from it, and one of the two is
usually right.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from screenbot.calibrate import patches
from screenbot.calibrate.annotations import ObjectAnnotation
from screenbot.calibrate.controls import was_idle
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.frame_log import Clip, Rectangle, spread
from screenbot.calibrate.objects import AXES, LETTERS, Motion, TrackedObject, track_object
from screenbot.sensors.reader import Reader
from screenbot.spec.base import MAX_PIXELS
from screenbot.spec.errors import BadInputError

_EDGES = (("left", "right"), ("top", "bottom"))
_OFFSET_SHARE = 0.15
_WARNING_SECONDS = 1.5
_HOP_SECONDS = 0.2


@dataclass(frozen=True)
class _Player:
    motion: Motion
    place: tuple[str, str]
    """These sensor values give the player's x and y."""
    size: tuple[float, float]

    @property
    def axes(self) -> list[int]:
        """Return the axes along which the player moves, or both if the recording shows no movement."""
        return [axis for axis in AXES if self.motion.moves(axis)] or list(AXES)


def add_objects(
    draft: Draft, clip: Clip, annotations: Sequence[ObjectAnnotation], playing: tuple[int, ...]
) -> list[TrackedObject]:
    player = _known_player(draft, clip, playing) if annotations else None
    if annotations and not player and not any(each.is_player for each in annotations):
        raise BadInputError("Click the player too, as the other things are seen from it.")
    objects = []
    for annotation in sorted(annotations, key=lambda each: not each.is_player):
        try:
            if not clip.holds(point := clip.to_game(annotation.at)):
                raise BadInputError("it lies outside the game's region")
            objects.append(
                tracked := clip.once(track_object, annotation.frame, point, annotation.grows, playing)
            )
        except BadInputError as error:
            raise BadInputError(f"{annotation.name}: {error}.") from None
        if player and not annotation.is_player and player.place[0] != f"{annotation.name}.x":
            _add_other(draft, clip, annotation.name, tracked, player)
        else:
            player = _add_player(draft, clip, annotation, tracked)
        if tracked.seen_share < 0.6 and not any(map(tracked.motion.drift, AXES)):
            draft.notes["things"].append(
                f"{annotation.name} shows on only {tracked.seen_share:.0%} of the frames."
            )
    return objects


def observe(draft: Draft, value: str, low: float, high: float, missing: float) -> None:
    """Add a value to the observation that training uses, unless it is there."""
    name = draft.get("training.observation") or next(iter(draft.get("observations", {})), "marked")
    inputs = draft.get(f"observations.{name}", [])
    if all(each["value"] != value for each in inputs):
        low, high, missing = (
            round(each, 2 if abs(high - low) < 10 else None) for each in (low, high, missing)
        )
        draft.put(
            f"observations.{name}", [*inputs, {"value": value, "range": (low, high), "missing": missing}]
        )


def _known_player(draft: Draft, clip: Clip, playing: Sequence[int]) -> _Player | None:
    """Return the player of an existing calibration, if it has one that the recording shows."""
    sensor = draft.get("player", "").partition(".")[0]
    if draft.get(f"sensors.{sensor}.kind") != "blobs":
        return None
    reader = Reader(draft.game())
    names = [f"{sensor}.{field}" for field in ("x", "y", "width", "height")]
    plan = reader.plan(names)
    readings = {i: reader.read(clip.frame(i, plan.areas), plan).values for i in spread(playing, 100)}
    rows = [
        [clip.frame_log.times[i], *map(values.get, names)]
        for i, values in readings.items()
        if names[0] in values
    ]
    if not rows:
        return None
    seen = np.array(rows)
    width, height = np.median(seen[:, 3:], axis=0)
    return _Player(Motion(seen[:, 0], seen[:, 1:3], clip.size), (names[0], names[1]), (width, height))


def _add_player(draft: Draft, clip: Clip, annotation: ObjectAnnotation, tracked: TrackedObject) -> _Player:
    name, motion, clicked = annotation.name, tracked.motion, tracked.appearance.clicked
    moving = [axis for axis in AXES if motion.moves(axis)]
    if not moving:
        draft.notes["things"].append(f"{name} never moves. The player is what the keys move.")
    area = _area(clip, tracked, keeps_to_lane=len(moving) == 1 and not annotation.grows)
    name = _add_blobs(draft, name, tracked, area, {"fresh": True} if annotation.grows else {})
    size = (0, 0) if annotation.grows else (clicked.width, clicked.height)
    player = _Player(motion, (f"{name}.x", f"{name}.y"), size)
    draft.put("player", player.place[player.axes[0]])
    # If the keys set the speed directly, a velocity input would only repeat the last action.
    idle = [was_idle(clip.frame_log, time) for axis in player.axes for time in motion.steps(axis)[0]]
    has_inertia = annotation.grows or sum(idle) > len(idle) / 5
    for axis in player.axes:
        extent, track = clip.size[axis], _add_track(draft, clip, name, LETTERS[axis], axis)
        observe(draft, f"{track}.value", -extent / 2, 1.5 * extent, extent / 2)
        if has_inertia:
            if len(player.axes) > 1:  # It may jump between cells, and pause in each.
                draft.put(f"sensors.{track}.window", _HOP_SECONDS)
            observe(draft, f"{track}.velocity", -2 * motion.speed(axis) - 1, 2 * motion.speed(axis) + 1, 0)
    return player


def _add_other(draft: Draft, clip: Clip, name: str, tracked: TrackedObject, player: _Player) -> None:
    motion = tracked.motion
    approach = next((axis for axis in AXES if motion.drift(axis) and axis not in player.axes), None)
    patrols = [axis for axis in AXES if motion.moves(axis)] == player.axes[:1] and not motion.drift(
        player.axes[0]
    )
    area = _area(clip, tracked, keeps_to_lane=patrols and bool(motion.speed(player.axes[0])))
    order: Table = {"order": "nearest", "to": player.place} if tracked.has_others else {}
    if approach is not None:
        area = _ahead(clip, area, approach, motion.drift(approach), player)
        order = {"order": _EDGES[approach][motion.drift(approach) > 0]}
    name = _add_blobs(draft, name, tracked, area, order)
    for axis in AXES:
        if axis not in player.axes and not motion.moves(axis):
            continue
        field, shift = _reference_point(clip, tracked, axis)
        place = track = _add_track(draft, clip, name, field, axis)
        if shift:
            place = draft.add_sensor(
                f"{name}_gap", {"kind": "offset", "of": f"{track}.value", "minus": -shift}
            )
        between = {"kind": "offset", "of": f"{place}.value", "minus": player.place[axis]}
        offset = draft.add_sensor(f"{name}_d{LETTERS[axis]}", between)
        if axis in player.axes:
            reach = max(_OFFSET_SHARE * clip.size[axis], player.size[axis])
            observe(draft, f"{offset}.value", -reach, reach, 0)
            if approach is not None or tracked.has_others:
                observe(draft, f"{offset}.size", 0, 2 * reach, 2 * reach)
            # For a static object, the mean distance would reward waiting in the middle, so the minimum is
            # used.
            statistic, verb = ("mean", "keeps") if any(map(motion.speed, AXES)) else ("min", "comes")
            closeness = {"value": f"{offset}.size", "take": statistic, "range": (clip.size[axis] // 2, 0)}
            about = f"How nearly the player {verb} level with {name}, from 0 to 1."
            draft.put(f"measures.near_{name}_{LETTERS[axis]}", closeness | {"about": about})
        elif axis == approach:
            far = -motion.drift(axis) * min(clip.size[axis], _WARNING_SECONDS * motion.speed(axis))
            observe(draft, f"{offset}.value", 0, far, far)
        else:
            observe(draft, f"{offset}.value", -clip.size[axis], clip.size[axis], 0)
        if axis in player.axes and (speed := motion.speed(axis)) and not motion.drift(axis):
            observe(draft, f"{track}.velocity", -3 * speed, 3 * speed, 0)


def _add_blobs(draft: Draft, name: str, tracked: TrackedObject, area: Rectangle, choice: Table) -> str:
    appearance = tracked.appearance
    sensor = {
        "kind": "blobs",
        "area": area,
        "step": appearance.step,
        "smallest": appearance.smallest,
        "largest": appearance.largest,
    }
    return draft.add_sensor(
        name, sensor | choice, patches.colour_mask(appearance.colour, appearance.tolerance)
    )


def _add_track(draft: Draft, clip: Clip, name: str, field: str, axis: int) -> str:
    track = {"kind": "track", "of": f"{name}.{field}", "hold": 0.2, "leap": max(clip.size) // 6}
    return draft.add_sensor(f"{name}_{LETTERS[axis]}", track)


def _reference_point(clip: Clip, tracked: TrackedObject, axis: int) -> tuple[str, int]:
    """Return the field and offset that give an object's centre, a pillar's end or the middle of a gap."""
    if tracked.appearance.largest[axis] < MAX_PIXELS or tracked.motion.speed(axis):
        return LETTERS[axis], 0
    clicked, (low, high) = tracked.appearance.clicked, _EDGES[axis]
    breadth = min(clicked.width, clicked.height)
    in_line = [blob for blob in tracked.alike if abs(blob[1 - axis] - clicked[1 - axis]) <= breadth / 2]
    if len(in_line) == 2:  # The sensor reports the first of the two.
        return high, (getattr(in_line[1], low) - getattr(in_line[0], high)) // 2
    return high if clicked[axis] < clip.size[axis] / 2 else low, 0


def _area(clip: Clip, tracked: TrackedObject, keeps_to_lane: bool) -> Rectangle:
    """Return the area in which the object may move, without the sides where scenery resembles it."""
    clicked, motion = tracked.appearance.clicked, tracked.motion
    halves = clicked.width / 2, clicked.height / 2
    roamed = [(motion.extent(axis)[0] - halves[axis], motion.extent(axis)[1] + halves[axis]) for axis in AXES]
    spans: list[tuple[float, float]] = [(0, extent) for extent in clip.size]
    for axis in AXES:
        if keeps_to_lane and not motion.moves(axis):
            middle, half = float(np.median(motion.places[:, axis])), 2 * halves[axis] + 6
            spans[axis] = middle - half, middle + half
    for fixture in tracked.fixtures:
        lies = (fixture.left, fixture.right), (fixture.top, fixture.bottom)
        if any(lies[axis][1] <= spans[axis][0] or lies[axis][0] >= spans[axis][1] for axis in AXES):
            continue
        cuts: list[tuple[int, tuple[float, float]]] = []
        cuts += [(axis, (lies[axis][1], spans[axis][1])) for axis in AXES if lies[axis][1] <= roamed[axis][0]]
        cuts += [(axis, (spans[axis][0], lies[axis][0])) for axis in AXES if lies[axis][0] >= roamed[axis][1]]
        if cuts:
            axis, span = max(cuts, key=lambda each: np.ptp(each[1]) / np.ptp(spans[each[0]]))
            spans[axis] = span
    return clip.within(spans[0][0], spans[1][0], spans[0][1], spans[1][1])


def _ahead(clip: Clip, area: Rectangle, axis: int, drift: int, player: _Player) -> Rectangle:
    """Return the part of an area in which an approaching object has not yet passed the player."""
    rear = float(np.median(player.motion.places[:, axis])) + drift * player.size[axis]
    sides: list[float] = [area[0], area[1], area[0] + area[2], area[1] + area[3]]
    if sides[axis] + 8 < rear < sides[axis + 2] - 8:
        sides[axis + 2 * (drift > 0)] = rear
    return clip.within(*sides)
