"""Examines a screen on which play may have stopped, as a person would: it waits, and then it tries inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

from screenbot.calibrate import boxes, words
from screenbot.calibrate.controls import Controls
from screenbot.calibrate.endings import first_showing
from screenbot.calibrate.explore.camera import Camera
from screenbot.calibrate.explore.exits import click_points
from screenbot.calibrate.explore.explorer import idle, tap
from screenbot.calibrate.explore.inputs import RandomInput
from screenbot.calibrate.explore.start import script_of
from screenbot.calibrate.footage import Control, Stop
from screenbot.calibrate.signs import Sign, best_sign, new_texts, sign_of
from screenbot.calibrate.start import Step
from screenbot.calibrate.words import Text, TextReader
from screenbot.spec.geometry import holds
from screenbot.spec.inputs import InputState

_REST_SECONDS = 5
_SHORT_REST_SECONDS = 1.5
_LAST_REST_SECONDS = 6
_BLINK_SECONDS = 1.2
_AFTERMATH_SECONDS = 3
_MOST_CLICKS = 8


@dataclass
class _Subject:
    """The screen that is being examined."""

    shows: Callable[[int], bool]
    """Tells whether a frame shows it."""
    first: int
    key: int
    texts: Sequence[Text]
    may_blink: bool = True


class Examiner:
    def __init__(
        self,
        camera: Camera,
        reader: TextReader,
        controls: Controls,
        inputs: RandomInput,
        start_screens: Mapping[Sign, Sequence[Step]],
    ) -> None:
        """`start_screens` has the sign of each start screen, with the steps that lead from it into play."""
        self._camera, self._footage, self._reader = camera, camera.footage, reader
        self._controls, self._inputs, self._start_screens = controls, inputs, start_screens
        self._harmless: list[Sign] = []
        """Texts that have come and gone, or under which play went on."""
        self._in_control: dict[int, bool] = {}
        self.runs_by_itself = False
        """The picture changes with no input, unlike that of a game which waits for each move."""

    def is_in_control(self, frame: int) -> bool:
        """Return whether the controls act at a frame, by playing up to it twice."""
        if frame not in self._in_control and self._camera.has_recorded(frame):
            self._in_control[frame] = self._camera.has_effect(frame, self._inputs.trying())
        return self._in_control.get(frame, False)

    def examine_words(self, *, only_of_an_ending: bool = False) -> Stop | None:
        """Examine the last frame if it says something new."""
        texts = self._texts_of(self._camera.frame)
        sign = self._likeliest_sign(texts)
        if not sign or (only_of_an_ending and not sign.matches_keyword):
            return None
        return self.examine_sign(sign, texts)

    def examine_anything(self) -> Stop | None:
        """Examine the present screen, though nothing suggests that play has stopped."""
        footage, frames = self._footage, [self._camera.look(idle(0.7)) for _ in range(2)]
        if stop := self.examine_words():
            return stop
        if frames[-1] == self._camera.frame and not footage.has_moved(*frames):
            return self.examine_standstill()
        showing = [footage[each] for each in frames]
        patch = best_sign([showing], footage.pictures(footage.openings, 8), (), words.ENDING)
        return self.examine_sign(patch) if patch and not self.is_in_control(self._camera.frame) else None

    def examine_sign(self, sign: Sign, texts: Sequence[Text] = ()) -> Stop | None:
        """Return the stop on which a sign shows, or None if play goes on under it."""
        footage, camera = self._footage, self._camera
        first = first_showing(footage, sign, camera.frame)
        subject = _Subject(lambda frame: sign.is_on(footage[frame]), first, camera.frame, texts)
        if steps := self._start_screens.get(sign):
            return self._start_again(subject, steps)
        if earlier := [stop for stop in footage.stops if subject.shows(stop.key)]:
            if stop := self._examine_again(subject, max(earlier, key=lambda stop: bool(stop.left_by))):
                return stop
            # It only shares something with that screen, such as a logo.
            self._harmless.append(sign)
            return self.examine_words() or self._record(subject)
        if not self._rests(subject, _REST_SECONDS):
            if sign.matches_keyword:
                return self._record(subject)
            self._harmless.append(sign)
            # A game that is left alone is soon lost, and its page's alert or reload takes any text away.
            return None if camera.has_page_ended else self._record(subject)
        subject.texts, rested = self._texts_of(subject.key), camera.frame
        if left_by := self._way_out(subject, self._inputs.each_control()):
            return self._record(subject, left_by)
        has_halted = self._has_halted(rested) or not footage.has_moved(rested, camera.frame)
        if not (sign.matches_keyword or has_halted) and self.is_in_control(rested):
            self._harmless += [
                sign,
                *(sign_of(text, footage[subject.key], words.ENDING) for text in subject.texts),
            ]
            return None
        return self._examine_dead(subject)

    def examine_standstill(self) -> Stop | None:
        footage, key = self._footage, self._camera.frame

        def shows(frame: int) -> bool:
            # In a game that runs by itself, a button that only lights up has not brought play back.
            return not footage.has_moved(frame - 1 if self.runs_by_itself else key, frame)

        subject = _Subject(shows, footage.still_since(key), key, self._texts_of(key), may_blink=False)
        if not self._rests(subject, _REST_SECONDS):
            return self._record(subject)
        if left_by := self._way_out(subject, self._inputs.each_control()):
            return self._record(subject, left_by)
        return self._examine_dead(subject)

    def _has_halted(self, frame: int) -> bool:
        """Return whether a game that runs by itself has all but stopped. A cursor may still blink."""
        footage = self._footage
        usual = median(footage.motion(each - 1, each) for each in footage.takes[0].frames[1:8])
        since = [*footage.near(frame, _REST_SECONDS / 2, 0), self._camera.frame]
        return self.runs_by_itself and max(footage.motion(frame, each) for each in since) < usual

    def _examine_dead(self, subject: _Subject) -> Stop:
        """Try the inputs that start games on a screen which ignores the controls."""
        left_by = self._way_out(subject, self._starters(subject))
        if not left_by:
            self._stays(subject, _LAST_REST_SECONDS)
        return self._record(subject, left_by, is_dead=True)

    def _examine_again(self, subject: _Subject, earlier: Stop) -> Stop | None:
        """Leave a screen in the way in which it was left before. Return None if that fails."""
        went_by_itself = earlier.is_left and not earlier.left_by
        rest = (
            self._footage.seconds(earlier.frames[0], earlier.frames[-1]) + 2
            if went_by_itself
            else _SHORT_REST_SECONDS
        )
        stays = self._rests(subject, rest)
        signs = ((text, sign_of(text, self._footage[earlier.key], words.ENDING)) for text in earlier.texts)
        subject.texts = [text for text, sign in signs if sign.is_on(self._footage[subject.key])]
        left_by = self._way_out(subject, [earlier.left_by]) if stays and earlier.left_by else None
        if stays and earlier.left_by and not left_by:
            return None
        return self._record(subject, left_by, is_dead=earlier.is_dead)

    def _start_again(self, subject: _Subject, steps: Sequence[Step]) -> Stop:
        if not self._rests(subject, _SHORT_REST_SECONDS):
            return self._record(subject)
        # A banner may stand on the start screen, with the final score.
        subject.texts = self._texts_of(subject.key)
        self._camera.look(script_of([replace(steps[0], wait=0.1), *steps[1:]]) + idle(0.2))
        self._stays(subject, 0.7)
        return self._record(subject, steps[0].control)

    def _texts_of(self, frame: int) -> list[Text]:
        footage = self._footage
        return new_texts(
            self._reader.find(footage[frame]), footage[frame], footage.pictures(footage.openings, 6)
        )

    def _likeliest_sign(self, texts: Sequence[Text]) -> Sign | None:
        picture = self._footage[self._camera.frame]
        harmless = [sign.area for sign in self._harmless if sign.is_on(picture)]
        fresh = [
            text
            for text in texts
            if not any(holds(area, boxes.centre(text.words_box())) for area in harmless)
        ]
        text = max(fresh, key=lambda each: (each.says(words.ENDING), each.box[3]), default=None)
        return sign_of(text, picture, words.ENDING) if text else None

    def _rests(self, subject: _Subject, seconds: float) -> bool:
        """Wait, and return whether the screen is still there. One that fades in is whole by then."""
        stays = self._stays(subject, seconds)
        frames = range(subject.key, self._camera.frame + 1)
        shown = [frame for frame in frames if subject.shows(frame)] or [subject.key]
        subject.key = shown[-1] if stays else shown[len(shown) // 2]
        subject.may_blink &= len(shown) < len(frames)
        return stays

    def _stays(self, subject: _Subject, seconds: float) -> bool:
        """Press nothing for some seconds, and return whether the screen is still there after them."""
        camera = self._camera
        until, seen_at = camera.seconds + seconds, camera.seconds
        while camera.seconds < until or seen_at < camera.seconds:
            # Uneven looks cannot keep in step with a blink.
            if subject.shows(camera.look(idle(0.4 if seen_at < camera.seconds else 0.7))):
                seen_at = camera.seconds
            elif not subject.may_blink or camera.seconds - seen_at > _BLINK_SECONDS:
                return False
        return True

    def _way_out(self, subject: _Subject, controls: Sequence[Control]) -> Control | None:
        """Return the first of some inputs after which the screen is gone."""
        for control in controls:
            if not isinstance(control, str):
                self._camera.look((InputState(pointer=control),) * 2)
            # The first look is early, as the next game may soon be lost too.
            frame = self._camera.look(tap(control) + idle(0.1))
            is_gone = bool(subject.texts) and not (subject.may_blink or subject.shows(frame))
            if is_gone or not self._stays(subject, 0.8):
                return control
        return None

    def _starters(self, subject: _Subject) -> list[Control]:
        """Return the inputs that may leave a screen, the likeliest first."""
        started_by = [steps[0].control for steps in self._start_screens.values()]
        keys = [*words.named_keys(subject.texts), *(each for each in started_by if isinstance(each, str))]
        self._camera.look(idle(0.1))
        layout = self._camera.explorer.layout()
        points = click_points(self._footage[subject.key], subject.texts, layout, words.AGAIN)
        tried: list[Control] = [*keys, "space", "enter", *points[:_MOST_CLICKS], "r"]
        return [each for each in dict.fromkeys(tried) if each not in self._controls.buttons]

    def _record(self, subject: _Subject, left_by: Control | None = None, *, is_dead: bool = False) -> Stop:
        """Add a stop to the footage. If it has been left, watch what follows it."""
        camera = self._camera
        last = max(
            (each for each in range(subject.key, camera.frame + 1) if subject.shows(each)),
            default=subject.key,
        )
        # A button that reloads the page does not show that the game could have gone on.
        is_left = last < camera.frame and not (is_dead and left_by and camera.has_page_ended)
        if camera.has_page_ended or not is_left:
            left_by = None  # With no input to restart by, the page is reloaded anyway.
        camera.has_page_ended = False
        stop = Stop(range(subject.first, last + 1), subject.key, subject.texts, is_left, left_by, is_dead)
        self._footage.stops.append(stop)
        if is_left:
            self._watch_aftermath(self._controls.countdown + 1 if left_by else _AFTERMATH_SECONDS)
        return stop

    def _watch_aftermath(self, seconds: float) -> None:
        """Look on for long enough to see the score again, through any start screen that comes first."""
        camera, starts = self._camera, dict(self._start_screens)
        until = camera.seconds + seconds
        while camera.seconds < until:
            picture = self._footage[camera.look(idle(0.3))]
            if sign := next((each for each in starts if each.is_on(picture)), None):
                first, steps = camera.frame, starts.pop(sign)
                frames = range(first, camera.look(idle(0.5)) + 1)
                self._footage.stops.append(Stop(frames, first, (), True, steps[0].control))
                camera.look(script_of(steps) + idle(0.2))
                until = camera.seconds + self._controls.countdown + 1
