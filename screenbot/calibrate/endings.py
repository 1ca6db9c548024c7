"""Tells which stops end a game and which only pause it, and chooses the signs by which each is known.

A game is over when no input continues it. So the score after a stop decides. Words count only where that
cannot tell, as when nothing had been scored.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from screenbot.calibrate import words
from screenbot.calibrate.controls import ARROWS, WASD, Controls
from screenbot.calibrate.footage import Control, Footage, Stop
from screenbot.calibrate.frame_log import Rectangle
from screenbot.calibrate.readouts import Readout
from screenbot.calibrate.signs import Sign, is_seen_elsewhere, propose_signs, separating, sign_of
from screenbot.calibrate.start import Start, Step
from screenbot.spec.images import Pixels
from screenbot.spec.steps import Phase

Outcome = Literal["ending", "pause", "unproven ending"]
"""The last is a screen that came before any point, so that no reset could show it to be an ending."""

# A new game shows its first value within this long of showing any.
_RESET_SECONDS = 3
# An ending may count a bonus into the score for this long before it shows.
_TALLY_SECONDS = 2
_STILL_MARGIN_SECONDS = 1.5
_SPENT_SECONDS = 10
_MOST_PLAY_FRAMES = 120
_MOST_TESTED = 2
_MOST_ENDING_TEXTS = 2


@dataclass(frozen=True)
class Screen:
    phase: Phase
    sign: Sign
    frame: int
    """A frame of the footage that shows it."""


@dataclass(frozen=True)
class Endings:
    screens: list[Screen] = field(default_factory=list)
    """The endings and the pauses that have a sign."""
    stops: list[Stop] = field(default_factory=list)
    """The stops that ended a game."""
    returns: bool = False
    """A game ends by going back to a start screen."""
    still_seconds: float | None = None
    """A game is over once its picture has stood still for this long."""
    by_page: bool = False
    """The page ends a game by an alert or a reload, which every stage notices by itself."""
    at_zero: bool = False
    """Only the score's reset shows that a game has ended."""
    clock: Readout | None = None
    """A game is over once this number has counted down to 0."""
    restart: Control | None = None
    resume: list[Control] = field(default_factory=list)
    pausing_starts: list[Sign] = field(default_factory=list)
    """The start screens from which a game goes on with its score, as after "Press Space to serve"."""

    @property
    def signs(self) -> list[Sign]:
        return [each.sign for each in self.screens if each.phase != "waiting"]

    @property
    def is_shown(self) -> bool:
        return bool(self.signs or self.returns or self.still_seconds or self.by_page or self.clock)

    @property
    def exist(self) -> bool:
        return self.is_shown or self.at_zero


def sure_play(footage: Footage, score: Readout | None) -> list[int]:
    """Return frames of play: the first of a game, and those between two of its points that are no pause."""
    rises = [each for each in score.changes() if each.after > each.before] if score else []
    frames: set[int] = set()
    for one, other in itertools.pairwise([*rises, None]):
        assert one
        if other and one.after == other.before and other.later in footage.take_of(one.later):
            frames.update(range(one.later, other.later))
        else:
            frames -= set(footage.near(one.later, _TALLY_SECONDS, 0))
    for stop in footage.stops:
        # A stop has not begun while points are won, unless it is an ending that counts them up.
        points = [each.later for each in rises if each.later in stop.frames and not stop.says(words.ENDING)]
        frames -= set(range(max(points, default=stop.frames.start), stop.frames.stop))
    return sorted(frames.union(_openings_in_play(footage)))


def _openings_in_play(footage: Footage) -> list[int]:
    """Return the first frames of games, less those of a game that was lost at once, by their words."""
    said = ((text, stop.key) for stop in footage.stops for text in stop.texts if text.says(words.ENDING))
    signs = [
        sign_of(text, footage[key], words.ENDING) for text, key in itertools.islice(said, _MOST_ENDING_TEXTS)
    ]
    return [
        frame
        for frame in footage.openings
        if frame == footage.take_of(frame).start or not any(sign.is_on(footage[frame]) for sign in signs)
    ]


