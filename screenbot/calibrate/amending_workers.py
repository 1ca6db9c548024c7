"""Passes the episodes that may have met something new to the amender, and plays on with its result."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from screenbot.calibrate.amend import Amender
from screenbot.calibrate.evidence import is_automatic
from screenbot.calibrate.folder import Folder
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError, ScreenbotError
from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord
from screenbot.workers.jobs import Job, Results, Workers

log = logging.getLogger(__name__)

Suspicion = Literal["stalled", "outlasted", "unscored"]
"""Its score stopped rising, it reached the time limit, or it is the longest of a game with no score."""

_BACKOFF = 4
_LONGER = 1.5


def amending(open_for: Callable[[Game], Workers], game: Game, folder: Path, launch: Launch) -> Workers:
    """Open workers that go on calibrating, if the calibration was made automatically and its games repeat."""
    if game.bundled or launch.realtime or launch.seat or not is_automatic(folder):
        return open_for(game)
    return AmendingWorkers(open_for, game, Amender(Folder(str(folder)), launch))


class AmendingWorkers:
    """Which episodes are examined depends on their order alone, so a seed still fixes a run."""

    def __init__(self, open_for: Callable[[Game], Workers], game: Game, amender: Amender) -> None:
        self._open_for, self._game, self._amender = open_for, game, amender
        self._workers = open_for(game)
        self._seen: dict[Suspicion, int] = {"stalled": 0, "outlasted": 0, "unscored": 0}
        self._due = dict.fromkeys(self._seen, 1)
        self._longest = 0.0

    def run(self, jobs: Sequence[Job]) -> Results:
        records = {}
        with contextlib.closing(self._workers.run(jobs)) as results:
            for index, result in results:
                records[index] = result.record
                yield index, result
        for index, record in sorted(records.items()):
            if self._is_due(jobs[index], record) and self._amend(jobs[index]):
                return

    def close(self) -> None:
        self._workers.close()

    def _is_due(self, job: Job, record: EpisodeRecord) -> bool:
        """Return whether to examine an episode. After each that shows nothing new, more are passed over."""
        suspicion: Suspicion
        if record.end == "stuck" or (
            record.end == "limit" and record.game_seconds < (job.limits.seconds or 0) - 1
        ):
            suspicion = "stalled"
        elif record.end == "limit":
            suspicion = "outlasted"
        elif not self._game.calibration.score and record.game_seconds > _LONGER * self._longest:
            suspicion, self._longest = "unscored", record.game_seconds
        else:
            return False
        self._seen[suspicion] += 1
        if self._seen[suspicion] < self._due[suspicion]:
            return False
        self._due[suspicion] = self._seen[suspicion] * (1 if suspicion == "unscored" else _BACKOFF)
        return True

    def _amend(self, job: Job) -> bool:
        try:
            amended = self._amender.amend(self._game, job)
        except (ScreenbotError, EpisodeInterruptedError) as error:
            log.warning("An episode could not be examined for new screens: %s", error)
            return False
        if amended:
            self._workers.close()
            self._game, self._workers = amended, self._open_for(amended)
            self._seen, self._due = dict.fromkeys(self._seen, 0), dict.fromkeys(self._seen, 1)
        return amended is not None
