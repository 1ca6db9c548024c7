"""The games that a run's champions played outside training, kept in the run's `plays` folder."""

import contextlib
import uuid
from pathlib import Path
from typing import Literal

from screenbot.spec.base import Model
from screenbot.spec.errors import ScreenbotError
from screenbot.spec.launch import StageName, is_realtime
from screenbot.spec.results import EpisodeRecord
from screenbot.store.files import read_model, write_model
from screenbot.store.runs import Run, is_run


class Play(Model):
    format: Literal["screenbot-play"] = "screenbot-play"
    version: Literal[1] = 1
    stage: StageName
    limit: float | None
    """The seconds after which the game was to be cut off."""
    episode: EpisodeRecord


def note_play(genome: Path, play: Play) -> None:
    """If `genome` is the champion of a run, save a game's result in that run."""
    run = Run(genome.parent.parent)
    if play.episode.end == "lost" or not (is_run(run.folder) and genome.parent.name == "champions"):
        return
    # A stepped game comes out the same each time, so it must count only once.
    name = uuid.uuid4().hex if is_realtime(play.stage) else f"{play.episode.seed}-{play.limit}"
    with contextlib.suppress(ScreenbotError):  # A run may be played from a read-only folder.
        write_model(_folder(run, genome) / f"{play.stage}-{name}.json", play)


def read_plays(run: Run, champion: Path) -> list[Play]:
    return [read_model(Play, path) for path in sorted(_folder(run, champion).glob("*.json"))]


def _folder(run: Run, champion: Path) -> Path:
    return run.folder / "plays" / champion.stem
