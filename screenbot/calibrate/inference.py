"""Infers a game's screens, score and goal from its footage. A candidate that fails gives way to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from screenbot.calibrate import boxes, words
from screenbot.calibrate.controls import Controls
from screenbot.calibrate.endings import EndingFinder, Endings, spent_clock, sure_play
from screenbot.calibrate.footage import Control, Footage
from screenbot.calibrate.frame_log import Rectangle, spread
from screenbot.calibrate.readouts import Readout, Readouts
from screenbot.calibrate.signs import Sign
from screenbot.calibrate.start import Start
from screenbot.calibrate.words import TextReader
from screenbot.spec.geometry import holds

Goal = Literal["high", "low"]

_MOST_SEARCHES, _MOST_SEARCHED_ENDINGS = 4, 2
_MOST_LATE_VALUES = 2


@dataclass(frozen=True)
class Fit:
    """One reading of the footage. Places are in the frames' pixels."""

    footage: Footage
    start: Start
    start_signs: list[Sign]
    controls: Controls
    endings: Endings
    score: Readout | None
    rival: Readout | None
    """Another number that may be the score just as well."""
    ending_only_score: Readout | None
    """The score of a game that shows none until it is over."""
    goal: Goal | None
    """Which way the score is better, or None if that cannot be told."""
    field: Rectangle
    page: Rectangle
    spare_key: str | None
    off_limits: list[Rectangle]

    @property
    def restarting_controls(self) -> list[str | tuple[int, int]]:
        """The controls that have been seen to start a new game."""
        left_by = (stop.left_by for stop in self.endings.stops)
        return [each for each in dict.fromkeys(left_by) if each and self.controls.include(each)]


