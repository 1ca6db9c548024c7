"""Choose the finders that locate the game at any position and scale. Each is tested before it is kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from screenbot.calibrate import patches
from screenbot.calibrate.draft import Draft, Start, Table
from screenbot.calibrate.frame_log import Clip, Rectangle, cut, spread
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import View
from screenbot.spec.images import Pixels
from screenbot.vision.images import best_match, common_colours, grey, median_picture
from screenbot.vision.locate import locate
from screenbot.vision.masks import grown, near_colour

_LIKENESS = 0.8
_SURE_LIKENESS = 0.88
_LEAST_CONTRAST = 4
_TOLERANCE = 10
_SURROUNDINGS = 40
_OTHER_ZOOM = 0.8
_DESKTOP_SHADE = 128
_MOST_TRIALS = 10
_MOST_FINDERS = 4

_Lasting = tuple[tuple[int, Rectangle], ...]
"""Some frames, each with a box that looks the same whenever its phase shows."""


@dataclass(frozen=True)
class _Candidate:
    finder: Table
    serves: frozenset[int]
    """The finder should work on these frames."""
    picture: Pixels | None = None

    def add_to(self, draft: Draft) -> Table:
        if self.picture is None:
            return self.finder
        return self.finder | {"image": draft.add_image("landmark", self.picture)}


def add_finders(draft: Draft, clip: Clip, frames: Sequence[int], lasting: _Lasting = ()) -> None:
    """Add finders that locate the game on `frames`, which show its phases.

    What lasts in each phase is found from the neighbouring frames, unless `lasting` says so. In that case
    the first frame shows the game as it loads, and finders that all miss it are of no use.
    """
    candidates = clip.once(_working_candidates, tuple(frames), lasting)
    is_placed = bool(draft.get("source.at"))
    if lasting and not any(frames[0] in candidate.serves for candidate in candidates):
        candidates = []
    if not candidates and not is_placed:
        raise BadInputError(
            "Nothing in the region stands still enough to find the game by. "
            "Drag it out wider, so that it takes in the game's border or title."
        )
    if candidates or draft.get("find"):
        draft.put("find", [candidate.add_to(draft) for candidate in candidates])
    if missed := set(frames).difference(*(candidate.serves for candidate in candidates)):
        searchers = "`see` and `--stage screen`" if is_placed else "screenbot"
        draft.notes["save"].append(
            f"{searchers} cannot find the game while it looks as in frame {min(missed)}."
        )


def stays_alike(clip: Clip, frames: Sequence[int], box: Rectangle) -> bool:
    """Return whether a box looks much the same in most of the frames, as a labelled score does."""
    parts = [grey(cut(clip[i], box)) for i in spread(frames, 9)]
    likenesses = [best_match(part, parts[len(parts) // 2], False).likeness for part in parts]
    return bool(np.percentile(likenesses, 25) >= _LIKENESS)


def surroundings(clip: Clip, index: int) -> tuple[Pixels, View]:
    """Return a picture of the game with a margin, and the game's position in that picture."""
    left, top, width, height = clip.view.region
    x, y = max(0, left - _SURROUNDINGS), max(0, top - _SURROUNDINGS)
    picture = clip.frame_log.picture(index)[
        y : top + height + _SURROUNDINGS, x : left + width + _SURROUNDINGS
    ]
    return np.ascontiguousarray(picture), View(left - x, top - y, clip.view.scale, clip.size)


def _working_candidates(clip: Clip, frames: tuple[int, ...], lasting: _Lasting) -> list[_Candidate]:
    kept: list[_Candidate] = []
    unserved, trials = set(frames), 0
    for candidate in _candidates(clip, frames, lasting):
        # One spare finder is kept, in case the game changes in a way that the recording does not show.
        if not candidate.serves & (unserved or set(frames)):
            continue
        trials += 1
        if _works(clip, candidate, min(candidate.serves & unserved or candidate.serves), frames):
            kept.append(candidate)
            unserved -= candidate.serves
        if trials == _MOST_TRIALS or len(kept) == _MOST_FINDERS or (not unserved and len(kept) > 1):
            break
    return kept


