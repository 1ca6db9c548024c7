"""Derive a draft calibration from the annotations, one step at a time."""

import contextlib
import copy
import re
from collections.abc import Iterator, Sequence

from screenbot.calibrate import controls
from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.draft import Draft
from screenbot.calibrate.edits import remove_sensors, remove_unused
from screenbot.calibrate.frame_log import Clip
from screenbot.calibrate.objects import TrackedObject
from screenbot.calibrate.observation import add_objects
from screenbot.calibrate.phases import add_phases, read_phases
from screenbot.calibrate.rays import add_ray
from screenbot.calibrate.score import add_score, take_time_as_score
from screenbot.calibrate.settings import add_settings, has_ending
from screenbot.sensors.reader import Reader
from screenbot.spec.errors import BadInputError
from screenbot.spec.inputs import MOUSE
from screenbot.spec.steps import Phase

_ENDINGS: tuple[Phase, ...] = ("over", "won")
_FIELD = re.compile(r"^\S*game\.toml: (?:[\w.-]+: )?")


class CalibrationBuilder:
    """Runs every step. A step that fails records a problem and is undone, and the others still run."""

    def __init__(self, draft: Draft, clip: Clip, annotations: Annotations) -> None:
        self.draft, self.clip, self.annotations = draft, clip, annotations
        self._is_new = draft.start.is_new
        self.problems: dict[str, str] = {}
        self.timeline: list[Phase | None] = []
        self.chosen_probes: list[str] = []
        """These were chosen from the marked frames, and the other probes come from the saved calibration."""
        self.playing: tuple[int, ...] = ()
        self._objects: list[TrackedObject] = []
        with self._step("things"):
            remove_sensors(draft, annotations.removed)
        self.saved_sensors = set(draft.get("sensors", {}))
        with self._step("phases"):
            self._phases()
        if not self.playing and (self._is_new or annotations.things or annotations.rays):
            self.problems.setdefault("phases", "Mark a frame of each phase that the game has.")
            return
        for name, work in (
            ("score", self._score),
            ("things", self._sensors),
            ("keys", self._actions),
            ("keys", self._start),
            ("keys", self._restart),
            ("fitness", self._settings),
            ("fitness", self._fitness),
        ):
            with self._step(name):
                work()

    @contextlib.contextmanager
    def _step(self, name: str) -> Iterator[None]:
        before = copy.deepcopy(self.draft.own)
        try:
            yield
            if self.draft.own != before:
                Reader(self.draft.game())
        except BadInputError as error:
            self.draft.own = before
            self.problems.setdefault(name, _FIELD.sub("That cannot be saved: ", str(error)))

    def _phases(self) -> None:
        draft, annotations = self.draft, self.annotations
        if annotations.ends_at_zero is not None:
            draft.put("ends_at_zero", annotations.ends_at_zero)
        self.chosen_probes = add_phases(draft, self.clip, annotations.phases, annotations.rejected)
        if not draft.get("phases"):
            return
        key = tuple(annotations.phases.items()), annotations.rejected, annotations.removed
        self.timeline = self.clip.remembered(key, lambda: read_phases(self.clip, draft.game()))
        self.playing = tuple(i for i, phase in enumerate(self.timeline) if phase == "playing")
        for index in annotations.phases.get("playing", ()):
            if (phase := self.timeline[index]) != "playing":
                self.problems["phases"] = (
                    f"Frame {index} is marked as playing, but looks like {phase or 'no phase'}. "
                    "Remove the mark, or the probe that is wrong."
                )
        if not has_ending(draft):
            draft.notes["phases"].append(
                "With no ending marked, a game ends only at an alert, a reload or its time limit."
            )

    def _score(self) -> None:
        draft, annotations, box = self.draft, self.annotations, self.annotations.score
        saved = draft.get("score", "").partition(".")[0]
        if not box and annotations.scores and (area := draft.get(f"sensors.{saved}.area")):
            box = self.clip.on_frame(area)
        if box == "time":
            final = draft.get("final_score", "").partition(".")[0]
            take_time_as_score(draft)
            remove_unused(draft, [saved, final] if final else [saved])
        elif box:
            frames = self.playing or tuple(range(len(self.clip)))
            add_score(draft, self.clip, box, frames, annotations.scores)
        elif not saved and (self._is_new or "score" in draft.start.own):
            raise BadInputError("Box the score, or take the time survived.")

    def _sensors(self) -> None:
        draft, annotations = self.draft, self.annotations
        for name in annotations.sensor_names:
            kind = draft.get(f"sensors.{name}.kind")
            if kind not in (None, "blobs", "ray"):
                raise BadInputError(f"The name {name} is taken. Choose another.")
            if kind:
                draft.notes["things"].append(f"This replaces the saved sensor {name}.")
        self._objects = add_objects(draft, self.clip, annotations.things, self.playing)
        for ray in annotations.rays:
            add_ray(draft, self.clip, ray, self.playing)

    def _actions(self) -> None:
        draft, annotations = self.draft, self.annotations
        recorded = controls.recorded_actions(self.clip, self.timeline) if self._is_new else {}
        pointer = MOUSE in recorded or None if annotations.pointer is None else annotations.pointer
        if pointer is not None and pointer != draft.get("pointer", False):
            draft.put("pointer", pointer)
        if annotations.actions is not None:
            controls.add_actions(draft, dict(annotations.actions))
        elif not draft.get("actions"):
            controls.add_actions(draft, recorded)
        if annotations.reloadable is not None:
            draft.put("timing.reloadable", annotations.reloadable)

    def _start(self) -> None:
        text = self.annotations.start
        if text is None and self._is_new:
            text = controls.recorded_steps(self.clip, self.timeline, ["ready"])
            self._note_clicks_left_out("Start", ["ready"])
        if text is not None:
            controls.add_steps(self.draft, "start", text)
        if "ready" in self.timeline and not self.draft.get("steps.start"):
            self.draft.notes["keys"].append("Nothing was recorded that starts the game. Write the steps.")

    def _restart(self) -> None:
        text, marked = self.annotations.restart, self.annotations.phases
        if text is None and self._is_new:
            # Before the first annotated ending, a game that waited for a key may have been read as over.
            since = min((i for phase in _ENDINGS for i in marked.get(phase, ())), default=0)
            text = controls.recorded_steps(self.clip, self.timeline, _ENDINGS, since)
            self._note_clicks_left_out("Restart", _ENDINGS)
        if text is not None:
            controls.add_steps(self.draft, "restart", text)

    def _note_clicks_left_out(self, label: str, phases: Sequence[Phase]) -> None:
        if clicks := controls.clicks_left_out(self.clip, self.timeline, phases):
            x, y = clicks[0]
            self.draft.notes["keys"].append(
                f"{label} leaves out your click at {x}, {y} of the picture, which is outside the region. "
                "If the game needs it, drag the region out to take it in."
            )

    def _settings(self) -> None:
        draft, annotations = self.draft, self.annotations
        if self._is_new:
            add_settings(draft, self.clip, self._objects, self.playing)
        elif not draft.get("observations") and draft.start.own.get("observations"):
            draft.put("training.learner", "q")
        if annotations.learner and (annotations.learner == "q" or draft.get("observations")):
            draft.put("training.learner", annotations.learner)
        if annotations.sensor_names and draft.get("training.learner") == "q":
            draft.notes["things"].append("The learner q finds things by itself. Choose cma to use these.")

    def _fitness(self) -> None:
        if not self.annotations.fitness:
            return
        calibration, inherited = self.draft.game().calibration, self.draft.start.inherited
        weights, known = calibration.training.fitness | self.annotations.fitness, calibration.measure_names
        # A weight of 0 is written only where it must undo an inherited one.
        undone = inherited.get("training", {}).get("fitness", {})
        kept = {
            name: weight for name, weight in weights.items() if name in known and (weight or name in undone)
        }
        if not any(kept.values()):
            raise BadInputError("Give some measure a weight.")
        self.draft.put("training.fitness", kept)
