"""Creating, finding, reading and writing run folders."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.spec.runs import Checkpoint, GenerationFile, RunSettings
from screenbot.store.files import MEGABYTE, read_model, timestamp, write_model
from screenbot.store.listing import files_matching, is_file, is_unused, numbered_files

RUNS = Path("runs")
_SETTINGS = "run.json"
_NUMBERED = "{:06}.json"
_LOCK = ".lock"
_MAX_BYTES = 500 * MEGABYTE


def is_run(folder: Path) -> bool:
    return is_file(folder / _SETTINGS)


@dataclass(frozen=True)
class Run:
    folder: Path

    def settings(self) -> RunSettings:
        if not is_run(self.folder):
            raise BadInputError(f"{self.folder} is not a run folder: it has no {_SETTINGS}.")
        return read_model(RunSettings, self.folder / _SETTINGS)

    def checkpoint(self) -> Checkpoint | None:
        path = self.folder / "checkpoint.json"
        return read_model(Checkpoint, path, _MAX_BYTES) if path.exists() else None

    def generation(self, number: int) -> GenerationFile:
        return read_model(GenerationFile, self._numbered("generations", number), _MAX_BYTES)

    def generations(self, after: int = 0) -> Iterator[GenerationFile]:
        """Return the finished generations, in order."""
        checkpoint = self.checkpoint()
        last = checkpoint.summary.generation if checkpoint else 0
        return map(self.generation, range(after + 1, last + 1))

    def champion_path(self, generation: int | None = None) -> Path | None:
        """Return the file of the champion after a generation, by default the newest."""
        if generation is None:
            champions = numbered_files(self.folder / "champions", _NUMBERED)
            # A file without its generation is a copy, unless the user has deleted the generations.
            made = [number for number in champions if self._numbered("generations", number).exists()]
            return champions[max(made or champions)] if champions else None
        if not self._numbered("generations", generation).exists():
            return None
        return self.champion_file(self.generation(generation).summary.champion_generation)

    def champion_file(self, generation: int) -> Path:
        return self._numbered("champions", generation)

    def save_settings(self, settings: RunSettings) -> None:
        write_model(self.folder / _SETTINGS, settings, indent=1)

    def save_generation(self, generation: GenerationFile, new_champion: Genome | None) -> None:
        number = generation.summary.generation
        champion = self.champion_file(number)
        if new_champion:
            write_model(champion, new_champion, indent=1)
        else:
            champion.unlink(missing_ok=True)  # An interrupted attempt may have left one.
        write_model(self._numbered("generations", number), generation)

    def save_checkpoint(self, checkpoint: Checkpoint) -> None:
        write_model(self.folder / "checkpoint.json", checkpoint)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the run against other trainers. The system releases the lock when the process ends."""
        import filelock  # The picker only reads runs, and does not need it.

        lock = filelock.FileLock(self.folder / _LOCK, timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise BadInputError(f"Another process is training {self.folder}. Stop it first.") from None
        except OSError as error:
            raise BadInputError(f"Cannot use {self.folder} for a run: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()

    def is_unused(self) -> bool:
        return is_unused(self.folder)

    def _numbered(self, kind: str, number: int) -> Path:
        return self.folder / kind / _NUMBERED.format(number)


def new_run(game: str) -> Run:
    """Create a new run folder, `runs/GAME/DATE`."""
    date = timestamp()
    for name in itertools.chain([date], (f"{date}-{number}" for number in itertools.count(2))):
        try:
            (RUNS / game / name).mkdir(parents=True)
            break
        except FileExistsError:
            continue
        except OSError as error:
            raise BadInputError(f"Cannot make {RUNS / game}: {error.strerror}. Use --out.") from None
    return Run(RUNS / game / name)


def find_runs(game: str | None = None) -> list[Run]:
    """List the runs under `./runs`, with the most recently trained last."""
    folders = [path.parent for path in files_matching(RUNS, f"{game or '*'}/*/{_SETTINGS}")]
    return [Run(folder) for folder in sorted(folders, key=_last_trained)]


def _last_trained(folder: Path) -> float:
    """Return when the run was last trained. The folder's own time also changes with reports and plays."""
    return max(path.stat().st_mtime for name in (_SETTINGS, "checkpoint.json") for path in folder.glob(name))