def _candidates(clip: Clip, frames: tuple[int, ...], lasting: _Lasting) -> Iterator[_Candidate]:
    """Yield candidate finders. Large ones come first, as they give the scale more exactly."""
    shown = [clip[i] for i in (*frames, *spread(range(len(clip) // 10, len(clip)), 9))]
    usual = median_picture([grey(frame) for frame in shown])
    everything, (width, height) = (0, 0, *clip.size), clip.size
    yield from _landmark(clip, frames, usual, everything)
    yield from _borders(clip, frames)
    changing = grown(patches.ever_changing(shown), 1)
    for box in patches.richest_boxes(
        patches.edges(usual) & ~changing, (width // 3, height // 3), 2, changing
    ):
        yield from _landmark(clip, frames, usual, box)
    for index, box in lasting:
        yield from _landmark(clip, frames, grey(clip[index]), box)
    for index in () if lasting else frames:
        picture = grey(clip[index])
        nearby = spread(clip.frame_log.near(index, 0.4, 0.4), 5)
        changing = grown(patches.ever_changing(clip[i] for i in nearby), 1)
        if changing.mean() < 0.05:
            yield from _landmark(clip, frames, picture, everything)
        for box in patches.richest_boxes(
            patches.edges(picture) & ~changing, (width // 2, height // 3), 1, changing
        ):
            yield from _landmark(clip, frames, picture, box)


def _landmark(clip: Clip, frames: Sequence[int], picture: Pixels, box: Rectangle) -> Iterator[_Candidate]:
    landmark = cut(picture, box)
    if landmark.std() >= _LEAST_CONTRAST:
        likeness = {i: best_match(grey(cut(clip[i], box)), landmark, False).likeness for i in frames}
        serves = frozenset(i for i in frames if likeness[i] >= _SURE_LIKENESS)
        yield _Candidate({"kind": "landmark", "at": box[:2], "likeness": _LIKENESS}, serves, landmark)


def _borders(clip: Clip, frames: Sequence[int]) -> Iterator[_Candidate]:
    """Yield finders for the game's border or plain background, if the page has another colour."""
    frame = clip[frames[0]]
    rim = np.concatenate([frame[0], frame[-1], frame[:, 0], frame[:, -1]])
    for colour in dict.fromkeys([*common_colours(rim, 1), *common_colours(frame[::4, ::4], 1)]):
        boxes = {i: cv2.boundingRect(near_colour(clip[i], colour, _TOLERANCE).view(np.uint8)) for i in frames}
        box = boxes[frames[0]]
        if 2 * box[2] * box[3] > clip.size[0] * clip.size[1]:
            finder = {"kind": "border", "colour": colour, "tolerance": _TOLERANCE, "box": tuple(box)}
            yield _Candidate(finder, frozenset(i for i in frames if boxes[i] == box))


def _works(clip: Clip, candidate: _Candidate, index: int, frames: Sequence[int]) -> bool:
    """Return whether a finder finds the game on one frame, and on no other frame finds it elsewhere."""
    trial = Draft(Start("trial", {"title": ""}))
    trial.put("size", clip.size)
    trial.put("find", [candidate.add_to(trial)])
    page = trial.game().page

    def error(frame: int, zoom: float) -> float | None:
        picture, truth = surroundings(clip, frame)
        # A desktop has strong edges, which a landmark with little in it matches as well as it does the game.
        margin = max(picture.shape) // 6
        picture = np.pad(
            picture, ((margin, margin), (margin, margin), (0, 0)), constant_values=_DESKTOP_SHADE
        )
        if not (
            view := locate(page, cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
        ):
            return None
        found = np.array(view.region) / zoom - (margin, margin, 0, 0)
        return float(np.abs(found - truth.region).max() / truth.scale)

    for zoom, slack in ((1, 1), (_OTHER_ZOOM, 4)):
        if (off := error(index, zoom)) is None or off > slack:
            return False
    return all((error(other, 1) or 0) <= 2 for other in frames if other not in candidate.serves)
