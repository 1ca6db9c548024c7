"""The `record` command records a person's play."""

import contextlib
import itertools
import logging
from collections.abc import Generator, Sequence
from pathlib import Path

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Limits
from screenbot.env.human import (
    HumanSession,
    describe_controls,
    human_policy,
    launch_for_person,
)
from screenbot.env.recorder import make_recorder
from screenbot.spec.errors import require_positive
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.protocols import NO_NEEDS
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.system import command_line
from screenbot.stages.live.launchers import live_stage
from screenbot.store.files import timestamp
from screenbot.store.games import load_game
from screenbot.store.recordings import RECORDINGS, is_recording

log = logging.getLogger(__name__)


def record(
    game: str | Path,
    options: LaunchOptions,
    *,
    out: str | Path | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    seconds: float | None = None,
    callbacks: Sequence[Callback] = (),
) -> Generator[EpisodeRecord]:
    """Record a person's games, and yield each one's record as it ends."""
    require_positive(episodes=episodes, minutes=minutes, seconds=seconds)
    loaded = load_game(game)
    launch = launch_for_person(options, loaded.default_stage("window"))
    folder = Path(out) if out else RECORDINGS / loaded.name / timestamp()
    with contextlib.ExitStack() as stack:
        recorder = stack.enter_context(make_recorder(folder, game, loaded, launch, None, seconds))
        live = stack.enter_context(live_stage(loaded.page, launch))
        person = stack.enter_context(
            human_policy(loaded, live, f"\N{BLACK CIRCLE} Recording {loaded.calibration.title}")
        )
        log.info("Recording into %s. Only these are kept: %s.", folder, describe_controls(loaded))
        stack.callback(_suggest_training, game, folder)
        session = HumanSession(loaded, live, person, NO_NEEDS, [recorder, *callbacks])
        yield from itertools.islice(session.games(Limits(seconds), minutes), episodes)


def _suggest_training(game: str | Path, folder: Path) -> None:
    if is_recording(folder):
        command = ["screenbot", "train", str(game), "--learner", "imitate", "--from", str(folder)]
        log.info("Learn from it: %s", command_line(command))
