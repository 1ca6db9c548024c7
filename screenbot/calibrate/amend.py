"""Goes on calibrating in training, where a better player meets what random play never did."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from screenbot.calibrate import boxes, words
from screenbot.calibrate.controls import Controls
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.endings import EndingFinder, Endings
from screenbot.calibrate.explore.camera import Camera
from screenbot.calibrate.explore.examiner import Examiner
from screenbot.calibrate.explore.explorer import Explorer
from screenbot.calibrate.explore.inputs import RandomInput
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.footage import Footage
from screenbot.calibrate.frame_log import spread
from screenbot.calibrate.readouts import Readout, Readouts, catch_up
from screenbot.calibrate.score import put_score
from screenbot.calibrate.start import Start
from screenbot.calibrate.words import TextReader
from screenbot.calibrate.writer import described, step_for
from screenbot.env.callbacks import Callback, StepInfo
from screenbot.env.episode import Episode
from screenbot.policies.factory import build_policy
from screenbot.sensors.reader import Reader
from screenbot.spec.calibration import Calibration, Game
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import MOUSE
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Frame, Stage
from screenbot.spec.results import EpisodeRecord
from screenbot.stages.factory import open_stage
from screenbot.vision.images import sample, whole
from screenbot.workers.jobs import Job

log = logging.getLogger(__name__)

_OPENING_SECONDS = 0.6
_FILMED_SECONDS = 1
_PROOF_SECONDS = 3


class _Filming(Callback):
    """Adds an episode to the footage, with about a frame a second."""

    def __init__(self, footage: Footage, area: Area) -> None:
        self._footage, self._area = footage, area
        self._began, self._due, self._is_due = footage.begin_take(), 0.0, True

    def areas(self) -> tuple[Area, ...]:
        return (self._area,) if self._is_due else ()

    def on_step(self, step: StepInfo) -> None:
        if self._area in step.frame.pixels and self._is_due:
            self._footage.add(self._began + step.time, step.frame.pixels[self._area].copy())
            self._due = step.time + (
                _FILMED_SECONDS if step.time > _OPENING_SECONDS else _OPENING_SECONDS / 3
            )
        self._is_due = step.time >= self._due


class Amender:
    """Keeps its footage, as a screen with no words needs two showings."""

    def __init__(self, folder: Folder, launch: Launch) -> None:
        self._folder, self._launch = folder, launch
        self._footage, self._reader = Footage(), TextReader()

    def amend(self, game: Game, job: Job) -> Game | None:
        """Play a job again and examine where it stopped. Return the game if that has added to it."""
        self._folder.reopen()
        draft = Draft(self._folder.start, self._folder.foreign_files())
        with open_stage(game.page, self._launch) as stage:
            before = _play(game, stage, job, [_Filming(self._footage, whole(game.calibration.size))])
            endings = self._examine(game, stage, job) if before.end in ("limit", "stuck") else Endings()
            news = self._add_screens(draft, endings) or self._add_score(draft)
            if not news:
                return None
            amended = draft.game()
            amended = replace(
                amended,
                calibration=amended.calibration.model_copy(update={"training": game.calibration.training}),
            )
            if not self._holds(before, _play(amended, stage, job), endings):
                return None
        self._folder.save(draft)
        log.info("Added to the calibration: %s.", news)
        return amended

    def _examine(self, game: Game, stage: Stage, job: Job) -> Endings:
        """Examine the screen on which the job has just ended."""
        calibration, footage = game.calibration, self._footage
        explorer = Explorer(stage, corner=calibration.source.at or (0, 0))
        controls, camera = _controls_of(calibration), Camera(explorer, footage)

        def reach() -> None:
            _play(game, stage, job)

        camera.go_on(reach)
        inputs = RandomInput(camera, controls, explorer.layout(), ())
        examiner = Examiner(camera, self._reader, controls, inputs, {})
        take = footage.takes[-1].frames
        examiner.runs_by_itself = all(footage.has_moved(frame - 1, frame) for frame in take[1:4])
        if not examiner.examine_anything():
            return Endings()
        score = (
            Readout(footage, boxes.whole(footage[0]), "", _score_reader(game)) if calibration.score else None
        )
        if score:
            catch_up(footage, [score])
        finder = EndingFinder(footage, Start(), (), controls, score, examiner.is_in_control)
        endings = finder.find(runs_by_itself=examiner.runs_by_itself)
        latest = footage[footage.stops[-1].key]
        return replace(endings, screens=[each for each in endings.screens if each.sign.is_on(latest)])

    def _add_screens(self, draft: Draft, endings: Endings) -> str:
        """Add the rule of a new screen before the others, and return a phrase on it."""
        stop, region = self._footage.stops[-1:], boxes.whole(self._footage[0])
        if not (stop and endings.screens):
            return ""
        screen, left_by = endings.screens[0], stop[0].left_by
        rule: Table = {"phase": screen.phase, "probes": [screen.sign.add_to(draft, screen.phase, region)]}
        rules = draft.get("phases")
        place = len(rules) - 1 if screen.phase == "waiting" else 0
        draft.put("phases", [*rules[:place], rule, *rules[place:]])
        name = f'"{screen.sign.text}"' if screen.sign.text else "a new screen"
        if screen.phase != "waiting" or not left_by:
            return f"{name} ends a game"
        step, steps = step_for(draft, left_by), draft.get("steps.resume", [])
        draft.put("steps.resume", [*steps, step])
        return f"{name} is a pause, so {described([step])} there"

    def _add_score(self, draft: Draft) -> str:
        """Add a number that has risen, to a calibration whose score is the time survived for want of one."""
        if draft.get("score"):
            return ""
        footage = self._footage
        readouts, take = Readouts(footage, self._reader), footage.takes[-1].frames
        for frame in spread([each for each in footage.unstopped if each in take], 5)[2:4]:
            readouts.search(frame, boxes.whole(footage[0]))
        rising = (
            each
            for each in readouts.ranked()
            if len(each.rises) > 1 and not each.is_named(words.SELDOM_A_SCORE)
        )
        if not (score := next(rising, None)) or not score.sensor or score.is_clock:
            return ""
        put_score(draft, score.sensor)
        if score.starts_hidden:
            draft.put("score_starts_hidden", True)
        return "the score is the number at {}, {}".format(*boxes.centre(score.box))

    def _holds(self, before: EpisodeRecord, after: EpisodeRecord, endings: Endings) -> bool:
        """Return whether the same game now ends at its stop, goes on from it, or has its score read."""
        if not endings.screens:
            return after.score is not None
        footage, stop = self._footage, self._footage.stops[-1]
        stopped_at = footage.seconds(footage.take_of(stop.key).start, stop.frames.start)
        if after.game_seconds < min(stopped_at, before.game_seconds) - _PROOF_SECONDS:
            return False
        if endings.screens[0].phase == "waiting":
            return (after.end, after.game_seconds, after.score) != (
                before.end,
                before.game_seconds,
                before.score,
            )
        return after.end in ("over", "won")


def _play(game: Game, stage: Stage, job: Job, callbacks: Sequence[Callback] = ()) -> EpisodeRecord:
    policy = build_policy(job.genome, game.calibration, False)
    return Episode(game, stage, policy.needs, callbacks).play(policy, job.seed, job.limits)


def _controls_of(calibration: Calibration) -> Controls:
    buttons = [calibration.buttons[name] for name in calibration.actions]
    keys = [each for each in buttons if isinstance(each, str) and each != MOUSE]
    click_at = next((each for each in buttons if not isinstance(each, str)), None)
    return Controls(keys=keys, moves=calibration.pointer, clicks=len(keys) < len(buttons), click_at=click_at)


def _score_reader(game: Game) -> Callable[[Pixels], float | None]:
    reader, view = Reader(game), View(0, 0, 1, game.calibration.size)
    plan = reader.plan(score=True)

    def read(picture: Pixels) -> float | None:
        return reader.read(Frame(0, {area: sample(picture, view, area) for area in plan.areas}), plan).score

    return read