class EndingFinder:
    def __init__(
        self,
        footage: Footage,
        start: Start,
        start_signs: Sequence[Sign],
        controls: Controls,
        score: Readout | None,
        is_in_control: Callable[[int], bool] | None = None,
        rejected: Sequence[Rectangle] = (),
    ) -> None:
        """`is_in_control` tests the controls at a frame. `rejected` are the areas of signs that failed."""
        self._footage, self._start_signs, self._controls, self._score = footage, start_signs, controls, score
        self._is_in_control, self._rejected = is_in_control, rejected
        self._start_pictures = [step.screen.pictures[-1] for step in start.steps]
        self._resets = score.resets if score else []
        self._play = sure_play(footage, score)

    def find(self, *, runs_by_itself: bool) -> Endings:
        footage = self._footage
        outcomes = self._settled({stop: self.outcome(stop) for stop in footage.stops})
        ended = [stop for stop in outcomes if outcomes[stop] == "ending"]
        pauses = [stop for stop in outcomes if outcomes[stop] == "pause"]
        pausing_starts = [
            sign for sign in self._start_signs if any(self._shows(sign, each) for each in pauses)
        ]
        starts = [sign for sign in self._start_signs if sign not in pausing_starts]
        returned = [stop for stop in ended if any(self._shows(sign, stop) for sign in starts)]
        # A banner may stand on the start screen, or the start screen's words may be part of the banner.
        others = [stop for stop in ended if stop not in returned or stop.says(words.ENDING)]
        screens, unsigned = self._cover(others, pauses, words.ENDING)
        unsigned = [stop for stop in unsigned if stop not in returned]
        # A control is pressed for the player only where the game has stopped to ask for it.
        awaiting = [
            stop
            for stop in pauses
            if stop.left_by and (not self._controls.include(stop.left_by) or (runs_by_itself and stop.texts))
        ]
        waits, _ = self._cover(awaiting, ended, words.RESUMING, "waiting")
        waits += [Screen("waiting", sign, pauses[0].key) for sign in pausing_starts if not waits]
        # A picture with no words, such as the fallen player, may be elsewhere in the next game.
        worded = [each.sign for each in screens if each.sign.text]
        wordless = [
            stop
            for stop in others
            if stop not in returned and not any(self._shows(sign, stop) for sign in worded)
        ]
        # Beside an ending in words, a standstill that a press ends is only a player who waits.
        wordless = [stop for stop in wordless if stop.is_dead or not worded]
        # A game may have been lost too soon to show that it runs by itself.
        may_stand_still = runs_by_itself or any(stop.is_dead for stop in unsigned)
        still = self._still_seconds(wordless, pauses) if may_stand_still else None
        shown = [stop for stop in ended if any(self._shows(each.sign, stop) for each in screens)]
        is_found = bool(screens or returned or still or footage.page_endings)
        return Endings(
            screens=screens + waits,
            stops=ended,
            returns=any(not self._follows(stop, shown) for stop in returned),
            still_seconds=still,
            by_page=bool(footage.page_endings),
            at_zero=bool(self._resets and self._score and not self._score.falls)
            and (not is_found or bool(pausing_starts and unsigned)),
            restart=next(
                (each.left_by for each in (*shown, *(unsigned if still else ())) if each.left_by), None
            ),
            resume=list(dict.fromkeys(stop.left_by for stop in awaiting if stop.left_by and waits)),
            pausing_starts=pausing_starts,
        )

    def outcome(self, stop: Stop) -> Outcome | None:
        """Return what a stop turned out to be, or None if the footage does not tell."""
        footage, score = self._footage, self._score
        is_telling = stop.says(words.ENDING)
        is_start = any(self._shows(sign, stop) for sign in self._start_signs)
        if not stop.is_left:
            return "ending" if stop.is_dead or is_telling or is_start else None
        if not (is_telling or stop.is_dead) and self._has_points_all_through(stop):
            return None
        later = range(stop.frames.stop, footage.take_of(stop.key).stop)
        read = [frame for frame in later if score and frame in score.values]
        soon = footage.near(read[0], 0, _RESET_SECONDS)[-1] if read else stop.frames[-1]
        if any(stop.frames.start <= reset.later <= soon for reset in self._resets):
            return "ending"
        next_frames = footage.near(stop.frames[-1], 0, _RESET_SECONDS)
        if not is_start and any(
            sign.is_on(footage[each]) for sign in self._start_signs for each in next_frames
        ):
            return "ending"
        before = score.value_before(stop.frames.stop) if score and read else None
        if score and before is not None and before > score.first:
            goes_on = any(each.later in later and each.before == before for each in score.rises)
            # An ending may lead to another screen that still shows the score.
            return "ending" if is_telling and not goes_on else "pause"
        if is_telling or is_start:
            return "ending"
        if stop.left_by is None or stop.says(words.RESUMING):
            return "pause"
        if stop.is_dead:
            return "ending"
        if stop.texts:
            return "unproven ending"
        # A player who stands still moves off at a direction key.
        return "ending" if self._is_still(stop) and stop.left_by not in (*ARROWS, *WASD) else "pause"

    def _settled(self, outcomes: dict[Stop, Outcome | None]) -> dict[Stop, Outcome | None]:
        """Where games have ended on other screens, one that shows only before the first point is a prompt."""
        ended = (stop for stop, outcome in outcomes.items() if outcome == "ending")
        said = {text.squeezed for stop in ended for text in stop.texts if text.is_wordy}

        def settled(stop: Stop) -> Outcome:
            return "ending" if not said or any(text.squeezed in said for text in stop.texts) else "pause"

        return {stop: settled(stop) if each == "unproven ending" else each for stop, each in outcomes.items()}

    def _has_points_all_through(self, stop: Stop) -> bool:
        """Return whether the score rose on a screen for longer than an ending takes to count it up."""
        changes = self._score.changes(stop.frames) if self._score else []
        rises = [each.later for each in changes if each.after > each.before]
        return bool(rises) and self._footage.seconds(stop.frames.start, rises[-1]) > 2 * _TALLY_SECONDS

    def _shows(self, sign: Sign, stop: Stop) -> bool:
        return any(map(sign.is_on, [self._footage[stop.key], *self._footage.pictures(stop.frames, 4)]))

    def _follows(self, stop: Stop, others: Sequence[Stop]) -> bool:
        """Return whether a stop is where one of the others led."""
        nearby = self._footage.near(stop.frames[0], _RESET_SECONDS, 0)
        return any(other is not stop and other.frames[-1] in nearby for other in others)

    def _soon_after(self, stop: Stop, others: Sequence[Stop]) -> list[Stop]:
        nearby = self._footage.near(stop.frames[0], 0, _TALLY_SECONDS)
        return [other for other in others if other.frames[0] in nearby]

    def _is_still(self, stop: Stop) -> bool:
        first = self._footage.still_since(stop.key)
        return self._footage.seconds(first, stop.key) >= 1 or (
            stop.key < stop.frames[-1] and not self._footage.has_moved(stop.key, stop.frames[-1])
        )

    def _cover(
        self, stops: Sequence[Stop], unlike: Sequence[Stop], telling: words.Pattern, phase: Phase = "over"
    ) -> tuple[list[Screen], list[Stop]]:
        """Return few signs that tell the stops from those `unlike` them, and the stops that have none."""
        screens: list[Screen] = []
        unsigned = []
        for stop in sorted(stops, key=lambda each: not each.says(telling)):
            # What only leads up to a known screen, as a fall does, needs no sign of its own.
            known_as = [stop] if stop.says(telling) else [stop, *self._soon_after(stop, stops)]
            if any(self._shows(screen.sign, each) for screen in screens for each in known_as):
                continue
            if sign := self._best_sign(stop, stops, unlike, telling):
                is_won = phase == "over" and stop.says(words.WINNING) and not stop.says(words.LOSING)
                screens.append(Screen("won" if is_won else phase, sign, stop.key))
            else:
                unsigned.append(stop)
        return screens, [
            stop for stop in unsigned if not any(self._shows(each.sign, stop) for each in screens)
        ]

    def _best_sign(
        self, stop: Stop, alike: Sequence[Stop], unlike: Sequence[Stop], telling: words.Pattern
    ) -> Sign | None:
        footage = self._footage
        play = footage.pictures(self._play, _MOST_PLAY_FRAMES)
        play += [*self._start_pictures, *(footage[each.key] for each in unlike)]
        showings = {each: self._showing(each) for each in (stop, *alike)}
        rated = []
        for proposed in propose_signs(list(showings.values()), play, stop.texts, telling):
            shown = [each for each in showings if any(map(proposed.is_on, showings[each]))]
            sign = separating(proposed, [showings[each] for each in shown], play) if stop in shown else None
            # A picture with no words may be no more than the place where this game's player died.
            if sign and sign.area not in self._rejected and (sign.text or len(shown) > 1):
                is_steady = all(map(sign.is_on, showings[stop]))
                rank = len(shown), is_steady, sign.matches_keyword, sign.says(words.LOSING), bool(sign.text)
                rated.append(((*rank, len(sign.template)), sign))
        ranked = (sign for _, sign in sorted(rated, key=lambda pair: pair[0], reverse=True))
        possible = [sign for sign in ranked if sign.text or not is_seen_elsewhere(sign, play)]
        texts = [sign for sign in possible if sign.matches_keyword]
        return next(
            (sign for sign in (*possible[:_MOST_TESTED], *texts) if self._comes_with(sign, stop)), None
        )

    def _showing(self, stop: Stop) -> list[Pixels]:
        """Return some pictures of a stop once it has settled. The last is its key frame."""
        settled = [each for each in stop.frames if each >= stop.key]
        return [*self._footage.pictures(settled[:-1] or settled, 4), self._footage[stop.key]]

    def _comes_with(self, sign: Sign, stop: Stop) -> bool:
        """Return whether a sign appears only once play has stopped, unlike the last life or a full board."""
        if sign.matches_keyword or not self._is_in_control or not stop.is_dead:
            return True
        onset = first_showing(self._footage, sign, stop.key)
        return onset >= stop.frames.start or not self._is_in_control(onset)

    def _still_seconds(self, ended: Sequence[Stop], pauses: Sequence[Stop]) -> float | None:
        """Return how long a standstill must last to be an ending, if some endings show no more than that."""
        footage = self._footage
        if not any(self._is_still(stop) and (stop.is_dead or stop.left_by) for stop in ended):
            return None
        if any(stop.left_by and self._controls.include(stop.left_by) and not stop.texts for stop in pauses):
            return None  # Play itself stands still for as long as the player does.
        passing = [stop.frames[-1] for stop in pauses if not stop.left_by] + self._play
        longest = max((footage.seconds(footage.still_since(each), each) for each in passing), default=0)
        return round(longest + _STILL_MARGIN_SECONDS, 1)