class Inference:
    def __init__(self, footage: Footage, reader: TextReader, start: Start, controls: Controls) -> None:
        self.footage, self.reader, self.start, self.controls = footage, reader, start, controls
        self.start_signs: list[Sign] = []
        self.field = self.page = (0, 0, 0, 0)
        """Where the game is played, and the part of the window outside which no number is the game's."""
        self.canvas: Rectangle | None = None
        self.runs_by_itself = False
        self.spare_key: str | None = None
        self.off_limits: list[Rectangle] = []
        """What shows during play and is not to be clicked."""
        self.likely_restart: Control | None = None
        """What to try on an ending that nobody was seen to leave."""
        self.is_in_control: Callable[[int], bool] | None = None
        self._readouts = Readouts(footage, reader)
        self._searched: set[int] = set()
        self._rejected_scores: list[Readout] = []
        self._rejected_signs: list[Rectangle] = []
        self._rejected_restarts: list[Control] = []

    def search_numbers(self, frames: Sequence[int]) -> None:
        """Look for numbers on some frames of play, unless a score is beyond doubt already."""
        for frame in frames:
            score = self.score()
            if not (score and score.rises and score.is_named(words.SCORE)) and frame not in self._searched:
                self._searched.add(frame)
                self._readouts.search(frame, self.page, self.canvas)

    def search_last_take(self) -> None:
        """Look for numbers in the middle of the last take's play, for the first few takes."""
        take = self.footage.takes[-1].frames
        played = [frame for frame in self.footage.unstopped if frame in take]
        first_stop = min(
            (stop.frames.start for stop in self.footage.stops if stop.key in take), default=take.stop
        )
        played = [frame for frame in played if frame < first_stop]
        if played and len(self._searched) < _MOST_SEARCHES:
            self.search_numbers([played[len(played) // 2]])

    def score(self) -> Readout | None:
        ranked = self._readouts.ranked()
        in_page = (each for each in ranked if holds(self.page, boxes.centre(each.box)))
        return next((each for each in in_page if each not in self._rejected_scores), None)

    def endings(self, score: Readout | None) -> Endings:
        finder = EndingFinder(
            self.footage,
            self.start,
            self.start_signs,
            self.controls,
            score,
            self.is_in_control,
            self._rejected_signs,
        )
        endings = finder.find(runs_by_itself=self.runs_by_itself)
        candidates = endings.restart, self.likely_restart if endings.signs else None
        restarts = (each for each in candidates if each and each not in self._rejected_restarts)
        clock = spent_clock(self.footage, self._readouts.all, score)
        return replace(endings, restart=next(restarts, None), clock=clock)

    def fit(self) -> Fit:
        score = self.score()
        # A start screen's sign that shows between two points is something that play has too.
        play = [
            self.footage[each]
            for each in spread(sure_play(self.footage, score), 60)
            if each not in self.footage.openings
        ]
        self.start_signs = [sign for sign in self.start_signs if not any(map(sign.is_on, play))]
        endings = self.endings(score)
        if ending_only_score := self._ending_only_score(score, endings):
            score = None
        return Fit(
            footage=self.footage,
            start=self.start,
            start_signs=[sign for sign in self.start_signs if sign not in endings.pausing_starts],
            controls=self.controls,
            endings=endings,
            score=score,
            rival=self._readouts.rival_of(score) if score else None,
            ending_only_score=ending_only_score,
            goal=self._goal(score, endings),
            field=self.field,
            page=self.page,
            spare_key=self.spare_key,
            off_limits=self.off_limits,
        )

    def reject(self, fit: Fit, failed: Sequence[str], blamed_sign: Rectangle | None) -> bool:
        """Rule out the part that some failed checks blame. Return whether another fit may do better."""
        restart = fit.endings.restart
        has_another_restart = self.likely_restart not in (None, restart)
        # A window is still on the last ending of the showing, so its first game begins by the restart.
        blames_restart = "restarts" in failed or ("starts" in failed and has_another_restart)
        # A number that the footage shows to be reset is no record.
        blames_restart |= "resets" in failed and bool(fit.score and fit.score.resets)
        if "starts" in failed and self.controls.countdown:
            # The controls may have had no effect at first for another reason, such as that no click hit.
            self.controls = replace(self.controls, countdown=0)
        elif "starts" in failed and self.start_signs and not (restart and blames_restart):
            self.start_signs = self.start_signs[:-1]  # A button may stay in play, and only look pressed.
        elif blamed_sign and not (restart and blames_restart):
            self._rejected_signs.append(blamed_sign)
        elif restart and blames_restart:
            self._rejected_restarts.append(restart)
        elif "resets" in failed and fit.score:
            self._rejected_scores.append(fit.score)
        elif "score" in failed and fit.ending_only_score:
            self._rejected_scores.append(fit.ending_only_score)
        elif "score" in failed and fit.score:
            self._rejected_scores.append(fit.score)
            return self.score() is not None
        else:
            return False
        return True

    def _ending_only_score(self, score: Readout | None, endings: Endings) -> Readout | None:
        """Return a number of the endings, if it shows points that no number of play has counted."""
        frames = [stop.key for stop in endings.stops]
        if not frames or (score and score.rises):
            return None
        self.search_numbers(frames[:_MOST_SEARCHED_ENDINGS])
        found = self._readouts.final_only(frames)
        if not found or found in self._rejected_scores:
            return None
        # The last point may be won too late to show in play, but not a different number each time.
        return (
            found if not score or len({found.values[each] for each in frames}) > _MOST_LATE_VALUES else None
        )

    def _goal(self, score: Readout | None, endings: Endings) -> Goal | None:
        """A count of time or of moves may be better low, which only words can tell."""
        if not score or score.is_named(words.SCORE) or not (score.is_clock or score.is_named(words.EFFORT)):
            return "high"
        texts = [*self.start.texts, *(text for stop in endings.stops for text in stop.texts)]
        is_low, is_high = (
            any(text.says(each) for text in texts) for each in (words.LOWEST_WINS, words.LONGEST_WINS)
        )
        return None if is_low == is_high else "low" if is_low else "high"
