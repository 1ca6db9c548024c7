"""Warn about why a run is not learning, and say what to do about it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from screenbot.spec.runs import Evaluation

# Early candidates die before some sensors have anything to see.
_GENERATIONS_TO_BE_SURE = 3
_MOST_MISSING_SHARE = 0.5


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
            f"Check the score sensor's area and glyphs; {overlay}.",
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
