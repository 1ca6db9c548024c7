"""What tells a game's phases apart.

A banner differs from play, but so do a dead player's place, the final score and the gaps in a wall. What sets
the banner apart is that nothing like it shows anywhere during play, and probes are chosen by that.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from screenbot.calibrate import patches
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.frame_log import Clip, Rectangle, cut, spread
from screenbot.sensors.reader import Reader
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.spec.steps import Phase
from screenbot.vision.images import best_match, grey
from screenbot.vision.masks import grown, near_colour

Frames = tuple[int, ...]

_ORDER: tuple[Phase, ...] = ("won", "over", "ready", "playing")
_PATCH_SIZES = ((200, 60), (120, 30), (60, 30))
_SLACK = 4
_SAME = 0.85
_SAME_SCREEN = 0.7
_LEAST_NOVELTY = 0.15
_NOVELTY_BESIDE_ANOTHER_SIGN = 0.3
_NOVELTY_OF_A_BANNER = 0.4
_STILL_SECONDS = 1
_STILL_SECONDS_BESIDE_A_BANNER = 4
_LEAST_LIKENESS = 0.55
_BLINK_SECONDS = 1.5
_TOLERANCE = 16
_LEAST_LAMP_PIXELS = 50


@dataclass(frozen=True)
class PhaseDetector:
    """A picture at its place, or else the share of an area that a colour covers."""

    area: Rectangle
    least: float
    picture: Pixels | None = None
    colour: patches.Colour = (0, 0, 0)

    @property
    def step(self) -> int:
        return min(8, 1 + min(self.area[2:]) // 16)

    def level(self, frame: Pixels) -> float:
        if self.picture is None:
            thinned = cut(frame, self.area)[:: self.step, :: self.step].copy()
            return float(near_colour(thinned, self.colour, _TOLERANCE).mean())
        return best_match(grey(cut(frame, self.area)), self.picture, invertible=False).likeness

    def shows(self, frame: Pixels) -> bool:
        return self.level(frame) >= self.least


@dataclass(frozen=True)
class _Findings:
    signs: dict[Phase, list[PhaseDetector]]
    stops: bool
    """The game stands still when it is over."""
    notes: list[str]


def add_phases(draft: Draft, clip: Clip, marked: dict[Phase, Frames]) -> None:
    marked = {phase: frames for phase, frames in marked.items() if frames}
    if not marked:
        return
    if "playing" not in marked:
        raise BadInputError("Mark a frame as playing too: the other phases are told from it.")
    findings = clip.once(_find_signs, tuple(marked.items()))
    signs = findings.signs
    draft.notes["phases"] += findings.notes
    old_rules = draft.get("phases", [])
    if any(rule["phase"] == "playing" for rule in old_rules) and len(marked) > 1:
        signs = signs | {"playing": []}  # It was marked only to tell the others from.
    rules = [rule for rule in old_rules if not signs.get(rule["phase"])]
    for phase, found in signs.items():
        for number, sign in enumerate(found, start=1):
            rules.append({"phase": phase, "probes": [_add_probe(draft, f"{phase}_{number}", sign)]})
    if not any(rule["phase"] == "playing" for rule in rules):
        rules.append({"phase": "playing"})
    rules.sort(key=lambda rule: _ORDER.index(rule["phase"]))
    if findings.stops:
        # Beside a banner it is a safeguard, as what was taken for one may have been only the wreck.
        after = _STILL_SECONDS_BESIDE_A_BANNER if signs["over"] else _STILL_SECONDS
        still = {"kind": "still", "area": (0, 0, *clip.size), "step": (STEP,) * 2, "after": after}
        stopped = {"phase": "over", "probes": [draft.add_sensor("stopped", still)]}
        if stopped not in rules:  # After the start screen, which may stand still too.
            rules.insert([rule["phase"] for rule in rules].index("playing"), stopped)
    draft.put("phases", rules)


def _add_probe(draft: Draft, name: str, sign: PhaseDetector) -> str:
    probe: Table = {"kind": "probe", "area": sign.area, "between": (round(sign.least, 2), 1)}
    if sign.picture is None:
        mask = patches.colour_mask(sign.colour, _TOLERANCE)
        return draft.add_sensor(name, probe | {"step": (sign.step, sign.step)}, mask)
    return draft.add_sensor(name, probe | {"image": draft.add_image(name.replace("_", "-"), sign.picture)})


def read_phases(clip: Clip, game: Game) -> list[Phase | None]:
    reader = Reader(game)
    look = reader.plan(phase=True)
    return [reader.read(clip.frame(index, look.areas), look).phase for index in range(len(clip))]


def _find_signs(clip: Clip, marks: tuple[tuple[Phase, Frames], ...]) -> _Findings:
    marked, notes, stops = dict(marks), [], False
    playing = marked["playing"]
    signs: dict[Phase, list[PhaseDetector]] = {}
    # Each is told from those before it, and is tried before them, so a banner that two share does no harm.
    for phase in ("ready", "over", "won"):
        found: list[PhaseDetector] = []
        for index in marked.get(phase, ()):
            if any(sign.shows(clip[index]) for sign in found):
                continue
            others = tuple(i for earlier in signs for i in marked.get(earlier, ()))
            alike = [other for other, own in signs.items() if any(sign.shows(clip[index]) for sign in own)]
            novelty = _NOVELTY_BESIDE_ANOTHER_SIGN if alike else _LEAST_NOVELTY
            if is_still := phase == "over" and not alike and stops_at(clip, index, playing):
                stops, novelty = True, _NOVELTY_OF_A_BANNER
            if sign := clip.once(_sign_of, index, marked[phase], playing, others, novelty):
                found.append(sign)
            elif alike:
                notes.append(
                    f"Frame {index} ({phase}) is the {alike[0]} screen, and will end a game as that."
                )
            elif is_still:
                notes.append(f"Frame {index} shows no message, so a game is over when it stands still.")
            else:
                notes.append(
                    f"Nothing tells frame {index} ({phase}) from play. Pick one that shows a message."
                )
        signs[phase] = found
    endings = [sign for found in signs.values() for sign in found]
    return _Findings(signs | {"playing": _signs_of_play(clip, playing, endings)}, stops, notes)


def _sign_of(
    clip: Clip, index: int, kin: Frames, playing: Frames, others: Frames, least_novelty: float
) -> PhaseDetector | None:
    frame = clip[index]
    unlike = np.logical_and.reduce([patches.differs(frame, clip[i]) for i in (*playing, *others)])
    telling = patches.edges(grey(frame)) & grown(unlike, 1)
    # The play that leads to an ending, or follows a start, is the most like it.
    nearest = min(playing, key=lambda i: abs(i - index))
    between = spread(range(nearest, index, 1 if nearest < index else -1), 8)
    halves = {i: cv2.pyrDown(grey(clip[i])) for i in (*playing, *others, *between)}
    best: tuple[float, float, PhaseDetector] | None = None
    for box in dict.fromkeys(box for size in _PATCH_SIZES for box in patches.richest_boxes(telling, size, 6)):
        sign = _picture_sign(clip, frame, box, _SAME)
        # An unmarked frame that shows the sign may well be of its phase.
        rivals = [*playing, *others, *(i for i in between if sign.level(clip[i]) < _SAME_SCREEN)]
        half = cv2.pyrDown(grey(cut(frame, box)))
        in_place = max(sign.level(clip[i]) for i in rivals)
        novelty = 1 - max(in_place, *(best_match(halves[i], half, False).likeness for i in rivals))
        if novelty < least_novelty:
            continue
        shared = sum(sign.level(clip[i]) >= _SAME_SCREEN for i in kin)
        worth = novelty**2 * math.sqrt(cut(telling, box).sum()) * shared**2 * _steadiness(clip, index, sign)
        if not best or worth > best[0]:
            least = max(_LEAST_LIKENESS, in_place + 0.45 * (1 - in_place))
            best = worth, novelty, _picture_sign(clip, frame, box, least)
    if best and best[1] >= _NOVELTY_OF_A_BANNER:
        return best[2]
    rivals = [*playing, *others]
    return _lamp(clip, frame, unlike, rivals) or (best[2] if best else _wash(clip, frame, rivals))


def _picture_sign(clip: Clip, frame: Pixels, box: Rectangle, least: float) -> PhaseDetector:
    left, top, width, height = box
    area = clip.within(left - _SLACK, top - _SLACK, left + width + _SLACK, top + height + _SLACK)
    return PhaseDetector(area, least, grey(cut(frame, box)))


def _steadiness(clip: Clip, index: int, sign: PhaseDetector) -> float:
    """Low for what blinks or moves, and 1 for what stays."""
    nearby = spread(clip.frame_log.near(index, _BLINK_SECONDS, _BLINK_SECONDS), 12)
    shown = [sign.shows(clip[i]) for i in nearby]
    showings = sum(on for on, _ in itertools.groupby(shown))
    return min(1, (0.2 + sum(shown)) / 3) / max(1, showings) ** 2


def _wash(clip: Clip, frame: Pixels, rivals: Sequence[int]) -> PhaseDetector | None:
    """A colour that floods the game, as when it is dimmed."""
    for colour in patches.common_colours(frame[::4, ::4], 2):
        sign = PhaseDetector((0, 0, *clip.size), 0, colour=colour)
        own, other = sign.level(frame), max(sign.level(clip[i]) for i in rivals)
        if own > 0.1 + 2 * other:
            return PhaseDetector(sign.area, (own + other) / 2, colour=colour)
    return None


def _lamp(clip: Clip, frame: Pixels, unlike: Mask, rivals: Sequence[int]) -> PhaseDetector | None:
    """A patch in a colour that shows nowhere in the other phases."""
    for colour in patches.common_colours(frame[unlike], 3) if unlike.any() else ():
        lit = near_colour(frame, colour, _TOLERANCE)
        elsewhere = max(near_colour(clip[i], colour, _TOLERANCE).sum() for i in rivals)
        if lit.sum() >= max(_LEAST_LAMP_PIXELS, 10 * elsewhere):
            left, top, width, height = cv2.boundingRect(lit.view(np.uint8))
            sign = PhaseDetector((left, top, width, height), 0, colour=colour)
            if (own := sign.level(frame)) > 0.2:
                return PhaseDetector(sign.area, own / 2, colour=colour)
    return None


def _signs_of_play(clip: Clip, playing: Frames, endings: Sequence[PhaseDetector]) -> list[PhaseDetector]:
    """Any one of these is enough, as a short recording cannot show what will change later in a game."""
    nearby = sorted({i for index in playing for i in clip.frame_log.near(index, 20, 20)})
    shown = (clip[i] for i in (*playing, *spread(nearby[len(nearby) // 10 :], 16)))
    frames = [frame for frame in shown if not any(sign.shows(frame) for sign in endings)] or [
        clip[playing[0]]
    ]
    changing = grown(patches.ever_changing(frames), 2)
    still = patches.edges(grey(frames[0])) & ~changing
    boxes = patches.richest_boxes(still, (80, 40), 8, unwanted=changing)
    if boxes:
        boxes = list({boxes[0]: 0, max(boxes, key=lambda box: math.dist(box[:2], boxes[0][:2])): 0})
    signs = [_picture_sign(clip, frames[0], box, 0.6) for box in boxes]
    ground = PhaseDetector((0, 0, *clip.size), 0, colour=patches.common_colours(frames[0][::4, ::4], 1)[0])
    share = min(ground.level(frame) for frame in frames)
    if share < 0.05:
        return signs if len(signs) > 1 else []
    return [*signs, PhaseDetector(ground.area, share / 2, colour=ground.colour)]


STEP = 4
_LEAST_SECONDS = 1


def stops_at(clip: Clip, ending: int, playing: Sequence[int]) -> bool:
    """Whether the game stands still at an ending, and at no frame of play."""
    return _stands_still(clip, ending) and not any(_stands_still(clip, i) for i in playing)


def _stands_still(clip: Clip, index: int) -> bool:
    frame, times = clip[index][::STEP, ::STEP], clip.frame_log.times
    nearby = clip.frame_log.near(index, 2 * _LEAST_SECONDS, 2 * _LEAST_SECONDS)
    same = [times[i] for i in nearby if np.array_equal(clip[i][::STEP, ::STEP], frame)]
    return same[-1] - same[0] >= _LEAST_SECONDS
