"""Keeps the score of one episode."""

from collections import deque
from dataclasses import replace

from screenbot.sensors.reader import Reader, Reading, ReadPlan
from screenbot.sensors.score import ScoreFilter
from screenbot.spec.calibration import Calibration
from screenbot.spec.protocols import Frame

_KEPT_FRAMES = 8
_NEW_GAME_LOOKS = 2
_LATE_POINTS_FACTOR = 1.5


class Scorekeeper:
    """Passes readings to a `ScoreFilter`. For a game that shows no score, it counts the seconds of play."""

    def __init__(self, calibration: Calibration, reader: Reader) -> None:
        self._reader, self._plan = reader, reader.plan(score=True)
        self._is_shown = bool(calibration.score)
        self._ends_at_zero, self._new_game_looks = calibration.ends_at_zero, 0
        self._filter = ScoreFilter(calibration.score_hides_seconds)
        self._is_still_hidden = calibration.score_starts_hidden
        self._seconds_of_play = 0.0
        self._at_ending: float | None = None
        """The final score when an ending last showed, until a later reading says that play went on."""
        # An ending may hide the score, so the last frames of play are kept until they are needed.
        self._unread: deque[tuple[float, Frame]] = deque(maxlen=_KEPT_FRAMES)

    @property
    def running(self) -> float:
        """The score that has been confirmed so far."""
        return self._filter.running if self._is_shown else self._seconds_of_play

    @property
    def has_restarted(self) -> bool:
        """Whether the score is back at its beginning, in a game for which that is an ending."""
        return self._new_game_looks >= _NEW_GAME_LOOKS

    def running_since(self, now: float) -> float:
        return self._filter.running_since if self._is_shown else now

    def final(self) -> float | None:
        """Return the score on which the episode would end now, or None if it is in doubt."""
        if self.has_restarted and self._at_ending is not None:
            return self._at_ending
        return self._filter.final() if self._is_shown else self._seconds_of_play

    def wants_more(self, now: float, stopped_at: float) -> bool:
        """Return whether further looks could change the final score."""
        return self._is_shown and self._filter.wants_more(now, stopped_at)

    def set_seconds_of_play(self, seconds: float) -> None:
        self._seconds_of_play = seconds

    def has_fallen(self, reading: Reading) -> bool:
        """Return whether a reading is below the score so far, as that of a new game would be."""
        return reading.score is not None and reading.score < self.running

    def add(self, time: float, frame: Frame, plan: ReadPlan, reading: Reading) -> None:
        if not self._is_shown:
            return
        self._is_still_hidden &= not reading.candidates or reading.phase not in (None, "playing")
        if self._is_still_hidden and plan.score and reading.phase in (None, "playing"):
            reading = replace(reading, score=0, candidates={0: 1})
        was_read = plan.score or reading.score is not None
        has_ended = reading.phase in ("ready", "over", "won")
        if frame.ended or reading.phase not in (None, "playing") or (was_read and reading.score is None):
            self._read_kept_frames()
        if self._ends_at_zero and reading.score is not None and reading.phase not in ("over", "won"):
            self._new_game_looks = (
                self._new_game_looks + 1 if self._filter.has_begun_again(reading.score) else 0
            )
        if self._new_game_looks and reading.phase not in ("over", "won"):
            if self.has_restarted:
                self._filter.add(time, {}, "over")
        elif frame.ended or reading.phase == "ready":
            self._filter.add(time, reading.candidates if self._is_own(reading) else {}, "over")
        elif reading.phase == "waiting":
            if reading.score is not None:  # A countdown or an animation may cover the score.
                self._filter.add(time, reading.candidates, "playing")
        elif was_read or has_ended:
            self._unread.clear()
            self._filter.add(time, reading.candidates, reading.phase)
        elif reading.phase == "playing" and self._can_read_later(frame):
            self._unread.append((time, frame))
        if has_ended:
            self._at_ending = self._filter.final()
        elif reading.score:
            self._at_ending = None

    def _is_own(self, reading: Reading) -> bool:
        """Return whether a number shown after the game is its score, and not the next one or a record."""
        if reading.score is None or self.has_fallen(reading):
            return False
        return reading.phase != "ready" or 0 < reading.score <= _LATE_POINTS_FACTOR * self.running

    def _can_read_later(self, frame: Frame) -> bool:
        return len(self._plan.sensors) == 1 and all(area in frame.pixels for area in self._plan.areas)

    def _read_kept_frames(self) -> None:
        while self._unread:
            time, frame = self._unread.popleft()
            self._filter.add(time, self._reader.read(frame, self._plan).candidates, "playing")
