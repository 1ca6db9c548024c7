"""Turns the findings into a draft calibration, and into sentences that say what was found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from screenbot.calibrate.auto import boxes
from screenbot.calibrate.auto.endings import RESTART_SECONDS
from screenbot.calibrate.auto.explorer import Control
from screenbot.calibrate.auto.findings import Findings
from screenbot.calibrate.auto.score import Candidate, best_sensor
from screenbot.calibrate.auto.sides import find_sides
from screenbot.calibrate.auto.signs import Sign
from screenbot.calibrate.auto.start import ARROWS, STEP_SECONDS
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.final_score import final_score_sensor
from screenbot.calibrate.finders import add_finders, stays_alike
from screenbot.calibrate.frame_log import Clip, Rectangle, cut, spread
from screenbot.calibrate.score import ScoreSensor, add_number, put_score
from screenbot.calibrate.settings import UNMARKED_TIMING, UNMARKED_TRAINING
from screenbot.sensors.reader import Reader
from screenbot.spec.geometry import View
from screenbot.spec.inputs import MOUSE, Pixel
from screenbot.spec.protocols import Frame
from screenbot.vision.images import sample

_MOST_SCORE_FRAMES = 120
_MOST_SCORES_TRIED = 3
_LEAST_SCORE_WORTH = 4


@dataclass
class Summary:
    """A sentence on each part of a calibration, and on each part that is in doubt."""

    found: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)


class Writer:
    def __init__(self, draft: Draft, findings: Findings) -> None:
        self._draft, self._findings = draft, findings
        self.summary = Summary()
        self.region = self._region(None)
        self.score: Candidate | None = None
        if not self._add_two_scores():
            self._add_score()
        draft.put("size", self.region[2:])
        draft.put("source.viewport", findings.frame_log.size)
        draft.put("source.at", self.region[:2])
        self.summary.found["region"] = "{2}x{3} at {0}, {1}".format(*self.region)
        self._add_controls()
        self._add_start()
        self._add_phases()
        self._add_final_score()
        self._add_restart()
        self._add_finders()
        draft.put("timing", UNMARKED_TIMING)
        draft.put("training", UNMARKED_TRAINING)
        if draft.get("measures.opponent"):
            draft.put("training.fitness.opponent", -1)

    def _region(self, score: Rectangle | None) -> Rectangle:
        findings = self._findings
        controls = [*findings.start.steps, findings.restart, findings.controls.click_at]
        parts = [findings.field, *(sign.area for sign in (findings.ready, findings.end.sign) if sign)]
        parts += [(*each, 1, 1) for each in controls if isinstance(each, tuple)]
        if score:
            is_inside = boxes.holds(findings.field, boxes.centre(score))
            parts += [] if is_inside else [boxes.padded(score, 2 * score[3], 4, findings.page)]
        return boxes.around(*parts)

    def _in_game(self, point: Pixel) -> Pixel:
        return point[0] - self.region[0], point[1] - self.region[1]

    def _sensors(self) -> Iterator[tuple[Candidate, ScoreSensor]]:
        """Yield a sensor for each of the likeliest numbers, up to the first that surely is the score."""
        findings = self._findings
        kept = set(spread(findings.play, _MOST_SCORE_FRAMES))
        moments = [
            [pair for pair in enumerate(g.looks, g.first_frame) if pair[0] in kept] for g in findings.games
        ]
        for proposed in findings.scores[:_MOST_SCORES_TRIED]:
            region = self._region(proposed.box)
            games = [
                [(tick, cut(findings.frame_log.picture(i), region)) for i, tick in each] for each in moments
            ]
            if (best := best_sensor(proposed, games, region)) and best[0].worth >= _LEAST_SCORE_WORTH:
                yield best
                if best[0].is_sure:
                    return

    def _add_two_scores(self) -> bool:
        """Add the player's score and the opponent's, if the game has both."""
        findings, region = self._findings, self.region
        if any(each.label_worth > 0 for each in findings.scores):
            return False
        kept = spread(findings.play, _MOST_SCORE_FRAMES)
        frames = [cut(findings.frame_log.picture(index), region) for index in kept]
        if not (sides := find_sides(frames, boxes.relative(findings.field, region))):
            return False
        own, other = sides
        put_score(self._draft, own.sensor)
        measure = {"value": add_number(self._draft, "opponent", other.sensor), "take": "max"}
        self._draft.put("measures.opponent", measure | {"about": "The opponent's score."})
        self.score = Candidate((region[0] + own.box[0], region[1] + own.box[1], *own.box[2:]))
        places = (*boxes.centre(own.box), *boxes.centre(other.box))
        self.summary.found["score"] = "the number at {}, {}, against the opponent's at {}, {}".format(*places)
        return True

    def _add_score(self) -> None:
        summary = self.summary
        if not (best := max(self._sensors(), key=lambda pair: pair[0].worth, default=None)):
            summary.found["score"] = "the seconds survived"
            summary.doubts["score"] = "No score was found on the page, so the time survived takes its place."
            return
        number, sensor = best
        put_score(self._draft, sensor)
        self.region, self.score = self._region(number.box), number
        name = f' "{number.label or number.heading}"' if number.label_worth > 0 else ""
        highest = max(value for value in sensor.values if value is not None)
        place = "{}, {}".format(*self._in_game(boxes.centre(number.box)))
        summary.found["score"] = f"the number{name} at {place}; random play reached {highest:.10g}"
        if not number.rises:
            summary.doubts["score"] = "Random play never scored, so the number was not seen to rise."
        elif not number.is_sure:
            summary.doubts["score"] = "The number does not behave quite as a score does."

    def _add_final_score(self) -> None:
        """Add the place in which the ending shows the score, if it hides the usual one."""
        findings, draft = self._findings, self._draft
        if not (self.score and findings.end.sign):
            return
        reader, endings = Reader(draft.game()), []
        plan, view = reader.plan(score=True), View(*self.region[:2], 1, self.region[2:])
        for game in (each for each in findings.games if findings.end.sign.is_on(each.pictures[-1])):
            pictures = (
                findings.frame_log.picture(game.first_frame + i) for i in reversed(range(len(game.looks)))
            )
            ending = next(pictures)
            frames = (
                Frame(0, {area: sample(each, view, area) for area in plan.areas})
                for each in chain([ending], pictures)
            )
            scores = (reader.read(frame, plan).score for frame in frames)
            if next(scores) is not None:
                return
            endings.append((cut(ending, self.region), next((each for each in scores if each is not None), 0)))
        if endings and (sensor := final_score_sensor(endings)):
            draft.put("final_score", add_number(draft, "final_score", sensor))

    def _add_controls(self) -> None:
        controls = self._findings.controls
        keys = [key for key in ARROWS if key in controls.keys] + [k for k in controls.keys if k not in ARROWS]
        buttons: Table = {key: key for key in keys}
        if controls.clicks:
            buttons |= {"click": self._in_game(controls.click_at)} if controls.click_at else {MOUSE: MOUSE}
        self._draft.put("buttons", buttons)
        self._draft.put("actions", list(buttons))
        if controls.pointer:
            self._draft.put("pointer", True)
        used = ", ".join([*["the pointer"] * controls.pointer, *buttons])
        unused = "".join(f"; not {key}, as {why}" for key, why in controls.left_out.items())
        self.summary.found["controls"] = used + unused

    def _step(self, control: Control) -> Table:
        if not isinstance(control, str):
            return {"click": self._in_game(control)}
        self._draft.put(f"buttons.{control}", control)
        return {"press": control}

    def _put_steps(self, name: str, steps: list[Table]) -> None:
        self._draft.put(f"steps.{name}", steps)
        done = [(kind, value) for step in steps for kind, value in step.items() if kind in ("press", "click")]
        said = (
            f"press {value}" if kind == "press" else "click at {}, {}".format(*value) for kind, value in done
        )
        self.summary.found[name] = ", then ".join(said)

    def _countdown(self) -> list[Table]:
        seconds = self._findings.controls.countdown
        return [{"wait": seconds}] if seconds else []

    def _add_start(self) -> None:
        start = self._findings.start
        steps: list[Table] = [{"wait": start.wait}] if start.wait else []
        for number, control in enumerate(start.steps):
            steps += [*[{"wait": STEP_SECONDS}] * (number > 0), self._step(control)]
        if steps := steps + self._countdown():
            self._put_steps("start", [*steps, {"until": "playing"}])
        if not start.steps:
            self.summary.found["start"] = "by itself"

    def _probe(self, name: str, sign: Sign) -> Table:
        probe = {
            "kind": "probe",
            "area": boxes.relative(sign.area, self.region),
            "step": (sign.step, sign.step) if sign.step > 1 else None,
            "image": self._draft.add_image(name, sign.template),
            "between": (sign.threshold, 1),
        }
        return {"phase": name, "probes": [self._draft.add_sensor(name, probe)]}

    def _add_phases(self) -> None:
        findings, draft, end = self._findings, self._draft, self._findings.end
        rules, endings = [], []
        if end.sign:
            rules.append(self._probe("over", end.sign))
            endings.append(f'the words "{end.sign.text}"' if end.sign.text else "a picture that appears")
        if findings.ready:
            rules.append(self._probe("ready", findings.ready))
            endings += ["the return to the start screen"] * end.returns
        if end.still_seconds:
            area = boxes.relative(findings.field, self.region)
            still = {"kind": "still", "area": area, "step": (3, 3), "after": end.still_seconds}
            rules.append({"phase": "over", "probes": [draft.add_sensor("still", still)]})
            endings.append(f"a standstill of {end.still_seconds:g} s")
        endings += ["the page's alert or reload"] * end.by_page
        draft.put("phases", [*rules, {"phase": "playing"}])
        # A control may restart a lost game at once, or nothing else may show that a game was lost.
        if self.score and (findings.may_restart or (self.score.falls_to_zero and not endings)):
            draft.put("ends_at_zero", True)
            endings += ["the score's fall to 0"] * (self.score.falls_to_zero and not endings)
        self.summary.found["ending"] = ", or ".join(endings) or "none, so games run to their time limit"
        if not endings:
            self.summary.doubts["ending"] = "No ending was seen in random play."

    def _add_finders(self) -> None:
        """Add finders, for a picture or a screen on which the game's place is not known."""
        findings, frames = self._findings, self._findings.key_frames
        clip = Clip(findings.frame_log, View(*self.region[:2], 1, self.region[2:]))
        score = self.score and self.score.box
        if score and not stays_alike(clip, findings.play, boxes.relative(score, self.region)):
            score = None
        shown = {
            "ready": findings.ready and findings.ready.area,
            "playing": score,
            "over": findings.end.sign and findings.end.sign.area,
        }
        lasting = (
            (frames[phase], boxes.relative(box, self.region)) for phase in frames if (box := shown[phase])
        )
        add_finders(self._draft, clip, list(frames.values()), tuple(lasting))

    def _add_restart(self) -> None:
        findings = self._findings
        if findings.spare_key:
            self._draft.put("spare_key", findings.spare_key)
        if findings.restart:
            steps = [{"wait": RESTART_SECONDS}, self._step(findings.restart), *self._countdown()]
            self._put_steps("restart", [*steps, {"until": ["playing", "ready"]}])
        else:
            returns = findings.end.returns and not findings.end.sign
            self.summary.found["restart"] = "as it starts" if returns else "by reloading the page"
