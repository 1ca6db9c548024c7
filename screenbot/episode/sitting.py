"""A person's games, one after another."""

import contextlib
import itertools
import logging
import math
import time
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from screenbot.episode.loop import Episode, Limits
from screenbot.episode.person import Person
from screenbot.episode.watch import Watcher
from screenbot.spec.calibration import Game
from screenbot.spec.errors import NotFoundError, SpoiledError
from screenbot.spec.protocols import Stage
from screenbot.spec.results import EpisodeRecord
from screenbot.vision.images import whole

log = logging.getLogger(__name__)

_BREATHER_SECONDS = 1.5
_WAIT_SECONDS = 0.1
_REFIND_LOOKS = 10
_TRIES = 3


class _TimeIsUpError(Exception):
    """The sitting's minutes ran out."""


class Sitting:
    """screenbot starts each game, and the person plays it.

    A bot's spoiled game is played again. A person's is theirs to finish, so it goes on as a new episode.
    """

    def __init__(
        self, game: Game, stage: Stage, person: Person, observed: Iterable[str], watchers: Sequence[Watcher]
    ) -> None:
        self._game, self._stage, self._person, self._watchers = game, stage, person, watchers
        self._episode = Episode(game, stage, observed, watchers)
        self._deadline = math.inf

    def games(self, limits: Limits, minutes: float | None) -> Iterator[EpisodeRecord]:
        """Each game as it ends. If one is `lost`, the cause is raised after it."""
        self._deadline = time.monotonic() + 60 * (minutes or math.inf)
        with contextlib.suppress(_TimeIsUpError):
            while True:
                yield self._play_through(limits)
                if self._episode.loss:
                    raise self._episode.loss
                time.sleep(_BREATHER_SECONDS)

    def _play_through(self, limits: Limits) -> EpisodeRecord:
        under_way, tries = False, _TRIES
        while True:
            self._check_time()
            try:
                self._episode.reset(0, limits, under_way=under_way)
                tries = _TRIES
                return self._play()
            except SpoiledError as cause:
                if not (tries := tries - 1):
                    cure = f"`screenbot doctor {self._game.name}` tries the calibration"
                    raise NotFoundError(f"No game could be started: {cause}. {cure}.") from None
                log.warning("Interrupted: %s.", cause)
                under_way = self._await_return()

    def _play(self) -> EpisodeRecord:
        episode, person = self._episode, self._person
        person.reset()
        while not episode.end:
            self._check_time()
            episode.show(person.act(episode.reading.values, episode.time), person)
            episode.step(frozenset())
        episode.show(frozenset(), person)
        record = episode.record()
        for watcher in self._watchers:
            watcher.finish(record)
        return record

    def _await_return(self) -> bool:
        """Wait, with the watchers shown nothing, until the person is back. True if their game goes on."""
        reader, area = self._episode.reader, whole(self._game.calibration.size)
        look, before = reader.look(phase=True), None
        for count in itertools.count(1):
            self._check_time()
            with contextlib.suppress(SpoiledError):
                frame = self._stage.step(frozenset(), _WAIT_SECONDS, (*look.areas, area))
                phase, picture = reader.read(frame, look).phase, frame.pixels[area]
                is_paused = (
                    phase == "playing"
                    and self._freezes
                    and (before is None or np.array_equal(picture, before))
                )
                if phase and not is_paused and self._person.is_present():
                    break
                before = picture
                if not phase and not count % _REFIND_LOOKS:
                    self._stage.find()
        return phase == "playing"

    @property
    def _freezes(self) -> bool:
        return self._game.calibration.timing.frozen_seconds is not None

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _TimeIsUpError
