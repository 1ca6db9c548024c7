"""Runs recorded episodes through the episode loop again."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Episode, Limits
from screenbot.env.rollouts import IMAGE, RolloutBuilder
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.launch import is_realtime
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Values
from screenbot.spec.rollout import Rollout
from screenbot.stages.recorded import RecordedStage
from screenbot.store.recordings import RecordedEpisode

_ENDING_FRAMES = 100
_ENDING_FRAME_SECONDS = 0.05


class Decision(NamedTuple):
    """Holds what the sensors read in a recorded frame, and the action that the player chose."""

    time: float
    """Game seconds since the episode began."""
    values: Values
    action: Action


class Replay:
    """Reads one recorded episode with the current calibration.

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
        self.fitness = 0.0
        """What the episode has earned up to the latest decision."""
        stage = RecordedStage(self._pictures(), recorded.view, is_realtime(recorded.manifest.stage))
        self.episode = Episode(game, stage, needs, callbacks)

    def decisions(self) -> Iterator[Decision]:
        """Yield each decision. Afterwards `episode.end` is `lost` or None if the frames show no ending."""
        episode, recorded = self.episode, self._recorded
        with contextlib.suppress(EpisodeInterruptedError):  # The recorded episode was interrupted too.
            episode.reset(recorded.opening.seed, Limits(recorded.manifest.limit), under_way=True)
            while not episode.end:
                if self._action is not None:
                    yield Decision(episode.time, episode.reading.values, self._action)
                self.fitness += episode.step(NO_ACTION).reward

    def _pictures(self) -> Iterator[tuple[float, Pixels]]:
        snapshot = None
        for snapshot in self._recorded.snapshots():
            self._action = snapshot.action
            yield snapshot.time, snapshot.picture
        # Repeat the last frame, as the current calibration may check for the ending later.
        self._action, record = None, self._recorded.outline.record
        if snapshot and record and record.end != "lost":
            for index in range(1, _ENDING_FRAMES):
                yield snapshot.time + index * _ENDING_FRAME_SECONDS, snapshot.picture


def recorded_rollout(game: Game, recorded: RecordedEpisode, area: Area, most_steps: int) -> Rollout | None:
    """Return the first steps of a recorded episode, or None if it has too few."""
    replay = Replay(game, recorded, Needs(images={IMAGE: area}))
    builder, earned = RolloutBuilder(game.calibration.actions), 0.0
    last: tuple[Observation, Action] | None = None
    for decision in itertools.islice(replay.decisions(), most_steps):
        if last:
            # A bot's keys go down after the frame that they are stored with. A person's went down before it.
            builder.add_decision(
                last[0], decision.action if recorded.manifest.player == "person" else last[1]
            )
            builder.add_reward(replay.fitness - earned)
        last, earned = (replay.episode.observe(), decision.action), replay.fitness
    rollout = builder.build(terminated=replay.episode.end == "over")
    return rollout if len(rollout) > 1 else None
