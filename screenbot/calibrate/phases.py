"""Build the probes and rules that tell a game's phases apart.

A banner differs from play, but so do a dead player's position, the final score and the gaps in a wall. Only
the banner resembles nothing that appears anywhere during play, so probes are chosen by that novelty. An
ending with no banner is detected by the picture standing still.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from screenbot.calibrate import patches
from screenbot.calibrate.annotations import RejectedProbe
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.edits import remove_unused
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
Areas = tuple[Rectangle, ...]

# A standstill is tested after the start screen, which may also be still.
_ORDER = ("won", "over", "ready", "waiting", "still", "playing")
_PATCH_SIZES = ((200, 60), (120, 30), (60, 30))
_SLACK = 4
_SAME = 0.85
_SAME_SCREEN = 0.7
_LEAST_NOVELTY = 0.15
_NOVELTY_BESIDE_ANOTHER_DETECTOR = 0.3
_NOVELTY_OF_A_BANNER = 0.4
_STILL_SECONDS = 1
_STILL_SECONDS_BESIDE_A_BANNER = 4
_LEAST_LIKENESS = 0.55
_BLINK_SECONDS = 1.5
_TOLERANCE = 16
_LEAST_PATCH_PIXELS = 50
_STILL_STEP = 4
_LEAST_STILL_SECONDS = 1


@dataclass(frozen=True)
class PhaseDetector:
    """Detects a phase by an image at a fixed position, or by the share of an area that has a colour."""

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
    detectors: dict[Phase, list[PhaseDetector]]
    stops: bool
    """The game stands still when it is over."""
    notes: list[str]


def add_phases(
    draft: Draft, clip: Clip, marked: Mapping[Phase, Frames], rejected: tuple[RejectedProbe, ...]
) -> list[str]:
    """Replace the rules of the marked phases, and return the names of the probes that were chosen."""
    if not (marked := {phase: frames for phase, frames in marked.items() if frames}):
        return []
    if "playing" not in marked:
        if (known := clip.frame_log.key_frames.get("playing")) is None or (known,) in marked.values():
            raise BadInputError("Mark a frame as playing too: the other phases are told from it.")
        marked["playing"] = (known,)
    findings = clip.once(_find_detectors, tuple(marked.items()), rejected)
    detectors = findings.detectors
    draft.notes["phases"] += findings.notes
    old_rules = draft.get("phases", [])
    if any(rule["phase"] == "playing" and (len(marked) > 1 or "probes" not in rule) for rule in old_rules):
        detectors = detectors | {"playing": []}  # It was annotated only for comparison.
    added: list[Table] = [
        {"phase": phase, "probes": [_add_probe(draft, f"{phase}_{number}", detector)]}
        for phase, found in detectors.items()
        for number, detector in enumerate(found, start=1)
    ]

    def rank(rule: Table) -> int:
        kinds = [draft.get(f"sensors.{probe}.kind") for probe in rule.get("probes", [])]
        return _ORDER.index("still" if "still" in kinds else rule["phase"])

    if findings.stops and not any(each.kind == "still" for each in rejected):
        # With a banner this rule is a fallback, as the supposed banner may be only the crashed player.
        after = _STILL_SECONDS_BESIDE_A_BANNER if detectors["over"] else _STILL_SECONDS
        still = {"kind": "still", "area": (0, 0, *clip.size), "step": (_STILL_STEP,) * 2, "after": after}
        added.append({"phase": "over", "probes": [draft.add_sensor("stopped", still)]})
    rules = [rule for rule in old_rules if rank(rule) not in map(rank, added)]
    if not any(rule["phase"] == "playing" for rule in rules + added):
        added.append({"phase": "playing"})
    for rule in added:
        rules.insert(next((i for i, each in enumerate(rules) if rank(each) > rank(rule)), len(rules)), rule)
    draft.put("phases", rules)
    remove_unused(draft, (probe for rule in old_rules for probe in rule.get("probes", [])))
    return [probe for rule in added for probe in rule.get("probes", [])]


def _add_probe(draft: Draft, name: str, detector: PhaseDetector) -> str:
    probe: Table = {"kind": "probe", "area": detector.area, "between": (round(detector.least, 2), 1)}
    if detector.picture is None:
        mask = patches.colour_mask(detector.colour, _TOLERANCE)
        return draft.add_sensor(name, probe | {"step": (detector.step, detector.step)}, mask)
    return draft.add_sensor(
        name, probe | {"image": draft.add_image(name.replace("_", "-"), detector.picture)}
    )


def read_phases(clip: Clip, game: Game) -> list[Phase | None]:
    reader = Reader(game)
    plan = reader.plan(phase=True)
    return [reader.read(clip.frame(index, plan.areas), plan).phase for index in range(len(clip))]


def _find_detectors(
    clip: Clip, phase_frames: tuple[tuple[Phase, Frames], ...], rejected: tuple[RejectedProbe, ...]
) -> _Findings:
    def barred(phase: Phase) -> Areas:
        return tuple(clip.area(each.area) for each in rejected if (each.phase, each.kind) == (phase, "probe"))

    marked, notes, stops = dict(phase_frames), [], False
    playing = marked["playing"]
    detectors: dict[Phase, list[PhaseDetector]] = {}
    # Each phase is distinguished from the earlier ones and is tested before them, so two may share a banner.
    for phase in ("waiting", "ready", "over", "won"):
        found: list[PhaseDetector] = []
        for index in marked.get(phase, ()):
            if any(detector.shows(clip[index]) for detector in found):
                continue
            others = tuple(i for earlier in detectors for i in marked.get(earlier, ()))
            alike = [
                other
                for other, own in detectors.items()
                if any(detector.shows(clip[index]) for detector in own)
            ]
            novelty = _NOVELTY_BESIDE_ANOTHER_DETECTOR if alike else _LEAST_NOVELTY
            if is_still := phase == "over" and not alike and _stops_at(clip, index, playing):
                stops, novelty = True, _NOVELTY_OF_A_BANNER
            detector = clip.once(_detector_for, index, marked[phase], playing, others, novelty, barred(phase))
            if detector and detector.area not in barred(phase):
                found.append(detector)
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
        detectors[phase] = found
    endings = [detector for found in detectors.values() for detector in found]
    in_play = _play_detectors(clip, playing, endings, barred("playing"))
    detectors["playing"] = [detector for detector in in_play if detector.area not in barred("playing")]
    return _Findings(detectors, stops, notes)


def _unusable(clip: Clip, areas: Areas) -> Mask:
    """Return the pixels of the browser's scrollbars, and of those areas that are not the whole game."""
    mask = np.ones(clip.size[::-1], np.bool_)
    content = clip.frame_log.content
    cut(mask, clip.area((0, 0, *content)) if content else (0, 0, *clip.size))[:] = False
    for area in areas:
        cut(mask, area)[:] |= area[2:] != clip.size
    return mask


