"""Decides which games to play, until the footage shows the score rising, the ending and the restart."""

import itertools
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from screenbot.calibrate import boxes, words
from screenbot.calibrate.controls import ARROWS, WASD
from screenbot.calibrate.endings import Endings
from screenbot.calibrate.explore import restarting_keys
from screenbot.calibrate.explore.camera import Camera
from screenbot.calibrate.explore.explorer import SEED, Explorer, Reach, idle, in_turn, ticks
from screenbot.calibrate.explore.field import own_page, playing_field
from screenbot.calibrate.explore.first_point import longest_game
from screenbot.calibrate.explore.player import Player
from screenbot.calibrate.explore.start import script_of
from screenbot.calibrate.footage import Stop
from screenbot.calibrate.inference import Inference
from screenbot.calibrate.readouts import Readout
from screenbot.calibrate.signs import Sign
from screenbot.calibrate.start import Step
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.vision.images import grey

log = logging.getLogger(__name__)

Style = Literal["idle", "careful", "all"]
"""No input after a first move; none that may restart a lost game; or every control."""

_IDLE_SECONDS = 12
_BUSY_SECONDS = 45
_LONGEST_SECONDS = 150
_FURTHER_GAMES = 3
_MOST_REPLAYED_RESETS = 2
_KEY_TEST_SEEDS = 3
_FIRST_POINT_WALL_SECONDS = 20


