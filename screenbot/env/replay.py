"""Recorded episodes, run through the loop again."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Episode, Limits
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.images import Pixels
from screenbot.spec.launch import is_realtime
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Values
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

    for time, values, action in Replay(game, recording.episodes[0], Needs(("ahead.distance",))).decisions():
        ...
    """

    def __init__(
        self,
        game: Game,
        recorded: RecordedEpisode,
        needs: Needs,
        callbacks: Sequence[Callback] = (),
    ) -> None:
        self._recorded = recorded
        self._action: Action | None = None
        stage = RecordedStage(self._pictures(), recorded.view, is_realtime(recorded.manifest.stage))
        self.episode = Episode(game, stage, needs, callbacks)

    def decisions(self) -> Iterator[Decision]:
        """Afterwards `episode.end` is `lost` or None if the pictures show no ending."""
        episode, recorded = self.episode, self._recorded
        with contextlib.suppress(EpisodeInterruptedError):  # It was spoiled when it was recorded too.
            episode.reset(recorded.opening.seed, Limits(recorded.manifest.limit), under_way=True)
            while not episode.end:
                if self._action is not None:
                    yield Decision(episode.time, episode.reading.values, self._action)
                episode.step(NO_ACTION)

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