def _detector_for(
    clip: Clip,
    index: int,
    same_phase: Frames,
    playing: Frames,
    others: Frames,
    least_novelty: float,
    barred: Areas,
) -> PhaseDetector | None:
    frame = clip[index]
    unlike = np.logical_and.reduce([patches.differs(frame, clip[i]) for i in (*playing, *others)])
    unlike &= ~_unusable(clip, barred)
    distinctive = patches.edges(grey(frame)) & grown(unlike, 1)
    # The play just before an ending, or just after a start, resembles that phase most.
    nearest = min(playing, key=lambda i: abs(i - index))
    between = spread(range(nearest, index, 1 if nearest < index else -1), 8)
    halves = {i: cv2.pyrDown(grey(clip[i])) for i in (*playing, *others, *between)}
    best: tuple[float, float, PhaseDetector] | None = None
    for box in dict.fromkeys(
        box for size in _PATCH_SIZES for box in patches.richest_boxes(distinctive, size, 6)
    ):
        detector = _picture_detector(clip, frame, box, _SAME)
        # An unannotated frame that matches the detector may belong to its phase.
        negatives = [*playing, *others, *(i for i in between if detector.level(clip[i]) < _SAME_SCREEN)]
        half = cv2.pyrDown(grey(cut(frame, box)))
        in_place = max(detector.level(clip[i]) for i in negatives)
        novelty = 1 - max(in_place, *(best_match(halves[i], half, False).likeness for i in negatives))
        if novelty < least_novelty:
            continue
        shared = sum(detector.level(clip[i]) >= _SAME_SCREEN for i in same_phase)
        quality = (
            novelty**2
            * math.sqrt(cut(distinctive, box).sum())
            * shared**2
            * _steadiness(clip, index, detector)
        )
        if not best or quality > best[0]:
            least = max(_LEAST_LIKENESS, in_place + 0.45 * (1 - in_place))
            best = quality, novelty, _picture_detector(clip, frame, box, least)
    if best and best[1] >= _NOVELTY_OF_A_BANNER:
        return best[2]
    negatives = [*playing, *others]
    return _colour_patch_detector(clip, frame, unlike, negatives) or (
        best[2] if best else _tint_detector(clip, frame, negatives)
    )