class GameSeries:
    def __init__(self, explorer: Explorer, inference: Inference, give_up_at: float) -> None:
        """After `give_up_at`, by the monotonic clock, no more is played."""
        self._explorer, self._inference, self._footage = explorer, inference, inference.footage
        self._camera = Camera(explorer, self._footage)
        start_screens = self._start_screens()
        self._layout = explorer.layout()
        self._player = Player(self._camera, inference.reader, inference.controls, self._layout, start_screens)
        self._player.give_up_at = give_up_at
        self._seeds = itertools.count(SEED)
        self._score: Readout | None = None
        self._endings = Endings()
        self._replayed: set[int] = set()
        self._ending_style: Style = "all"
        """The style of play in which a game last ended."""
        inference.start_signs, inference.page = list(start_screens), explorer.window
        inference.canvas = self._layout.surface
        inference.is_in_control = self._player.examiner.is_in_control

    def play(self) -> None:
        controls, safe_keys = self._inference.controls, self._player.inputs.safe_keys
        self._game("idle", _IDLE_SECONDS)
        # Space or a click may start the next game before the ending is seen, so some games go without them.
        has_risks = controls.clicks or safe_keys != controls.keys
        self._game("all", _BUSY_SECONDS if has_risks or self._endings.is_shown else _LONGEST_SECONDS)
        if has_risks and (safe_keys or controls.moves) and not self._endings.is_shown:
            self._game("careful", _LONGEST_SECONDS)
        if self._inference.runs_by_itself and not self._endings.is_shown:
            self._game("idle", _LONGEST_SECONDS)
        if not self._endings.is_shown:
            self._game("all", _LONGEST_SECONDS)
        for number in range(_FURTHER_GAMES):
            # Only a second showing tells a sign from what lay behind it.
            is_seen_once = number == 0 and self._endings.signs and len(self._ended_takes()) == 1
            if is_seen_once or (self._endings.stops and not self._endings.is_shown):
                self._game(self._ending_style, _LONGEST_SECONDS)
            elif not self._is_score_settled():
                self._game("all", _BUSY_SECONDS, pace=number + 1)

    def finish(self) -> None:
        """Settle the rest, once all other footage is there."""
        self._refit()
        sees_endings = bool(self._stopping_signs) or self._endings.by_page
        if sees_endings and not (self._score and self._score.rises) and self._has_time():
            self._look_for_a_point()
        self._place_field()
        self._test_restarting_keys()

    @property
    def _stopping_signs(self) -> list[Sign]:
        return [*self._endings.signs, *(self._inference.start_signs if self._endings.returns else ())]

    def _started(self, seed: int) -> Reach:
        inference = self._inference
        return self._explorer.after(
            seed, script_of(inference.start.steps) + idle(inference.controls.countdown)
        )

    def _ended_takes(self) -> set[range]:
        return {self._footage.take_of(stop.key) for stop in self._endings.stops}

    def _has_time(self) -> bool:
        return time.monotonic() < self._player.give_up_at

    def _is_score_settled(self) -> bool:
        """Return whether a number has risen, and been reset if only that can tell it from a high score."""
        if not (self._score and self._score.rises):
            return False
        can_restart = any(stop.left_by for stop in self._endings.stops)
        return bool(self._score.resets or self._score.name) or not can_restart

    def _start_screens(self) -> dict[Sign, Sequence[Step]]:
        """Return the sign of each start screen with its steps, and leave the stage in play."""
        explorer, start, found = self._explorer, self._inference.start, dict[Sign, Sequence[Step]]()
        showings = [
            explorer.watch(
                explorer.after(SEED + 1, script_of(start.steps[:number]) + idle(step.wait)), (), (0, 4, 9)
            )
            for number, step in enumerate(start.steps)
        ]
        keys = [key for key in self._inference.controls.keys if key not in (*start.controls, "space")]
        play = [grey(each) for each in explorer.watch(self._started(SEED), in_turn(keys, ticks(1)), (7, 9))]
        for number, (step, showing) in enumerate(zip(start.steps, showings, strict=True)):
            again, later = (
                [[grey(each) for each in showing]],
                [each.screen.pictures[-1] for each in start.steps[number + 1 :]],
            )
            if sign := step.screen.sign([*play, *later], again) or step.screen.sign(play, again):
                found[sign] = start.steps[number:]
        return found

    def _inputs(self, style: Style, seed: int, pace: int) -> Iterator[InputState]:
        """Every game begins with all controls, as some wait for a first move."""
        inputs = self._player.inputs
        if style == "all":
            return inputs.everything(seed, pace)
        rest = itertools.repeat(NO_INPUT) if style == "idle" else inputs.careful(seed)
        return itertools.chain(itertools.islice(inputs.everything(seed), ticks(0.6)), rest)

    def _game(self, style: Style, seconds: float, pace: int = 1) -> None:
        """Play a game through its pauses, up to its ending or for some seconds."""
        player, footage, seed = self._player, self._footage, next(self._seeds)
        if seed > SEED and not self._has_time():
            return
        player.begin(self._started(seed))
        take, inputs, is_idle = footage.takes[-1], self._inputs(style, seed, pace), style == "idle"
        stop = None
        if seed == SEED:
            stop = player.play(inputs, 3, is_idle=True)
            moves = sum(footage.has_moved(frame - 1, frame) for frame in take.frames[4:])
            player.examiner.runs_by_itself = self._inference.runs_by_itself = moves > 1 or stop is not None
            seconds = seconds if self._inference.runs_by_itself else 3
        stop = stop or player.play(inputs, seconds, is_idle=is_idle)
        self._inference.search_last_take()
        while stop and not self._ends_the_game(stop):
            stop = player.play(inputs, seconds, is_idle=is_idle)
        self._refit()
        if not stop and seconds > _IDLE_SECONDS and not self._endings.is_shown and self._has_time():
            player.examiner.examine_anything()
            self._refit()
        # An ending's button may have reloaded the page before the ending was noticed.
        may_have_clicked_it = style == "all" and self._inference.controls.clicks and not self._endings.signs
        if self._camera.has_page_ended and may_have_clicked_it and self._has_time():
            self._wait_at(take.frames[max(0, len(take.frames) - 2)])
        # An ending may have led to the start screen before it was read, by itself or at a control.
        if stop and self._endings.returns and not self._endings.signs and self._has_time():
            self._wait_at(max(take.frames.start, stop.frames.start - 1))
        if any(each.key in take.frames for each in self._endings.stops):
            self._ending_style = style
        log.debug("Played %s for %.0f s, in frames %s.", style, self._camera.seconds, take.frames)
        self._replay_resets()

    def _ends_the_game(self, stop: Stop) -> bool:
        self._refit()
        return not stop.is_left or any(each.key >= stop.key for each in self._endings.stops)

    def _refit(self) -> None:
        self._score = self._inference.score()
        self._endings = self._inference.endings(self._score)
        self._player.known = [screen.sign for screen in self._endings.screens]

    def _replay_resets(self) -> None:
        """Go back to where the score was reset with no ending in sight, and wait there."""
        footage, camera = self._footage, self._camera
        for reset in self._score.resets if self._score else ():
            nearby = footage.near(reset.later, 8, 1)
            is_explained = any(
                stop.frames[-1] in nearby or reset.later in stop.frames for stop in footage.stops
            )
            is_known = any(sign.is_on(footage[reset.earlier]) for sign in self._stopping_signs)
            if (
                is_explained
                or is_known
                or reset.earlier in self._replayed
                or not camera.has_recorded(reset.earlier)
            ):
                continue
            if len(self._replayed) == _MOST_REPLAYED_RESETS or not self._has_time():
                return
            self._replayed.add(reset.earlier)
            self._wait_at(reset.earlier)
            if self._endings.signs:
                return

    def _wait_at(self, frame: int) -> None:
        """Go back to a frame, press nothing, and examine what shows."""
        player, camera = self._player, self._camera
        player.begin(camera.reach_of(frame), is_from_start=False)
        stop = player.examiner.examine_words(only_of_an_ending=True)
        stop = stop or player.play(itertools.repeat(NO_INPUT), 1.5, is_idle=True)
        if not stop and not camera.has_page_ended:
            player.examiner.examine_anything()
        self._refit()

    def _look_for_a_point(self) -> None:
        player, reach = self._player, self._started(SEED)
        give_up_at = min(player.give_up_at, time.monotonic() + _FIRST_POINT_WALL_SECONDS)
        script = longest_game(
            self._explorer, reach, player.inputs, self._stopping_signs, self._score, give_up_at
        )
        player.give_up_at = max(player.give_up_at, time.monotonic() + _IDLE_SECONDS)
        player.begin(reach)
        take, inputs = self._footage.takes[-1], itertools.chain(script[1:], itertools.repeat(NO_INPUT))
        stop = player.play(inputs, len(script) / ticks(1) + _IDLE_SECONDS, is_idle=True)
        played = range(take.frames.start, stop.frames.start if stop else take.frames.stop)
        self._inference.search_numbers([played[-min(len(played), back)] for back in (4, 2) if played])
        self._refit()

    def _place_field(self) -> None:
        inference, explorer = self._inference, self._explorer
        # A canvas may grow once play is under way.
        opening = tuple(itertools.islice(self._player.inputs.everything(0), ticks(0.6))) + idle(0.6)
        explorer.following(self._started(SEED), opening)()
        layout = explorer.layout()
        aside = [sign.area for sign in (*self._endings.signs, *inference.start_signs)]
        inference.field = playing_field(
            self._footage, layout, [*aside, *([self._score.box] if self._score else [])]
        )
        inference.page = own_page(layout, inference.field, explorer.window)
        if inference.controls.pointer and inference.controls.clicks:
            texts = inference.reader.find(grey(explorer.look()))
            shortcuts = [
                text.box for text in texts if text.says(words.NOT_PLAYING) or text.says(words.LEAVING)
            ]
            # A button is larger than its words.
            buttons = [boxes.padded(box, box[3], box[3], explorer.window) for box in shortcuts]
            inference.off_limits = [*buttons, *layout.forbidden]

    def _test_restarting_keys(self) -> None:
        """Take out a key that seemed to act only because it restarted a game, and find the spare key."""
        inference, explorer = self._inference, self._explorer
        controls, left_by = inference.controls, {stop.left_by for stop in self._endings.stops}
        starts = {seed: self._started(seed) for seed in range(SEED, SEED + _KEY_TEST_SEEDS)}
        # A direction that acted from the first is a control, whatever else it does.
        restarting_only = left_by - {*ARROWS, *WASD}
        doubtful = [key for key in controls.keys if key in restarting_only or key in controls.late_keys]
        for key in () if controls.are_named else doubtful:
            rest = replace(inference.controls, keys=[each for each in inference.controls.keys if each != key])
            others = [each for each in rest.keys if each != "space"]
            signs = self._stopping_signs
            if rest.exist and not restarting_keys.acts_in_play(explorer, starts, key, others, signs):
                inference.controls = rest
        # A key that serves a ball acts only while the game waits for it.
        if "space" in self._endings.resume and "space" not in inference.controls.keys:
            inference.controls = replace(inference.controls, keys=[*inference.controls.keys, "space"])
        if restarting := [key for key in inference.controls.keys if key in left_by]:
            inference.spare_key = restarting_keys.spare_key(explorer, starts[SEED], restarting)
