"""Decides what to read at each step of an episode."""

from dataclasses import replace

from screenbot.sensors.reader import Reader, ReadPlan
from screenbot.spec.calibration import Calibration
from screenbot.spec.protocols import Needs


class ReadSchedule:
    """Reads the policy's values at every step, and the phase and the score as often as `timing` says."""

    def __init__(self, calibration: Calibration, reader: Reader, needs: Needs, realtime: bool) -> None:
        self._timing, self._reader = calibration.timing, reader
        if not any(rule.phase == "over" for rule in calibration.phases) and any(
            rule.phase == "ready" for rule in calibration.phases
        ):
            # Such a game ends on its start screen, which hides the score and may be left at the next key.
            self._timing = self._timing.model_copy(update={"look_seconds": 0, "phase_seconds": 0})
        if calibration.ends_at_zero:
            self._timing = self._timing.model_copy(update={"look_seconds": 0, "score_seconds": 0})
        # A live screenshot may be stale, so capture at every step and never extrapolate.
        self._may_extrapolate = not (realtime or needs.images)
        always = [*needs.values, *(each.value for each in calibration.measures.values() if not each.passive)]
        with_phase = [*always, calibration.player] if calibration.player else always
        self._plans = {
            (phase, score): reader.plan(
                with_phase if phase else always, phase=phase, score=score, urgent_only=not phase
            )
            for phase in (False, True)
            for score in (False, True)
        }
        if calibration.score and not self._timing.phase_seconds:
            # Every frame of play then holds the score's pixels, in case it turns out to be the last.
            plan, score_plan = self._plans[True, False], reader.plan(score=True)
            if len(score_plan.sensors) == 1:
                areas = tuple(dict.fromkeys((*plan.areas, *score_plan.areas)))
                self._plans[True, False] = replace(plan, areas=areas)
            else:  # Sensors that build on others must see their frames in order.
                self._plans[True, False] = self._plans[True, True]
        self.minimal, self.full = self._plans[False, False], self._plans[True, True]
        final = [calibration.final_score] if calibration.final_score else []
        self.ending = replace(reader.plan([*with_phase, *final], phase=True, score=True), careful=True)
        self.reset()

    def reset(self) -> None:
        self._read_at = self._phase_at = self._score_at = 0.0

    def next_plan(self, time: float, began: float) -> ReadPlan | None:
        """Return the plan for a step that ends at game time `time`, or None if extrapolating will do.

        `began` is the stage's time at the start of the episode.
        """
        timing = self._timing
        is_recent = self._may_extrapolate and time - self._read_at < timing.look_seconds
        if is_recent and self._reader.can_extrapolate(began + time, self.minimal):
            return None
        phase = time - self._phase_at >= timing.phase_seconds
        # The score waits one step for the phase, as reading both at once would delay the keys.
        delay = timing.decide_seconds if phase and timing.phase_seconds and timing.score_seconds else 0
        score = time - self._score_at >= timing.score_seconds + delay
        return self._plans[phase, score]

    def note_read(self, plan: ReadPlan, time: float) -> None:
        self._read_at = time
        if plan.phase:
            self._phase_at = time
        if plan.score:
            self._score_at = time