def _picture_detector(clip: Clip, frame: Pixels, box: Rectangle, least: float) -> PhaseDetector:
    left, top, width, height = box
    area = clip.within(left - _SLACK, top - _SLACK, left + width + _SLACK, top + height + _SLACK)
    return PhaseDetector(area, least, grey(cut(frame, box)))


def _steadiness(clip: Clip, index: int, detector: PhaseDetector) -> float:
    """Return 1 for a steady match, and less for one that blinks or moves."""
    nearby = spread(clip.frame_log.near(index, _BLINK_SECONDS, _BLINK_SECONDS), 12)
    shown = [detector.shows(clip[i]) for i in nearby]
    showings = sum(on for on, _ in itertools.groupby(shown))
    return min(1, (0.2 + sum(shown)) / 3) / max(1, showings) ** 2


def _tint_detector(clip: Clip, frame: Pixels, negatives: Sequence[int]) -> PhaseDetector | None:
    """Return a detector for a colour that covers much of the game, as when the game is dimmed."""
    for colour in patches.common_colours(frame[::4, ::4], 2):
        detector = PhaseDetector((0, 0, *clip.size), 0, colour=colour)
        own, other = detector.level(frame), max(detector.level(clip[i]) for i in negatives)
        if own > 0.1 + 2 * other:
            return PhaseDetector(detector.area, (own + other) / 2, colour=colour)
    return None


def _colour_patch_detector(
    clip: Clip, frame: Pixels, unlike: Mask, negatives: Sequence[int]
) -> PhaseDetector | None:
    """Return a detector for a patch whose colour appears nowhere in the other phases."""
    for colour in patches.common_colours(frame[unlike], 3) if unlike.any() else ():
        matching = near_colour(frame, colour, _TOLERANCE)
        elsewhere = max(near_colour(clip[i], colour, _TOLERANCE).sum() for i in negatives)
        if matching.sum() >= max(_LEAST_PATCH_PIXELS, 10 * elsewhere):
            left, top, width, height = cv2.boundingRect(matching.view(np.uint8))
            detector = PhaseDetector((left, top, width, height), 0, colour=colour)
            if (own := detector.level(frame)) > 0.2:
                return PhaseDetector(detector.area, own / 2, colour=colour)
    return None


def _play_detectors(
    clip: Clip, playing: Frames, endings: Sequence[PhaseDetector], barred: Areas
) -> list[PhaseDetector]:
    """Return alternative detectors for play, as a short recording cannot show what will change later."""
    nearby = sorted({i for index in playing for i in clip.frame_log.near(index, 20, 20)})
    shown = (clip[i] for i in (*playing, *spread(nearby[len(nearby) // 10 :], 16)))
    frames = [frame for frame in shown if not any(detector.shows(frame) for detector in endings)] or [
        clip[playing[0]]
    ]
    changing = grown(patches.ever_changing(frames), 2) | _unusable(clip, barred)
    still = patches.edges(grey(frames[0])) & ~changing
    boxes = patches.richest_boxes(still, (80, 40), 8, unwanted=changing)
    if boxes:
        boxes = list({boxes[0]: 0, max(boxes, key=lambda box: math.dist(box[:2], boxes[0][:2])): 0})
    detectors = [_picture_detector(clip, frames[0], box, 0.6) for box in boxes]
    ground = PhaseDetector((0, 0, *clip.size), 0, colour=patches.common_colours(frames[0][::4, ::4], 1)[0])
    share = min(ground.level(frame) for frame in frames)
    if share < 0.05:
        return detectors if len(detectors) > 1 else []
    return [*detectors, PhaseDetector(ground.area, share / 2, colour=ground.colour)]


def _stops_at(clip: Clip, ending: int, playing: Sequence[int]) -> bool:
    """Return whether the picture is still at `ending`, and at none of the `playing` frames."""
    return _stands_still(clip, ending) and not any(_stands_still(clip, i) for i in playing)


def _stands_still(clip: Clip, index: int) -> bool:
    frame, times = clip[index][::_STILL_STEP, ::_STILL_STEP], clip.frame_log.times
    nearby = clip.frame_log.near(index, 2 * _LEAST_STILL_SECONDS, 2 * _LEAST_STILL_SECONDS)
    same = [times[i] for i in nearby if np.array_equal(clip[i][::_STILL_STEP, ::_STILL_STEP], frame)]
    return same[-1] - same[0] >= _LEAST_STILL_SECONDS
