"""Tells which of a person's presses started the game, and which played it."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import median, median_low

import numpy as np

from screenbot.calibrate import patches, words
from screenbot.calibrate.controls import ARROWS, WASD, Controls
from screenbot.calibrate.footage import Control
from screenbot.calibrate.frame_log import FrameLog, spread
from screenbot.calibrate.show.showing import Press, Showing
from screenbot.calibrate.signs import Sign
from screenbot.calibrate.start import Start, StartScreen, Step
from screenbot.calibrate.words import TextReader
from screenbot.spec.inputs import KEYS
from screenbot.vision.images import grey

_MOST_STEPS = 3
_MOST_PRESSES_TRIED = 8
_LONGEST_WAIT_SECONDS = 1.5
_STILL_SHOWN = 0.9
# A key that is pressed less than this share as often as the commonest is a slip, or no control.
_LEAST_KEY_SHARE, _LEAST_STARTER_SHARE = 0.05, 0.4
_LEAST_CLICKS = 3
_AIMED_SHARE = 0.1
_MOVING_SHARE_ALONE, _MOVING_SHARE_BESIDE_KEYS = 0.02, 0.3


def shown_start(showing: Showing, reader: TextReader) -> tuple[Start, list[Sign], int]:
    """Return the presses that cleared the first screens away, their signs, and the first frame of play."""
    log, steps, signs, first = showing.log, list[Step](), list[Sign](), 0
    presses = [each for each in showing.presses if each.time <= log.times[log.segment_of(0)[-1]]]
    for press in presses[:_MOST_PRESSES_TRIED]:
        frame = log.shown_at(press.time)
        if frame < first or len(steps) == _MOST_STEPS:
            continue
        screen = _screen(log, [each for each in log.near(frame, 2, 0) if each >= first], reader)
        after = [each for each in log.near(frame, 0, 1.2) if log.times[each] > press.time + 0.7]
        sign = screen.sign([grey(log.picture(each)) for each in spread(after, 3)]) if after else None
        # A later screen with no words would more likely be the player, who has moved.
        if not sign or (steps and not sign.text):
            if steps:
                break
            continue
        # If the first game is lost at once, neither it nor its ending is a start screen.
        if steps and any(
            each.says(words.ENDING) for each in (*screen.texts, *_texts(log, after[-1], reader))
        ):
            break
        fading = next(
            each
            for each in log.near(frame, 0, 1.2)
            if each > frame and sign.level(log.picture(each)) < _STILL_SHOWN
        )
        # The first move of the game may come while the screen still fades.
        before = [each for each in presses if press.time <= each.time < log.times[fading]] or [press]
        cause = max(before, key=lambda each: (each.control not in (*ARROWS, *WASD), each.time))
        steps.append(
            Step(
                round(min(max(cause.time - log.times[first], 0.5), _LONGEST_WAIT_SECONDS), 1),
                cause.control,
                screen,
            )
        )
        signs.append(sign)
        first = next(
            each for each in log.near(frame, 0, 1.2) if each >= fading and not sign.is_on(log.picture(each))
        )
    return Start(tuple(steps)), signs, first


def _texts(log: FrameLog, frame: int, reader: TextReader) -> list[words.Text]:
    return reader.find(grey(log.picture(frame)))


def _screen(log: FrameLog, frames: Sequence[int], reader: TextReader) -> StartScreen:
    colours = [log.picture(each) for each in spread(frames[-1 - len(frames) // 2 :], 4)]
    pictures = [grey(each) for each in colours]
    best = max(range(len(pictures)), key=lambda index: np.count_nonzero(patches.edges(pictures[index])))
    return StartScreen([*pictures, pictures[best]], colours[best], reader.find(pictures[best]))


def shown_controls(showing: Showing, presses: Sequence[Press], starters: Sequence[Control]) -> Controls:
    """Return the controls among some presses. A key that starts games is one only if it is pressed often."""
    counts = Counter(each.control for each in presses if isinstance(each.control, str))
    clicks = [each.control for each in presses if not isinstance(each.control, str)]
    most = max(len(clicks), *counts.values(), 0)
    keys = [
        key
        for key in KEYS
        if counts[key] >= max(2, most * (_LEAST_STARTER_SHARE if key in starters else _LEAST_KEY_SHARE))
    ]
    has_clicks = len(clicks) >= max(_LEAST_CLICKS, most * _LEAST_STARTER_SHARE / 2)
    moves = showing.pointer_moves > len(showing.held) * (
        _MOVING_SHARE_BESIDE_KEYS if keys else _MOVING_SHARE_ALONE
    )
    if not has_clicks:
        return Controls(keys=keys, moves=moves)
    middle = median_low(x for x, _ in clicks), median_low(y for _, y in clicks)
    is_aimed = median(math.dist(click, middle) for click in clicks) > _AIMED_SHARE * max(showing.log.size)
    return Controls(keys=keys, moves=is_aimed, clicks=True, click_at=None if is_aimed else middle)
