"""Takes a game from any screen to the first frame of a new game."""

import random
from collections.abc import Collection, Iterable

from screenbot.sensors.reader import Reader
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.protocols import Stage, Values
from screenbot.spec.steps import Click, Phase, Press, Until, Wait
from screenbot.vision.images import whole

_ANY_PHASE: tuple[Phase, ...] = ("ready", "playing", "over", "won")
_TAP_SECONDS = 0.08
_UNTIL_SECONDS = 8
_RUN_OUT_SECONDS = 120
_POLL_SECONDS = 1
_REFIND_SECONDS = 0.5
_FADE_IN_SECONDS = 15
_WAITING_SECONDS = 30
_TRIES = 6
_RELOADING_TRY = 3


class GameResetter:
    """Starts a new game by the calibration's steps, and reloads the page if they fail."""

    def __init__(self, game: Game, stage: Stage, reader: Reader) -> None:
        self._game, self._stage, self._reader = game, stage, reader
        self._plan = reader.plan(phase=True)
        self._values: Values = {}
        """The probes' values on the last frame that was read."""

    def new_game(self, seed: int) -> None:
        is_new = self._stage.reset(seed)
        self._begin(self._first_phase() if is_new else self._wait_for(_ANY_PHASE), is_new)
        # A stepped page is loaded for each episode, but most live games follow a lost one.
        share = self._game.calibration.timing.restarted_share
        if not self._stage.realtime and random.Random(f"restart {seed}").random() < share:
            self._wait_for(("ready", "over", "won"), _RUN_OUT_SECONDS, every=_POLL_SECONDS)
            self._begin(self._wait_for(_ANY_PHASE), is_new=False)

    def resume(self) -> None:
        """Take the steps that lead from `waiting` back to play."""
        self._run_steps(self._game.calibration.steps.resume)

    def _begin(self, phase: Phase | None, is_new: bool) -> None:
        """Go on from the phase that was just seen, until a new game is under way."""
        steps = self._game.calibration.steps
        pictures: set[bytes] = set()
        for attempt in range(_TRIES):
            if phase == "playing" and is_new:
                return
            if attempt > _RELOADING_TRY:
                pictures.add(self._picture())
            is_new, is_stuck = True, phase in (None, "waiting") or attempt == _RELOADING_TRY
            if phase == "ready":
                own_steps = steps.start or (Until(until=("playing",)),)
            else:
                own_steps = steps.abandon if phase == "playing" else steps.restart
            if own_steps and not is_stuck:
                self._run_steps(own_steps)
            elif self._stage.reload():
                phase = self._first_phase()
                continue
            elif phase is None:
                break
            elif not is_stuck:
                # With no way to end a game or to leave its last screen, wait for it to do so itself.
                self._wait_for([each for each in _ANY_PHASE if each != phase], _RUN_OUT_SECONDS)
            phase = self._wait_for(_ANY_PHASE)
        if phase != "playing":
            cause = self._why_it_stays(phase, pictures) if phase else "none of its phases matches"
            raise EpisodeInterruptedError(f"{self._game.name} did not start, as {cause}")

    def _why_it_stays(self, phase: Phase, pictures: set[bytes]) -> str:
        """Blame the phase's probes if the picture has changed during the last tries, and else the steps."""
        steps = "steps." + {"ready": "start", "waiting": "resume"}.get(phase, "restart")
        rules = (rule for rule in self._game.calibration.phases if rule.phase == phase)
        on = (rule.probes for rule in rules if all(self._values.get(f"{name}.on") for name in rule.probes))
        if not (probes := " and ".join(next(on, ()))):
            return f"it stays {phase}: check {steps}, and the probes of playing"
        if len(pictures | {self._picture()}) == 1:
            return (
                f"it stays {phase} and its picture never changes: check {steps}, or else the probe {probes}"
            )
        return (
            f"its {phase} probe {probes} never goes off, although the picture changes. "
            f"Replace that probe if it is also on during play, or else check {steps}"
        )

    def _picture(self) -> bytes:
        area = whole(self._game.calibration.size)
        return self._stage.step(NO_INPUT, 0, (area,)).pixels[area].tobytes()

    def _first_phase(self) -> Phase | None:
        """Return the phase of a newly loaded page, whose start screen can look like play as it fades in."""
        calibration = self._game.calibration
        if not calibration.steps.start:
            return self._wait_for(_ANY_PHASE)
        if not any(rule.phase == "ready" for rule in calibration.phases):
            self._wait_for((*_ANY_PHASE, "waiting"))
            return "ready"  # With no rule for a start screen, a new page is taken to show one.
        first = self._wait_for(("ready", "over", "won"), _FADE_IN_SECONDS)
        # One more frame, as a page may draw before it takes input. A blinking start screen may be off in it.
        second = self._wait_for(_ANY_PHASE)
        return first if first == "ready" else second

    def _run_steps(self, steps: Iterable[Press | Click | Wait | Until]) -> None:
        for step in steps:
            match step:
                case Press():
                    self._tap(self._game.calibration.buttons[step.press])
                case Click():
                    self._tap(step.click)
                case Wait():
                    self._stage.step(NO_INPUT, step.wait, ())
                case Until():
                    if self._wait_for(step.until) not in step.until:
                        return

    def _tap(self, button: str | tuple[int, int]) -> None:
        self._stage.step(NO_INPUT, 0, ())  # Restart the step timer, or a late step would shorten the tap.
        self._stage.step(InputState.holding(button), _TAP_SECONDS, ())
        self._stage.step(NO_INPUT, _TAP_SECONDS, ())

    def _wait_for(
        self, phases: Collection[Phase], seconds: float = _UNTIL_SECONDS, every: float | None = None
    ) -> Phase | None:
        """Return the first of `phases` to appear, or None after `seconds`.

        A game that is `waiting` is given longer, and that phase is returned if it never leaves it.
        """
        every = every or self._game.calibration.timing.decide_seconds
        began = searched = None
        while True:
            if self._stage.view.provisional and "ready" not in phases:
                self._stage.find()
            frame = self._stage.step(NO_INPUT, every, self._plan.areas)
            reading = self._reader.read(frame, self._plan)
            phase, self._values = reading.phase, reading.values
            if phase in phases and (phase == "ready" or not self._stage.view.provisional):
                return phase
            if began is None or searched is None:
                began = searched = frame.time
            if frame.time - began > seconds + _WAITING_SECONDS * (phase == "waiting"):
                return phase if phase == "waiting" else None
            if frame.time - searched > _REFIND_SECONDS and (phase is None or self._stage.view.provisional):
                self._stage.find()
                searched = frame.time
