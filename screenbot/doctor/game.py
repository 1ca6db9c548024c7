"""Runs the calibrator's checks on a saved calibration, on the stage that suits it."""

import logging
from collections.abc import Generator, Iterator
from pathlib import Path

from screenbot.calibrate.verify import game as verify
from screenbot.calibrate.verify.finding import Finding
from screenbot.doctor.glyphs import check_glyphs
from screenbot.env.stage_choice import UNATTENDED_STAGE
from screenbot.spec.calibration import Game
from screenbot.spec.errors import require_positive
from screenbot.spec.launch import Launch, LaunchOptions
from screenbot.spec.protocols import Stage
from screenbot.stages.launch import make_launch
from screenbot.stages.stepped.stage import NotSteppableError, UnseenError
from screenbot.store.games import find_game, load_game

log = logging.getLogger(__name__)


def check_game(game: str | Path, options: LaunchOptions, seconds: float | None = None) -> Iterator[Finding]:
    """Yield each check's finding. The default stage is stepped, or live if the page cannot be stepped."""
    require_positive(seconds=seconds)
    launch = make_launch(options, load_game(game).default_stage("stepped"), muted=True)
    try:
        yield from _check_on(game, launch, seconds)
    except UnseenError as error:
        yield Finding("found", "failed", f"{error.cause}. Check --source too", "find")
    except NotSteppableError as error:
        if options.get("stage"):
            yield Finding("stepping", "failed", f"{error.cause}. Use --stage {UNATTENDED_STAGE}")
            return
        yield Finding("stepping", "warning", f"{error.cause}, so it trains live. Trying it live")
        yield from _check_on(game, launch.model_copy(update={"stage": UNATTENDED_STAGE}), seconds)


def _check_on(reference: str | Path, launch: Launch, seconds: float | None) -> Iterator[Finding]:
    game = load_game(reference)
    log.info("Opening %s on the %s stage.", game.name, launch.stage)

    def relearn_glyphs(stage: Stage) -> Generator[Finding, None, Game]:
        yield from check_glyphs(game, find_game(reference), stage)
        return load_game(reference)

    yield from verify.check_game(
        game, launch, seconds, after_start=relearn_glyphs if launch.stage == "screen" else None
    )
