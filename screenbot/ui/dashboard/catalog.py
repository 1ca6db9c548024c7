"""List the games, genomes and runs that the user can pick, and follow a run's folder as it changes."""

import asyncio
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.store import bundled
from screenbot.store.files import read_toml
from screenbot.store.games import CALIBRATION_FILE, export_files, game_folders
from screenbot.store.genomes import genome_files, read_genome
from screenbot.store.heartbeat import read_heartbeat
from screenbot.store.history import History
from screenbot.store.runs import Run, find_runs, is_run

Place = Literal["shipped", "new", "training", "run", "yours"]
_ORDER: tuple[Place, ...] = ("shipped", "new", "training", "run", "yours")
_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Entry:
    name: str
    place: Place
    game: str | None = None
    """This is None if the file is too damaged to name its game."""
    path: Path | None = None
    genome: Genome | None = None
    run: Run | None = None
    problem: str = ""


@dataclass(frozen=True)
class GameEntries:
    """Holds a game's name and the entries that can play it."""

    game: str
    entries: list[Entry]


def read_catalog() -> list[GameEntries]:
    entries = [*_file_entries(), *map(run_entry, reversed(find_runs())), Entry("Train a new one", "new")]
    folders = game_folders()
    games = [_game_entries(name, folder, entries, set(folders)) for name, folder in folders.items()]
    return [*games, *(GameEntries(path.name, [_file_entry(path, "yours")]) for path in export_files())]


def _game_entries(game: str, folder: Path, entries: list[Entry], games: set[str]) -> GameEntries:
    try:
        table = read_toml(folder / CALIBRATION_FILE)  # Loading the whole game would import OpenCV.
    except BadInputError:
        table = {}

    def rank(entry: Entry) -> tuple[int, bool, bool]:
        is_default = entry.name == table.get("genome", "champion")
        return _ORDER.index(entry.place), entry.game != game and entry.place == "shipped", not is_default

    def belonging() -> Iterator[Entry]:
        for entry in entries:
            inherited = entry.game == table.get("extends") and not entry.run
            # A file of no known game is listed under every game, as it would otherwise be hidden.
            if entry.game == game or inherited or entry.game not in games:
                yield entry

    return GameEntries(game, sorted(belonging(), key=rank))


def _file_entries() -> Iterator[Entry]:
    for folder, paths in itertools.groupby(genome_files(), lambda path: path.parent):
        if not is_run(folder.parent):
            place: Place = "shipped" if folder.absolute().is_relative_to(bundled.GENOMES) else "yours"
            yield from (_file_entry(path, place) for path in paths)


def _file_entry(path: Path, place: Place) -> Entry:
    try:
        genome = read_genome(path)
    except BadInputError as error:
        return Entry(path.stem, place, path.parent.name, path, problem=str(error))
    return Entry(path.stem, place, genome.game, path, genome)


def run_entry(run: Run) -> Entry:
    name, path = run.folder.absolute().name, run.champion_path()
    place: Place = "training" if read_heartbeat(run) else "run"
    try:
        return Entry(name, place, run.settings().game, path, read_genome(path) if path else None, run)
    except BadInputError as error:
        return Entry(name, place, run.folder.parent.name, path, run=run, problem=str(error))


async def follow(history: History, on_change: Callable[[], None], on_error: Callable[[str], None]) -> None:
    """Call `on_change` whenever the run changes, until cancelled or until a file cannot be read."""
    shown: object = None
    while True:
        try:
            caught_up = await asyncio.to_thread(history.catch_up)
        except (BadInputError, OSError) as error:
            return on_error(str(error))
        if shown != (shown := (len(history.summaries), history.heartbeat)):
            on_change()
        if caught_up:
            await asyncio.sleep(_POLL_SECONDS)
