"""Opening the stage that a launch names."""

from contextlib import AbstractContextManager

from screenbot.spec.calibration import Game
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Stage
from screenbot.stages.live.launchers import live_stage
from screenbot.stages.stepped.stage import stepped_stage


def open_stage(game: Game, launch: Launch) -> AbstractContextManager[Stage]:
    return stepped_stage(game, launch) if launch.stage == "stepped" else live_stage(game, launch)
