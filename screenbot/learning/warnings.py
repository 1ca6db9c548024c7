"""Warn about why a run is slow or is not learning, and say what to do about it."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from screenbot.spec.launch import Launch
from screenbot.spec.results import EpisodeRecord
from screenbot.spec.runs import Evaluation

log = logging.getLogger(__name__)

# Early candidates die before some sensors have anything to see.
_GENERATIONS_TO_BE_SURE = 3
_MOST_MISSING_SHARE = 0.5
_TIMED_WALL_SECONDS = 20
_SLOW_SPEED = 15
_CAUSES = {
    "starting": ("starting games", "Shorter waits in the calibration's steps make starts quicker."),
    "stepping": (
        "running and capturing the game",
        "A smaller viewport or a longer timing.decide_seconds costs less.",
    ),
    "deciding": ("the sensors and the policy", "Smaller sensor areas, or larger steps in them, cost less."),
}


class SpeedReport:
    """Says once, early in a run, what makes its episodes slow."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._spent = dict.fromkeys(_CAUSES, 0.0)
        self._game_seconds = 0.0

    def add(self, record: EpisodeRecord) -> None:
        if not (costs := record.costs) or sum(self._spent.values()) >= _TIMED_WALL_SECONDS:
            return
        self._game_seconds += record.game_seconds
        self._spent["starting"] += costs.starting
        self._spent["stepping"] += costs.stepping
        self._spent["deciding"] += record.wall_seconds - costs.starting - costs.stepping
        total = sum(self._spent.values())
        if total >= _TIMED_WALL_SECONDS and self._game_seconds < _SLOW_SPEED * total:
            log.info(self._explanation(total))

    def _explanation(self, total: float) -> str:
        if self._launch.realtime:
            return (
                f"Training is slow, as the {self._launch.stage} stage plays in real time. "
                f"Starting games takes {self._spent['starting'] / total:.0%} of it."
            )
        causes = sorted(self._spent, key=self._spent.__getitem__, reverse=True)
        shares = ", ".join(f"{self._spent[each] / total:.0%} to {_CAUSES[each][0]}" for each in causes)
        speed = f"A worker plays at only {self._game_seconds / total:.1f} times real time"
        return f"{speed}. Its time goes {shares}. {_CAUSES[causes[0]][1]}"


class TrainingWarnings:
    """Gives each warning once, when a fault has shown in every episode for long enough."""

    def __init__(self, game: str) -> None:
        self._game = game
        self._streaks: Counter[str] = Counter()

    def review(self, evaluations: Sequence[Evaluation]) -> list[str]:
        """Return the warnings that this generation gives rise to for the first time."""
        warnings = []
        for fault in set(self._streaks) - (faults := set(_faults(evaluations))):
            if self._streaks[fault] > 0:
                del self._streaks[fault]
        for fault in sorted(faults):
            if self._streaks[fault] >= 0:
                self._streaks[fault] += 1
            if self._streaks[fault] >= (_GENERATIONS_TO_BE_SURE if fault.startswith("still:") else 1):
                warnings.append(self._warning(fault))
                self._streaks[fault] = -1
        return warnings

    def _warning(self, fault: str) -> str:
        overlay = f"`screenbot see {self._game} IMAGE --overlay DIR` shows where it looks"
        if fault.startswith("still:"):
            value = fault.removeprefix("still:")
            return f"{value} never changes. Check its sensor's area and mask; {overlay}."
        return {
            "slow": "The loop is too slow to decide on time. Close other programs, make the game's window "
            "smaller, or train with --stage stepped.",
            "no-score": "The score cannot be read at the end of most games, and those are left out. "
            f"Check the score sensor's area; {overlay}.",
            "no-effect": "The keys have no effect. Check the calibration's buttons, and that nothing covers "
            "the game or takes its focus.",
            "same": "Every candidate scores the same, so there is nothing to choose between. Check that the "
            "keys work, give a longer --seconds, or weigh a measure that rewards near misses with --fitness.",
        }[fault]


def _faults(evaluations: Sequence[Evaluation]) -> Iterator[str]:
    counts = Counter(symptom for each in evaluations for symptom in each.episode.symptoms)
    if counts["slow"] > len(evaluations) / 2:
        yield "slow"
    if counts["no-effect"] and counts["no-effect"] + counts["idle"] == len(evaluations):
        yield "no-effect"
    if counts["no-score"] > _MOST_MISSING_SHARE * len(evaluations):
        yield "no-score"
    everywhere = (symptom for symptom, count in counts.items() if count == len(evaluations))
    yield from (symptom for symptom in everywhere if symptom.startswith("still:"))
    first_round = [each.fitness for each in evaluations if each.round == 1 and each.fitness is not None]
    if len(first_round) > 1 and len(set(first_round)) == 1:
        yield "same"
