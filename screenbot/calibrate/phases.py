"""Turns the frames that a person has marked into the rules of the phases, with signs as the explorer's."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from screenbot.calibrate import boxes, words
from screenbot.calibrate.annotations import RejectedProbe
from screenbot.calibrate.colour_sign import ColourSign, colour_sign
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.edits import remove_unused
from screenbot.calibrate.frame_log import Clip, Rectangle, spread
from screenbot.calibrate.signs import Sign, is_seen_elsewhere, new_texts, ranked_signs
from screenbot.calibrate.words import TextReader
from screenbot.sensors.reader import Reader
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import holds
from screenbot.spec.steps import Phase
from screenbot.vision.images import grey

Frames = tuple[int, ...]

# A standstill is tested after the start screen, which may also be still.
_ORDER = ("won", "over", "ready", "waiting", "still", "playing")
# Each phase is told from the earlier ones and is tested before them, so two may share a banner.
_USUAL_WORDS: dict[Phase, words.Pattern] = {
    "waiting": words.RESUMING,
    "ready": words.STARTING,
    "over": words.ENDING,
    "won": words.WINNING,
}
_STILL_SECONDS = 1
_STILL_SECONDS_BESIDE_A_SIGN = 4
_STILL_STEP = 4
_BLINK_SECONDS = 1.5


@dataclass(frozen=True)
class _Findings:
    signs: dict[Phase, list[Sign | ColourSign]]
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
    findings = clip.once(_find_signs, tuple(marked.items()), rejected)
    draft.notes["phases"] += findings.notes
    old_rules = draft.get("phases", [])
    added: list[Table] = [
        {"phase": phase, "probes": [sign.add_to(draft, f"{phase}_{number}", (0, 0, *clip.size))]}
        for phase, signs in findings.signs.items()
        for number, sign in enumerate(signs, start=1)
    ]
    if len(marked) == 1:  # Beside other phases, play is marked only for comparison.
        added.append({"phase": "playing"})

    def rank(rule: Table) -> int:
        kinds = [draft.get(f"sensors.{probe}.kind") for probe in rule.get("probes", [])]
        return _ORDER.index("still" if "still" in kinds else rule["phase"])

    if findings.stops and not any(each.kind == "still" for each in rejected):
        # Beside a sign this rule is a fallback, as the sign may be only the crashed player.
        after = _STILL_SECONDS_BESIDE_A_SIGN if findings.signs["over"] else _STILL_SECONDS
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


def read_phases(clip: Clip, game: Game) -> list[Phase | None]:
    reader = Reader(game)
    plan = reader.plan(phase=True)
    return [reader.read(clip.frame(index, plan.areas), plan).phase for index in range(len(clip))]


def _find_signs(
    clip: Clip, phase_frames: tuple[tuple[Phase, Frames], ...], rejected: tuple[RejectedProbe, ...]
) -> _Findings:
    marked, notes, stops = dict(phase_frames), [], False
    signs: dict[Phase, list[Sign | ColourSign]] = {}
    for phase in _USUAL_WORDS:
        unlike = tuple(index for earlier in ("playing", *signs) for index in marked.get(earlier, ()))
        barred = tuple(
            clip.area(each.area) for each in rejected if (each.phase, each.kind) == (phase, "probe")
        )
        found: list[Sign | ColourSign] = []
        for index in marked.get(phase, ()):
            if any(sign.is_on(clip[index]) for sign in found):
                continue
            alike = [other for other in signs if any(sign.is_on(clip[index]) for sign in signs[other])]
            is_still = phase == "over" and not alike and _stops_at(clip, index, marked["playing"])
            stops |= is_still
            needs_words = is_still or bool(alike)
            if sign := clip.once(_sign_for, phase, index, marked[phase], unlike, barred, needs_words):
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
    return _Findings(signs, stops, notes)


def _sign_for(
    clip: Clip,
    phase: Phase,
    index: int,
    same_phase: Frames,
    unlike: Frames,
    barred: tuple[Rectangle, ...],
    needs_words: bool,
) -> Sign | ColourSign | None:
    """Return the sign that tells a frame from those `unlike` it, and that does not lie on a barred area.

    With `needs_words`, a picture must be on two marked frames, as one may show no more than where a game's
    player died.
    """
    picture, others = grey(clip[index]), [grey(clip[each]) for each in unlike]
    texts = new_texts(clip.remembered(TextReader, TextReader).find(picture), picture, others)
    content = clip.frame_log.content
    page = clip.area((0, 0, *content)) if content else (0, 0, *clip.size)
    # The play just before an ending, or just after a start, resembles that phase most.
    nearest = min(unlike, key=lambda each: abs(each - index))
    between = [grey(clip[each]) for each in spread(range(nearest, index, 1 if nearest < index else -1), 8)]

    def showings(sign: Sign) -> int:
        return sum(sign.is_on(clip[each]) for each in same_phase)

    def is_allowed(area: Rectangle) -> bool:
        return holds(page, middle := boxes.centre(area)) and not any(
            holds(each, middle) and (each[2:] != clip.size or each == area) for each in barred
        )

    def is_banner(sign: Sign) -> bool:
        if sign.text:
            return True
        if needs_words and showings(sign) < 2:
            return False
        return not is_seen_elsewhere(sign, [each for each in between if not sign.is_on(each)])

    ranked = ranked_signs([[picture]], others, texts, _USUAL_WORDS[phase])
    possible = [sign for sign in ranked if is_allowed(sign.area) and is_banner(sign)]
    if possible:
        return max(possible, key=lambda sign: (showings(sign), not _blinks(clip, index, sign)))
    lamp = colour_sign(clip[index], [clip[each] for each in unlike])
    return lamp if lamp and is_allowed(lamp.area) else None


def _blinks(clip: Clip, index: int, sign: Sign) -> bool:
    nearby = spread(clip.frame_log.near(index, _BLINK_SECONDS, _BLINK_SECONDS), 12)
    runs = itertools.groupby(sign.is_on(clip[each]) for each in nearby)
    return sum(is_on for is_on, _ in runs) > 1


def _stops_at(clip: Clip, ending: int, playing: Sequence[int]) -> bool:
    """Return whether the picture is still at `ending`, and at none of the `playing` frames."""
    return _stands_still(clip, ending) and not any(_stands_still(clip, i) for i in playing)


def _stands_still(clip: Clip, index: int) -> bool:
    frame, times = clip[index][::_STILL_STEP, ::_STILL_STEP], clip.frame_log.times
    nearby = clip.frame_log.near(index, 2 * _STILL_SECONDS, 2 * _STILL_SECONDS)
    same = [times[i] for i in nearby if np.array_equal(clip[i][::_STILL_STEP, ::_STILL_STEP], frame)]
    return same[-1] - same[0] >= _STILL_SECONDS
