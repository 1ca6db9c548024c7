"""What there is to pick from."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.store import bundled
from screenbot.store.files import read_toml
from screenbot.store.games import CALIBRATION_FILE, game_folders
from screenbot.store.genomes import genome_files, read_genome
from screenbot.store.heartbeat import read_heartbeat
from screenbot.store.runs import Run, find_runs, is_run

Place = Literal["shipped", "new", "training", "run", "yours"]
_ORDER: tuple[Place, ...] = ("shipped", "new", "training", "run", "yours")


@dataclass(frozen=True)
class Entry:
    name: str
    place: Place
    game: str | None = None
    """None where a file is too broken to tell."""
    path: Path | None = None
    genome: Genome | None = None
    run: Run | None = None
    problem: str = ""


@dataclass(frozen=True)
class GameEntries:
    """A game, with all that may play it."""

    game: str
    entries: list[Entry]


def read_catalog() -> list[GameEntries]:
    entries = [*_file_entries(), *map(run_entry, reversed(find_runs())), Entry("Train a new one", "new")]
    folders = game_folders()
    return [_shelf(name, folder, entries, set(folders)) for name, folder in folders.items()]


def _shelf(game: str, folder: Path, entries: list[Entry], games: set[str]) -> GameEntries:
    try:
        table = read_toml(folder / CALIBRATION_FILE)  # Loading the game in full would wait for OpenCV.
    except BadInputError:
        table = {}

    def rank(entry: Entry) -> tuple[int, bool, bool]:
        is_default = entry.name == table.get("genome", "champion")
        return _ORDER.index(entry.place), entry.game != game and entry.place == "shipped", not is_default

    def belonging() -> Iterator[Entry]:
        for entry in entries:
            inherited = entry.game == table.get("extends") and not entry.run
            # A file of no known game stands on every shelf, as otherwise it would stand on none.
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
