"""Whether a game can be stepped, and where to play it if it cannot."""

import logging
import sys
from pathlib import Path

from screenbot.episode.loop import Episode
from screenbot.spec.calibration import Game
from screenbot.spec.errors import SpoiledError
from screenbot.spec.launch import Launch, StageName
from screenbot.stages.stepped.stage import NotSteppableError, stepped_stage
from screenbot.store import bundled
from screenbot.store.games import find_game

log = logging.getLogger(__name__)

UNATTENDED_STAGE: StageName = "virtual" if sys.platform == "linux" else "window"
"""The live stage that disturbs the user least."""


def fastest_stage(reference: str | Path, game: Game, launch: Launch) -> StageName:
    """`stepped`, unless a trial of the page shows that it must be played live."""
    is_bundled = find_game(reference).resolve().parent == bundled.CALIBRATIONS.resolve()
    if is_bundled and not launch.source:
        return "stepped"
    try:
        with stepped_stage(game, launch) as stage:
            Episode(game, stage).reset(seed=0)
            stage.check_clock()
    except NotSteppableError as error:
        cause = error.cause
    except SpoiledError:
        cause = "it does not start on the stepped stage"
    else:
        return "stepped"
    log.warning(
        "%s cannot be stepped: %s. Going on live, which is far slower. `screenbot doctor` tells more.",
        game.name,
        cause,
    )
    return UNATTENDED_STAGE
