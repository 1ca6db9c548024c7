"""Turns a fit into a draft calibration, and into a phrase on each of its parts."""

from collections.abc import Sequence

from screenbot.calibrate import boxes
from screenbot.calibrate.controls import ARROWS
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.endings import steps_after_restart
from screenbot.calibrate.final_score import final_score_sensor, hiding_seconds
from screenbot.calibrate.finders import add_finders, stays_alike
from screenbot.calibrate.footage import Control, Stop
from screenbot.calibrate.frame_log import Clip, FrameLog, Rectangle, cut, spread
from screenbot.calibrate.inference import Fit
from screenbot.calibrate.readouts import Readout
from screenbot.calibrate.score import ScoreSensor, add_number, moved_sensor, put_score
from screenbot.calibrate.settings import UNMARKED_TIMING, UNMARKED_TRAINING
from screenbot.calibrate.sides import find_sides
from screenbot.calibrate.signs import Sign
from screenbot.calibrate.start import Step
from screenbot.spec.calibration import MOST_OFF_LIMITS
from screenbot.spec.geometry import View, holds
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import MOUSE, Pixel
from screenbot.spec.steps import Phase

# Many games ignore input for a moment after they end.
_RESTART_SECONDS = 1.5
_MOST_SCORE_FRAMES = 40
_LEAST_READ_SHARE = 0.8
# Where fewer moves are better, a game that is never finished must not come first.
_FINISHING_BONUS = 1000


