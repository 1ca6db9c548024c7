"""What a network should see: the player, and where each other thing is from there.

The ranges are a head start. An offset along the player's axis gets a narrow one and all else a wide one, so
that most of the first random networks chase a thing or flee it, and one of the two is usually right.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from screenbot.calibrate import patches
from screenbot.calibrate.annotations import ObjectAnnotation
from screenbot.calibrate.controls import was_idle
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.frame_log import Clip, Rectangle, spread
from screenbot.calibrate.objects import AXES, LETTERS, Motion, TrackedObject, study_thing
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
    """The values that are its x and y."""
    size: tuple[float, float]

    @property
    def axes(self) -> list[int]:
        """Along which it moves. If the frame_log shows none, it may be either."""
        return [axis for axis in AXES if self.motion.moves(axis)] or list(AXES)


def add_things(
    draft: Draft, clip: Clip, marks: Sequence[ObjectAnnotation], playing: tuple[int, ...]
) -> list[TrackedObject]:
    player = _known_player(draft, clip, playing) if marks else None
    things = []
    for mark in marks:
        try:
            if not clip.holds(point := clip.to_game(mark.at)):
                raise BadInputError("it lies outside the game's region")
            things.append(thing := clip.once(study_thing, mark.frame, point, mark.grows, playing))
        except BadInputError as error:
            raise BadInputError(f"{mark.name}: {error}.") from None
        if player and player.place[0] != f"{mark.name}.x":
            _add_other(draft, clip, mark.name, thing, player)
        else:
            player = _add_player(draft, clip, mark, thing)
        if thing.seen_share < 0.6 and not any(map(thing.motion.drift, AXES)):
            draft.notes["things"].append(f"{mark.name} shows on only {thing.seen_share:.0%} of the frames.")
    return things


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
    """The player of a calibration that was opened again."""
    sensor = draft.get("player", "").partition(".")[0]
    if draft.get(f"sensors.{sensor}.kind") != "blobs":
        return None
    reader = Reader(draft.game())
    names = [f"{sensor}.{field}" for field in ("x", "y", "width", "height")]
    look = reader.plan(names)
    readings = {i: reader.read(clip.frame(i, look.areas), look).values for i in spread(playing, 100)}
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


def _add_player(draft: Draft, clip: Clip, mark: ObjectAnnotation, thing: TrackedObject) -> _Player:
    name, motion, clicked = mark.name, thing.motion, thing.looks.clicked
    moving = [axis for axis in AXES if motion.moves(axis)]
    if not moving:
        draft.notes["things"].append(f"{name} never moves. The first thing must be what the keys move.")
    area = _area(clip, thing, keeps_to_lane=len(moving) == 1 and not mark.grows)
    name = _add_blobs(draft, name, thing, area, {"fresh": True} if mark.grows else {})
    size = (0, 0) if mark.grows else (clicked.width, clicked.height)
    player = _Player(motion, (f"{name}.x", f"{name}.y"), size)
    draft.put("player", player.place[player.axes[0]])
    # Where the keys set the speed outright, a network that saw it would only hear its own echo.
    idle = [was_idle(clip.frame_log, time) for axis in player.axes for time in motion.steps(axis)[0]]
    coasts = mark.grows or sum(idle) > len(idle) / 5
    for axis in player.axes:
        extent, track = clip.size[axis], _add_track(draft, clip, name, LETTERS[axis], axis)
        observe(draft, f"{track}.value", -extent / 2, 1.5 * extent, extent / 2)
        if coasts:
            if len(player.axes) > 1:  # It may hop from cell to cell, and stand between.
                draft.put(f"sensors.{track}.window", _HOP_SECONDS)
            observe(draft, f"{track}.velocity", -2 * motion.speed(axis) - 1, 2 * motion.speed(axis) + 1, 0)
    return player


def _add_other(draft: Draft, clip: Clip, name: str, thing: TrackedObject, player: _Player) -> None:
    motion = thing.motion
    approach = next((axis for axis in AXES if motion.drift(axis) and axis not in player.axes), None)
    patrols = [axis for axis in AXES if motion.moves(axis)] == player.axes[:1] and not motion.drift(
        player.axes[0]
    )
    area = _area(clip, thing, keeps_to_lane=patrols and bool(motion.speed(player.axes[0])))
    order: Table = {"order": "nearest", "to": player.place} if thing.has_company else {}
    if approach is not None:
        area = _ahead(clip, area, approach, motion.drift(approach), player)
        order = {"order": _EDGES[approach][motion.drift(approach) > 0]}
    name = _add_blobs(draft, name, thing, area, order)
    for axis in AXES:
        if axis not in player.axes and not motion.moves(axis):
            continue
        field, shift = _telling_place(clip, thing, axis)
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
            if approach is not None or thing.has_company:
                observe(draft, f"{offset}.size", 0, 2 * reach, 2 * reach)
            # On average, nothing is nearer to a thing that lies still than to idle in the middle.
            take, verb = ("mean", "keeps") if any(map(motion.speed, AXES)) else ("min", "comes")
            closeness = {"value": f"{offset}.size", "take": take, "range": (clip.size[axis] // 2, 0)}
            about = f"How nearly the player {verb} level with {name}, from 0 to 1."
            draft.put(f"measures.near_{name}_{LETTERS[axis]}", closeness | {"about": about})
        elif axis == approach:
            far = -motion.drift(axis) * min(clip.size[axis], _WARNING_SECONDS * motion.speed(axis))
            observe(draft, f"{offset}.value", 0, far, far)
        else:
            observe(draft, f"{offset}.value", -clip.size[axis], clip.size[axis], 0)
        if axis in player.axes and (speed := motion.speed(axis)) and not motion.drift(axis):
            observe(draft, f"{track}.velocity", -3 * speed, 3 * speed, 0)


def _add_blobs(draft: Draft, name: str, thing: TrackedObject, area: Rectangle, choice: Table) -> str:
    looks = thing.looks
    sensor = {
        "kind": "blobs",
        "area": area,
        "step": looks.step,
        "smallest": looks.smallest,
        "largest": looks.largest,
    }
    return draft.add_sensor(name, sensor | choice, patches.colour_mask(looks.colour, looks.tolerance))


def _add_track(draft: Draft, clip: Clip, name: str, field: str, axis: int) -> str:
    track = {"kind": "track", "of": f"{name}.{field}", "hold": 0.2, "leap": max(clip.size) // 6}
    return draft.add_sensor(f"{name}_{LETTERS[axis]}", track)


def _telling_place(clip: Clip, thing: TrackedObject, axis: int) -> tuple[str, int]:
    """A field and what to add to it: the centre, the end of a pillar, or the middle of a gap between two."""
    if thing.looks.largest[axis] < MAX_PIXELS or thing.motion.speed(axis):
        return LETTERS[axis], 0
    clicked, (low, high) = thing.looks.clicked, _EDGES[axis]
    breadth = min(clicked.width, clicked.height)
    in_line = [blob for blob in thing.alike if abs(blob[1 - axis] - clicked[1 - axis]) <= breadth / 2]
    if len(in_line) == 2:  # The sensor gives the first.
        return high, (getattr(in_line[1], low) - getattr(in_line[0], high)) // 2
    return high if clicked[axis] < clip.size[axis] / 2 else low, 0


def _area(clip: Clip, thing: TrackedObject, keeps_to_lane: bool) -> Rectangle:
    """All that it may roam, less the sides where the scenery looks like it."""
    clicked, motion = thing.looks.clicked, thing.motion
    halves = clicked.width / 2, clicked.height / 2
    roamed = [(motion.extent(axis)[0] - halves[axis], motion.extent(axis)[1] + halves[axis]) for axis in AXES]
    spans: list[tuple[float, float]] = [(0, extent) for extent in clip.size]
    for axis in AXES:
        if keeps_to_lane and not motion.moves(axis):
            middle, half = float(np.median(motion.places[:, axis])), 2 * halves[axis] + 6
            spans[axis] = middle - half, middle + half
    for fixture in thing.fixtures:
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
    """The part of an area in which what drifts along has not yet passed the player."""
    rear = float(np.median(player.motion.places[:, axis])) + drift * player.size[axis]
    sides: list[float] = [area[0], area[1], area[0] + area[2], area[1] + area[3]]
    if sides[axis] + 8 < rear < sides[axis + 2] - 8:
        sides[axis + 2 * (drift > 0)] = rear
    return clip.within(*sides)
