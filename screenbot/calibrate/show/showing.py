"""Records the frames and the input of a person who plays."""

import contextlib
import itertools
import logging
import math
import threading
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from screenbot.calibrate.footage import Control
from screenbot.calibrate.frame_log import FrameLog
from screenbot.desktop.listener import STOP_KEY, listening, listening_to_game_input
from screenbot.spec.errors import EpisodeInterruptedError, StageLostError
from screenbot.spec.inputs import KEYS, NO_INPUT, InputState
from screenbot.stages.live.stage import LiveStage
from screenbot.vision.images import whole

log = logging.getLogger(__name__)

FRAME_SECONDS = 1 / 15
_STOP_KEY_SECONDS = 0.3


class Press(NamedTuple):
    time: float
    control: Control


@dataclass
class Showing:
    """Each opening of the game, and each reload, begins a segment of the log."""

    log: FrameLog = field(default_factory=FrameLog)
    held: list[InputState] = field(default_factory=list)
    """What the person held up to each frame. The pointer is in the frames' pixels."""
    page_endings: int = 0

    @property
    def presses(self) -> list[Press]:
        """Each key and click as it went down, timed by the last frame before it."""
        found = []
        for frame, (before, now) in enumerate(itertools.pairwise([NO_INPUT, *self.held])):
            when = self.log.times[max(0, frame - 1)]
            found += [Press(when, key) for key in sorted(now.keys - before.keys)]
            if now.pointer and now.mouse_down and not before.mouse_down:
                found.append(Press(when, now.pointer))
        return found

    @property
    def pointer_moves(self) -> int:
        pointers = [state.pointer for state in self.held if state.pointer]
        return sum(one != other for one, other in itertools.pairwise(pointers))


def record_showing(stage: LiveStage, showing: Showing, patience: float = math.inf) -> bool:
    """Add to a showing until the stop key, or until nothing is pressed in the first `patience` seconds.

    Return whether anything was pressed.
    """
    is_finished, before = threading.Event(), len(showing.presses)

    def on_press(key: object) -> None:
        if getattr(key, "name", None) == STOP_KEY.lower():
            is_finished.set()

    with (
        listening(stage.desktop, "keyboard", (), on_press=on_press),
        listening_to_game_input(stage.desktop, KEYS, clicks=True, moves=True) as listener,
    ):
        stage.announce(f"\N{BLACK CIRCLE} Play for a minute, and then press {STOP_KEY}")
        left, top, width, height = stage.view.region
        log.info(
            "Recording the game at %d, %d, %dx%d, and the input that goes to it.", left, top, width, height
        )
        showing.log.segments.append(len(showing.log))
        give_up_at, area = time.monotonic() + patience, whole(stage.view.size)
        try:
            while not (is_finished.is_set() or showing.log.is_full):
                if time.monotonic() > give_up_at:
                    if len(showing.presses) == before:
                        break
                    give_up_at = math.inf
                with contextlib.suppress(EpisodeInterruptedError):
                    frame = stage.step(NO_INPUT, FRAME_SECONDS, (area,))
                    showing.page_endings += frame.ended is not None
                    showing.log.add(frame.time, frame.pixels[area].copy())
                    showing.held.append(_in_game(listener.take(), stage))
        except KeyboardInterrupt:
            # The stage takes the stop key for an interruption too.
            if not is_finished.wait(_STOP_KEY_SECONDS):
                raise
        except StageLostError:
            log.info("The game's window was closed, which ends the showing.")
    return len(showing.presses) > before


def _in_game(state: InputState, stage: LiveStage) -> InputState:
    """Return a person's input with the pointer in the game's pixels, or with no mouse if it is outside."""
    view = stage.view
    if state.pointer:
        x, y = (state.pointer[0] - view.left) / view.scale, (state.pointer[1] - view.top) / view.scale
        if 0 <= x < view.size[0] and 0 <= y < view.size[1]:
            return InputState(state.keys, (int(x), int(y)), state.mouse_down)
    return InputState(state.keys)
