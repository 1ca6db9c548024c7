"""A clone that learns from a person while it plays against them."""

import itertools
import logging
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from screenbot.env.callbacks import Callback, StepInfo
from screenbot.env.opponent import Opponent
from screenbot.env.replay import Decision
from screenbot.learning.imitation.clone import fit_clone
from screenbot.learning.imitation.demonstrations import Demonstration, make_demonstration
from screenbot.policies.factory import build_policy
from screenbot.spec.calibration import Game
from screenbot.spec.errors import ScreenbotError
from screenbot.spec.genome import Genome, Origin
from screenbot.spec.network import at_present
from screenbot.spec.protocols import Observation
from screenbot.store.genomes import write_genome

log = logging.getLogger(__name__)

POINTS_BETWEEN_FITS = 2
_HISTORY_SECONDS = 300
_BASE_SECONDS = 30
_LEAST_SECONDS = 2


class OnlineCloner(Callback):
    """Records the person's play, and gives the opponent a new clone of them after every two points.

    A few seconds of play are too little data, so the clone also learns what the base genome would have done
    in the last half minute. That share of the data shrinks as the person's own play grows.
    """

    def __init__(self, game: Game, base: Genome, opponent: Opponent, file: Path) -> None:
        """Each clone is also written to `file`."""
        self._game, self._base, self._opponent, self._file = game, base, opponent, file
        self._inputs = at_present(base.sensors)
        self._steps_per_second = 1 / game.calibration.timing.decide_seconds
        self._decisions: deque[Decision] = deque(maxlen=round(_HISTORY_SECONDS * self._steps_per_second))
        self._points_in_game = self._points_since_fit = 0.0
        self._thread: threading.Thread | None = None
        self._fits = 0

    def on_step(self, step: StepInfo) -> None:
        values = step.reading.values
        seen = {each.value: values[each.value] for each in self._inputs if each.value in values}
        self._decisions.append(Decision(step.time, seen, step.action))
        points = step.score + self._opponent.score
        if step.time:  # An episode may begin in the middle of a game.
            self._points_since_fit += max(0, points - self._points_in_game)
        self._points_in_game = points
        if self._points_since_fit >= POINTS_BETWEEN_FITS and not (self._thread and self._thread.is_alive()):
            self._points_since_fit = 0
            self._thread = threading.Thread(
                target=self._learn, args=[list(self._decisions)], name="online-cloner", daemon=True
            )
            self._thread.start()

    def close(self) -> None:
        """Wait for a fit that is in progress."""
        if self._thread:
            self._thread.join()

    def _learn(self, decisions: Sequence[Decision]) -> None:
        calibration, actions = self._game.calibration, self._base.actions
        demos = [
            make_demonstration(each, self._inputs, actions, by_person=True) for each in _episodes(decisions)
        ]
        seconds = sum(demo.seconds for demo in demos)
        if seconds < _LEAST_SECONDS or not any(demo.held.any() for demo in demos):
            log.info("Your double has nothing to learn until you play.")
            return
        recent = decisions[-round(_BASE_SECONDS * self._steps_per_second) :]
        demos += map(self._relabelled_by_base, _episodes(recent))
        clone = fit_clone(demos, calibration, self._inputs, calibration.training.imitate, seed=0)
        self._fits += 1
        parent = self._base.trained and self._base.trained.model_copy(update={"parent": None})
        origin = Origin(
            learner="double",
            generation=self._fits,
            settings={"recorded_seconds": round(seconds), "reaction_seconds": clone.reaction},
            parent=parent,
        )
        changes = {"sensors": clone.sensors(self._inputs), "controller": clone.network, "trained": origin}
        genome = self._base.model_copy(update={**changes, "scored": ()})
        self._opponent.replace(genome)
        log.info(
            "Your double has learnt from %.0f s of your play, and reacts in %.0f ms.",
            seconds,
            1000 * clone.reaction,
        )
        try:
            write_genome(self._file, genome)
        except ScreenbotError as error:
            log.warning("%s", error)

    def _relabelled_by_base(self, decisions: Sequence[Decision]) -> Demonstration:
        base = build_policy(self._base, self._game.calibration)
        base.reset(0)
        decided = [
            Decision(time, values, base.act(Observation(time, values))) for time, values, _ in decisions
        ]
        return make_demonstration(decided, self._inputs, self._base.actions, by_person=False)


def _episodes(decisions: Sequence[Decision]) -> list[Sequence[Decision]]:
    """Split the decisions where the time restarts, and drop parts that are too short to learn from."""
    starts = [place for place, each in enumerate(decisions) if not (place and each.time)]
    parts = (decisions[start:end] for start, end in itertools.pairwise([*starts, len(decisions)]))
    return [part for part in parts if len(part) > 1]
