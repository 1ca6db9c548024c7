"""Making recordings, of a bot or of a person."""

import contextlib
import itertools
import logging
import shlex
from collections.abc import Generator, Sequence
from datetime import datetime
from pathlib import Path

from screenbot.api.launch import make_launch, require_positive
from screenbot.episode.loop import Limits
from screenbot.episode.person import describe_action, person_at
from screenbot.episode.recorder import Recorder
from screenbot.episode.sitting import Sitting
from screenbot.episode.watch import Watcher
from screenbot.input.desktop import has_display
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, NotFoundError
from screenbot.spec.genome import Genome
from screenbot.spec.launch import Launch
from screenbot.spec.recordings import Manifest
from screenbot.spec.results import EpisodeRecord
from screenbot.stages.live.launchers import live_stage
from screenbot.store.games import load_game
from screenbot.store.recordings import RecordingWriter, is_recording

log = logging.getLogger(__name__)

RECORDINGS = Path("recordings")


def make_recorder(
    folder: Path,
    reference: str | Path,
    game: Game,
    launch: Launch,
    genome: Genome | None,
    limit: float | None,
) -> Recorder:
    """`reference` is the game as the user gave it. Without a genome, the player is a person."""
    manifest = Manifest(
        game=game.name,
        calibration=None if str(reference) == game.name else str(reference),
        size=game.calibration.size,
        stage=launch.stage,
        player="genome" if genome else "person",
        limit=limit,
    )
    return Recorder(RecordingWriter(folder, manifest, genome))


def record(
    game: str | Path,
    *,
    out: str | Path | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    stage: str | None = None,
    source: str | Path | None = None,
    browser: str | Path | None = None,
    reload_minutes: float | None = None,
    seconds: float | None = None,
    watchers: Sequence[Watcher] = (),
) -> Generator[EpisodeRecord]:
    """Record a person's games, and give each as it ends."""
    require_positive(episodes=episodes, minutes=minutes, seconds=seconds)
    loaded = load_game(game)
    launch = launch_for_person(stage, source, browser, reload_minutes)
    folder = Path(out) if out else RECORDINGS / loaded.name / timestamp()
    with contextlib.ExitStack() as stack:
        recorder = stack.enter_context(make_recorder(folder, game, loaded, launch, None, seconds))
        live = stack.enter_context(live_stage(loaded, launch))
        person = stack.enter_context(
            person_at(loaded, live, f"\N{BLACK CIRCLE} Recording {loaded.calibration.title}")
        )
        log.info("Recording into %s. Only these are kept: %s.", folder, controls(loaded))
        stack.callback(_suggest_training, game, folder)
        sitting = Sitting(loaded, live, person, (), [recorder, *watchers])
        yield from itertools.islice(sitting.games(Limits(seconds), minutes), episodes)


def launch_for_person(
    stage: str | None, source: str | Path | None, browser: str | Path | None, reload_minutes: float | None
) -> Launch:
    if stage in ("virtual", "stepped"):
        raise BadInputError(f"A person cannot see the {stage} stage. Use --stage window or --stage screen.")
    launch = make_launch(stage or "window", source, browser, reload_minutes)
    if not has_display():
        raise NotFoundError("There is no display for a person to play on. Run this on a desktop.")
    return launch


def controls(game: Game) -> str:
    return ", ".join(describe_action(game, action) for action in game.calibration.actions)


def timestamp() -> str:
    return f"{datetime.now():%Y-%m-%d-%H%M%S}"


def _suggest_training(game: str | Path, folder: Path) -> None:
    if is_recording(folder):
        command = ["screenbot", "train", str(game), "--learner", "imitate", "--from", str(folder)]
        log.info("Learn from it: %s", shlex.join(command))