def steps_after_restart(footage: Footage, endings: Endings, start: Start) -> Sequence[Step]:
    """Return the last steps of the start, if a restart leads to a later one of its screens than the first."""
    for ending, following in itertools.pairwise(footage.stops):
        is_restart = ending in endings.stops and ending.left_by == endings.restart
        is_next = following.frames.start in footage.near(ending.frames[-1], 0, _RESET_SECONDS)
        if is_restart and is_next and following.left_by in start.controls[1:]:
            is_first = following.left_by == start.controls[0]
            return () if is_first else start.steps[start.controls.index(following.left_by) :]
    return ()


def spent_clock(footage: Footage, readouts: Sequence[Readout], score: Readout | None) -> Readout | None:
    """Return a clock after whose last second no message came and no point was won, though input went on."""
    unstopped = set(footage.unstopped)
    points = {each.later for each in score.rises} if score else set()
    for clock in (each for each in readouts if each is not score):
        for frame in clock.times_out:
            rest = range(frame, footage.take_of(frame).stop)
            settled = [each for each in rest if footage.seconds(frame, each) > _TALLY_SECONDS]
            is_long = footage.seconds(frame, rest[-1]) >= _SPENT_SECONDS
            stays = not any(clock.values.get(each) for each in rest)
            if is_long and stays and unstopped.issuperset(settled[:2]) and points.isdisjoint(settled):
                return clock
    return None


def first_showing(footage: Footage, sign: Sign, frame: int) -> int:
    """Return the frame from which a sign has been on up to this one, though it may blink."""
    first = frame
    for earlier in reversed(range(footage.take_of(frame).start, frame)):
        if sign.is_on(footage[earlier]):
            first = earlier
        elif footage.seconds(earlier, first) > 1.2:
            break
    return first
