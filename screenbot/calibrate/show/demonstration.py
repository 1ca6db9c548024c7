"""Saves the games of a showing as a recording, from which a learner can start."""

import contextlib
import itertools
from collections.abc import Iterator
from pathlib import Path

from screenbot.calibrate.frame_log import Clip, Rectangle, cut
from screenbot.calibrate.phases import read_phases
from screenbot.calibrate.show.showing import Showing
from screenbot.env.human import action_of
from screenbot.spec.calibration import Game
from screenbot.spec.geometry import View
from screenbot.spec.inputs import InputState
from screenbot.spec.recordings import Manifest, Opening, Sight
from screenbot.spec.steps import Phase
from screenbot.store.recordings import RecordingWriter


def save_demonstration(showing: Showing, game: Game, region: Rectangle, folder: Path) -> int:
    """Write an episode for each game that the calibration sees in `region`, and return how many."""
    log, calibration = showing.log, game.calibration
    phases = read_phases(Clip(log, View(*region[:2], 1, region[2:])), game)
    games = list(_games(phases, log.segments))
    stage = "screen" if calibration.source.window else "window"
    manifest = Manifest(game=game.name, size=calibration.size, stage=stage, player="person")
    with contextlib.closing(RecordingWriter(folder, manifest)) as writer:
        for frames in games:
            writer.add(Opening(seed=0))
            for frame in frames:
                sight = Sight(time=log.times[frame])
                if phases[frame] == "playing":
                    action = action_of(calibration, _within(showing.held[frame], region))
                    sight = Sight(time=sight.time, action=sorted(action.buttons), pointer=action.pointer)
                writer.add(sight, cut(log.picture(frame), region))
    return len(games)


def _games(phases: list[Phase | None], segments: list[int]) -> Iterator[range]:
    """Yield the frames of each game, from its first frame of play to the last of its ending."""
    for begin, end in itertools.pairwise([*segments, len(phases)]):
        first, has_ended = None, False
        for frame in range(begin, end):
            if phases[frame] in ("ready", "over", "won"):
                has_ended = first is not None
            elif phases[frame] == "playing" and (first is None or has_ended):
                if first is not None:
                    yield range(first, frame)
                first, has_ended = frame, False
        if first is not None:
            yield range(first, end)


def _within(state: InputState, region: Rectangle) -> InputState:
    if not state.pointer:
        return state
    return InputState(
        state.keys, (state.pointer[0] - region[0], state.pointer[1] - region[1]), state.mouse_down
    )
