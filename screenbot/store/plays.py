"""The games that a run's champions played outside training, kept in the run's `plays` folder."""

import contextlib
import logging
import re
import uuid
from pathlib import Path
from typing import Literal

from screenbot.spec.base import Model, derive_seed
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, ScreenbotError
from screenbot.spec.launch import Launch, StageName, is_realtime
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import RunSettings
from screenbot.store.files import read_model, write_model
from screenbot.store.runs import Run, is_run

log = logging.getLogger(__name__)

_RANDOM = "random"
_FILE_NAME = re.compile(r"[a-z]+-([0-9a-f]{32}|\d+-(None|[0-9.e+-]+)(-[0-9a-f]{8})?)\.json")


class Play(Model):
    format: Literal["screenbot-play"] = "screenbot-play"
    version: Literal[1] = 1
    stage: StageName
    limit: float | None
    """The seconds after which the game was to be cut off."""
    episode: EpisodeRecord
    game: str | None = None
    """Version 0.1.0 did not store the game, the source or the seat."""
    source: str | None = None
    seat: str | None = None

    @classmethod
    def of(cls, game: Game, launch: Launch, limit: float | None, episode: EpisodeRecord) -> "Play":
        source, seat = launch.source, launch.seat
        return cls(stage=launch.stage, limit=limit, episode=episode, game=game.name, source=source, seat=seat)

    def differences(self, settings: RunSettings) -> list[str]:
        """Return how this game differs from those on which a run was trained, in words."""
        if self.game is None:
            return []
        return [
            *[self.game] * (self.game != settings.game),
            *[self.source or "its usual source"] * (self.source != settings.launch.source),
            *[f"seat {self.seat or 'one'}"] * (self.seat != settings.launch.seat),
        ]


def note_play(genome: Path, play: Play) -> None:
    """If `genome` is the champion of a run, save a game's result in that run."""
    run = Run(genome.parent.parent)
    if is_run(run.folder) and genome.parent.name == "champions":
        _write(run, genome.stem, play)


def note_random_play(run: Run, play: Play) -> None:
    _write(run, _RANDOM, play)


def read_plays(run: Run, champion: Path) -> list[Play]:
    return _read(run, champion.stem)


def read_random_plays(run: Run) -> list[Play]:
    return _read(run, _RANDOM)


def _write(run: Run, player: str, play: Play) -> None:
    if play.episode.end == "lost":
        return
    # A stepped game comes out the same each time, so it must count only once.
    where = derive_seed(repr((play.game, play.source, play.seat)))
    name = uuid.uuid4().hex if is_realtime(play.stage) else f"{play.episode.seed}-{play.limit}-{where:08x}"
    with contextlib.suppress(ScreenbotError):  # A run may be played from a read-only folder.
        write_model(run.folder / "plays" / player / f"{play.stage}-{name}.json", play)


def _read(run: Run, player: str) -> list[Play]:
    """Return a player's games. Files that `_write` did not name are ignored, and so are damaged ones."""
    plays = []
    for path in sorted((run.folder / "plays" / player).glob("*.json")):
        if _FILE_NAME.fullmatch(path.name):
            try:
                plays.append(read_model(Play, path))
            except BadInputError as error:
                log.warning("Leaving out %s", error)
    return plays
