"""Chooses the stage for unattended games: in training, comparisons and Gymnasium."""

import logging
import sys

from screenbot.env.episode import Episode
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.launch import Launch, LaunchOptions, StageName
from screenbot.stages.factory import open_stage
from screenbot.stages.launch import make_launch
from screenbot.stages.stepped.stage import NotSteppableError, SteppedStage

log = logging.getLogger(__name__)

UNATTENDED_STAGE: StageName = "virtual" if sys.platform == "linux" else "window"
"""The live stage that disturbs the user least."""


def unattended_launch(game: Game, options: LaunchOptions) -> Launch:
    """Return a launch on the stage that the options name, or else stepped if a trial allows, or else live."""
    launch = make_launch(options, game.default_stage("stepped"), muted=True)
    if options.get("stage") or launch.realtime or (game.bundled and not launch.source):
        return launch
    if not (cause := _why_not_steppable(game, launch)):
        return launch
    log.warning(
        "%s cannot be stepped: %s. Going on live, which is far slower. `screenbot doctor` tells more.",
        game.name,
        cause,
    )
    return launch.model_copy(update={"stage": UNATTENDED_STAGE})


def _why_not_steppable(game: Game, launch: Launch) -> str | None:
    try:
        with open_stage(game.page, launch.model_copy(update={"seat": None})) as stage:
            Episode(game, stage).reset(seed=0)
            if isinstance(stage, SteppedStage):
                stage.check_clock()
    except NotSteppableError as error:
        return error.cause
    except EpisodeInterruptedError:
        return "it does not start on the stepped stage"
    return None