class Writer:
    def __init__(self, draft: Draft, fit: Fit) -> None:
        self._draft, self._fit, self._footage = draft, fit, fit.footage
        self.found: dict[str, str] = {}
        self.signs: dict[Phase, Rectangle] = {}
        """Where the first sign of each phase lies in the frames."""
        self.ending_signs: dict[str, Rectangle] = {}
        """The area of each ending's sign, by its probe's field in the calibration."""
        self.score_box: Rectangle | None = None
        self.region = self._region()
        draft.put("size", self.region[2:])
        self.found["region"] = "{2}x{3} at {0}, {1}".format(*self.region)
        draft.put("timing", UNMARKED_TIMING)
        draft.put("training", UNMARKED_TRAINING)
        self._add_controls()
        self._add_start()
        self.has_two_scores = self._add_two_scores()
        if not self.has_two_scores:
            self._add_score()
        self._add_phases()
        self._add_restart()

    @property
    def key_frames(self) -> dict[Phase, Pixels]:
        """A picture of the window in each phase that was seen."""
        fit, log = self._fit, self._footage.log
        frames: dict[Phase, Pixels] = {"ready": fit.start.steps[0].screen.colour} if fit.start.steps else {}
        played = [frame for frame in self._footage.unstopped if not fit.score or frame in fit.score.values]
        frames["playing"] = log.picture(played[len(played) // 2] if played else 0)
        for screen in fit.endings.screens:
            frames.setdefault(screen.phase, log.picture(screen.frame))
        if fit.endings.stops and not fit.endings.signs:
            frames["over"] = log.picture(fit.endings.stops[0].key)
        return frames

    def add_finders(self) -> None:
        """Add finders, for a picture or a screen on which the game's place is not known."""
        frames, played = self.key_frames, spread(self._footage.unstopped, 12)
        log = FrameLog.of_key_frames(frames)
        for frame in played:
            log.add(log.times[-1] + 1, self._footage.log.picture(frame))
        clip, shown = Clip(log, View(*self.region[:2], 1, self.region[2:])), dict(self.signs)
        if self.score_box and stays_alike(clip, range(len(frames), len(log)), self._relative(self.score_box)):
            shown["playing"] = self.score_box
        lasting = (
            (index, self._relative(shown[phase])) for phase, index in log.key_frames.items() if phase in shown
        )
        add_finders(self._draft, clip, list(log.key_frames.values()), tuple(lasting))

    def place_of(self, number: Readout) -> str:
        return "{}, {}".format(*self._in_game(boxes.centre(number.box)))

    def _region(self) -> Rectangle:
        fit = self._fit
        clicked = [*fit.start.controls, fit.endings.restart, *fit.endings.resume, fit.controls.click_at]
        signs = [*fit.start_signs, *(screen.sign for screen in fit.endings.screens)]
        parts = [fit.field, *(sign.kept_within(fit.field).area for sign in signs)]
        parts += [(*each, 1, 1) for each in clicked if isinstance(each, tuple)]
        for number in filter(None, (fit.score, fit.ending_only_score, fit.endings.clock)):
            if not holds(fit.field, boxes.centre(number.box)):
                parts.append(boxes.padded(number.box, 4 * number.box[3], 4, fit.page))
        region = boxes.around(*parts)
        # Something that the region's edge cuts in half may look like a covered digit.
        if (
            fit.score
            and fit.score.sensor
            and self._sensor_of(fit.score, region).share_read < _LEAST_READ_SHARE
        ):
            return boxes.around(region, fit.score.sensor.table["area"])
        return region

    def _in_game(self, point: Pixel) -> Pixel:
        return point[0] - self.region[0], point[1] - self.region[1]

    def _relative(self, box: Rectangle) -> Rectangle:
        return boxes.relative(box, self.region)

    def _picture(self, frame: int) -> Pixels:
        return cut(self._footage.log.picture(frame), self.region)

    def _add_two_scores(self) -> bool:
        """Add the player's score and the opponent's, if the game has both."""
        if self._fit.score and self._fit.score.name:
            return False
        frames = [self._picture(each) for each in spread(self._footage.unstopped, 3 * _MOST_SCORE_FRAMES)]
        if not (sides := find_sides(frames, self._relative(self._fit.field))):
            return False
        own, other = sides
        put_score(self._draft, own.sensor)
        measure = {"value": add_number(self._draft, "opponent", other.sensor), "take": "max"}
        self._draft.put("measures.opponent", measure | {"about": "The opponent's score."})
        self._draft.put("training.fitness.opponent", -1)
        self.score_box = self.region[0] + own.box[0], self.region[1] + own.box[1], *own.box[2:]
        places = (*boxes.centre(own.box), *boxes.centre(other.box))
        self.found["score"] = "the number at {}, {}, against the opponent's at {}, {}".format(*places)
        return True

    def _add_score(self) -> None:
        score, draft = self._fit.score, self._draft
        if final := self._fit.ending_only_score:
            put_score(draft, self._sensor_of(final, self.region))
            draft.put("score_starts_hidden", True)
            self.found["score"] = f"the number at {self.place_of(final)}, which shows once a game is over"
        elif not score:
            self.found["score"] = "the seconds survived"
        else:
            put_score(draft, self._sensor_of(score, self.region))
            if score.starts_hidden:
                draft.put("score_starts_hidden", True)
            self._add_score_on_endings(score)
            self._add_hiding(score)
            self.score_box = score.box
            name = f' "{score.name}"' if score.name else ""
            highest = max((each.after for each in score.rises), default=score.first)
            self.found["score"] = f"the number{name} at {self.place_of(score)}, which reached {highest:.10g}"
        self.found["goal"] = f"{'lower' if self._fit.goal == 'low' else 'higher'} is better"
        if self._fit.goal == "low":
            is_time = not score or score.is_clock
            can_be_won = any(screen.phase == "won" for screen in self._fit.endings.screens)
            draft.put(
                "training.fitness",
                {"score": -1} | ({"won": _FINISHING_BONUS} if can_be_won and not is_time else {}),
            )

    def _sensor_of(self, score: Readout, region: Rectangle) -> ScoreSensor:
        assert score.sensor
        in_play = [each for each in self._footage.unstopped if each in score.values]
        shown = spread(in_play or sorted(score.values), _MOST_SCORE_FRAMES)
        frames = [cut(self._footage.log.picture(each), region) for each in shown]
        return moved_sensor(score.sensor, frames, region[:2])

    def _add_score_on_endings(self, score: Readout) -> None:
        """Add the place in which an ending shows the score, if it hides the usual one."""
        signs, footage = self._fit.endings.signs, self._footage
        stops: list[Stop] = [
            stop for stop in self._fit.endings.stops if any(sign.is_on(footage[stop.key]) for sign in signs)
        ]
        if not stops or any(stop.key in score.values for stop in stops):
            return
        self._draft.put("score_ends_hidden", True)
        endings = [(self._picture(stop.key), score.value_before(stop.frames.start) or 0) for stop in stops]
        if sensor := final_score_sensor(endings):
            self._draft.put("final_score", add_number(self._draft, "final_score", sensor))

    def _add_hiding(self, score: Readout) -> None:
        """Measure how long the score is hidden before an ending that the calibration will recognise."""
        footage, gaps, endings = self._footage, [], self._fit.endings
        signs = [*self._fit.start_signs, *(each.sign for each in endings.screens)]
        signed = [stop for stop in footage.stops if any(sign.is_on(footage[stop.key]) for sign in signs)]
        for stop in [each for each in endings.stops if each in signed] or endings.stops:
            earlier = range(footage.take_of(stop.key).start, stop.frames.start + 1)
            read = [frame for frame in earlier if frame in score.values]
            # The score went somewhere between its last reading and the next frame.
            if read and not any(read[-1] < other.key < stop.frames.start for other in signed):
                gaps.append(footage.seconds(min(read[-1] + 1, stop.frames.start), stop.frames.start))
        if seconds := hiding_seconds(gaps):
            self._draft.put("score_hides_seconds", seconds)

    def _add_controls(self) -> None:
        controls = self._fit.controls
        keys = [key for key in ARROWS if key in controls.keys] + [k for k in controls.keys if k not in ARROWS]
        buttons: Table = {key: key for key in keys}
        if controls.clicks:
            buttons[MOUSE] = self._in_game(controls.click_at) if controls.click_at else MOUSE
        self._draft.put("buttons", buttons)
        self._draft.put("actions", list(buttons))
        if controls.pointer:
            self._draft.put("pointer", True)
        off_limits = [box for box in map(self._relative, self._fit.off_limits) if boxes.area(box)]
        if off_limits:
            self._draft.put("off_limits", off_limits[:MOST_OFF_LIMITS])
        if self._fit.spare_key:
            self._draft.put("spare_key", self._fit.spare_key)
        used = ", ".join(["the pointer", *buttons] if controls.pointer else buttons)
        unused = "".join(f"; not {key}, as {why}" for key, why in controls.left_out.items())
        self.found["controls"] = used + unused

    def _step(self, control: Control) -> Table:
        return step_for(self._draft, control if isinstance(control, str) else self._in_game(control))

    def _put_steps(self, name: str, steps: list[Table]) -> None:
        self._draft.put(f"steps.{name}", steps)
        self.found[name] = described(steps)

    def _into_play(self, steps: Sequence[Step]) -> list[Table]:
        """Return the tables of some steps, and then the wait for any countdown."""
        tables: list[Table] = []
        for step in steps:
            tables += [{"wait": step.wait}, self._step(step.control)]
        if seconds := self._fit.controls.countdown:
            tables.append({"wait": seconds})
        return tables

    def _add_start(self) -> None:
        if steps := self._into_play(self._fit.start.steps):
            self._put_steps("start", [*steps, {"until": "playing"}])
        if not self._fit.start.steps:
            self.found["start"] = "by itself"

    def _rule(self, phase: Phase, sign: Sign) -> Table:
        trimmed = sign.kept_within(self._fit.field)
        self.signs.setdefault(phase, trimmed.area)
        probe = trimmed.add_to(self._draft, phase, self.region)
        if phase in ("over", "won"):
            self.ending_signs[f"sensors.{probe}"] = sign.area
        return {"phase": phase, "probes": [probe]}

    def _add_phases(self) -> None:
        fit, draft, endings = self._fit, self._draft, self._fit.endings
        rules = [self._rule(each.phase, each.sign) for each in endings.screens if each.phase != "waiting"]
        rules += [self._rule("ready", sign) for sign in fit.start_signs]
        rules += [self._rule(each.phase, each.sign) for each in endings.screens if each.phase == "waiting"]
        ways = [
            f'the words "{sign.text}"' if sign.text else "a picture that appears" for sign in endings.signs
        ]
        if endings.returns:
            ways.append("the return to the start screen")
        if endings.still_seconds:
            still = {
                "kind": "still",
                "area": self._relative(fit.field),
                "step": (3, 3),
                "after": endings.still_seconds,
            }
            rules.append({"phase": "over", "probes": [draft.add_sensor("still", still)]})
            ways.append(f"a standstill of {endings.still_seconds:g} s")
        if endings.clock:
            seconds = add_number(draft, "clock", self._sensor_of(endings.clock, self.region))
            time_up = draft.add_sensor("time_up", {"kind": "within", "of": seconds, "between": (0, 0)})
            rules.append({"phase": "over", "probes": [time_up]})
            ways.append(f"the clock at {self.place_of(endings.clock)} runs out")
        if endings.by_page:
            ways.append("the page's alert or reload")
        draft.put("phases", [*rules, {"phase": "playing"}])
        # A control may restart a lost game before its ending is seen. A penalty, though, may also reach 0.
        has_falls = bool(fit.score and len(fit.score.falls) > 1)
        if draft.get("score") and (endings.at_zero or fit.restarting_controls) and not has_falls:
            draft.put("ends_at_zero", True)
        if draft.get("score") and endings.at_zero:
            ways.append("the score's fall to 0")
        if ways:
            self.found["ending"] = ", or ".join(ways)
        if endings.resume:
            self._put_steps("resume", [self._step(each) for each in endings.resume])

    def _add_restart(self) -> None:
        endings = self._fit.endings
        if endings.restart:
            later = steps_after_restart(self._footage, endings, self._fit.start)
            steps = [{"wait": _RESTART_SECONDS}, self._step(endings.restart), *self._into_play(later)]
            self._put_steps("restart", [*steps, {"until": ["playing", "ready"]}])
        elif endings.exist:
            self.found["restart"] = (
                "as it starts" if endings.returns and not endings.signs else "by reloading the page"
            )


def step_for(draft: Draft, control: Control) -> Table:
    """Return the step that presses a key, or clicks a point of the game. The key is made a button."""
    if not isinstance(control, str):
        return {"click": control}
    draft.put(f"buttons.{control}", control)
    return {"press": control}


def described(steps: list[Table]) -> str:
    done = [(kind, value) for step in steps for kind, value in step.items() if kind in ("press", "click")]
    return ", then ".join(
        f"press {value}" if kind == "press" else "click at {}, {}".format(*value) for kind, value in done
    )
