"""Recorded episodes, run through the loop again."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from screenbot.episode.loop import Episode, Limits
from screenbot.episode.watch import Watcher
from screenbot.spec.calibration import Game
from screenbot.spec.errors import SpoiledError
from screenbot.spec.protocols import Action, Pixels, Values
from screenbot.stages.recorded import RecordedStage
from screenbot.store.recordings import RecordedEpisode

_ENDING_LOOKS = 40
_ENDING_LOOK_SECONDS = 0.05


class Decision(NamedTuple):
    """What the sensors read in a recorded look, and what the player did on it."""

    time: float
    """Game seconds since the episode began."""
    values: Values
    action: Action


class Replay:
    """One recorded episode, read by today's calibration.

    for time, values, action in Replay(game, recording.episodes[0], ["ahead.distance"]).decisions():
        ...
    """

    def __init__(
        self, game: Game, recorded: RecordedEpisode, observed: Iterable[str], watchers: Sequence[Watcher] = ()
    ) -> None:
        self._recorded = recorded
        self._action: Action | None = None
        stage = RecordedStage(self._pictures(), recorded.view, fresh=recorded.manifest.stage == "stepped")
        self.episode = Episode(game, stage, observed, watchers)

    def decisions(self) -> Iterator[Decision]:
        """Afterwards `episode.end` is `lost` or None if the pictures show no ending."""
        episode, recorded = self.episode, self._recorded
        with contextlib.suppress(SpoiledError):  # It was spoiled when it was recorded too.
            episode.reset(recorded.opening.seed, Limits(recorded.manifest.limit), under_way=True)
            while not episode.end:
                if self._action is not None:
                    yield Decision(episode.time, episode.reading.values, self._action)
                episode.step(frozenset())

    def _pictures(self) -> Iterator[tuple[float, Pixels]]:
        snapshot = None
        for snapshot in self._recorded.snapshots():
            self._action = snapshot.action
            yield snapshot.time, snapshot.picture
        # An ending stands still, and today's calibration may look for it later than the recording's did.
        self._action, record = None, self._recorded.outline.record
        if snapshot and record and record.end in ("over", "won"):
            for look in range(1, _ENDING_LOOKS):
                yield snapshot.time + look * _ENDING_LOOK_SECONDS, snapshot.picture
