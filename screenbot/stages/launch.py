"""Opening the stage that a launch names."""

import contextlib
from collections.abc import Iterator

import cv2
from threadpoolctl import threadpool_limits

from screenbot.spec.calibration import Game
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Stage
from screenbot.stages.live.launchers import live_stage
from screenbot.stages.seated import SeatedStage, find_seat
from screenbot.stages.stepped.stage import stepped_stage


@contextlib.contextmanager
def open_stage(game: Game, launch: Launch) -> Iterator[Stage]:
    seat = None if launch.seat is None else find_seat(game, launch.seat)
    with contextlib.ExitStack() as stack:
        # On areas this small, more threads only spin, and take a core from the browser.
        stack.enter_context(threadpool_limits(1))
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        stage: Stage
        if launch.stage == "stepped":
            stage = stack.enter_context(stepped_stage(game, launch))
        else:
            stage = stack.enter_context(live_stage(game, launch))
        yield SeatedStage(stage, game, seat) if seat else stage
