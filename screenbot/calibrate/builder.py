"""Derive a draft calibration from the annotations, one step at a time."""

import contextlib
import copy
from collections.abc import Iterator

from screenbot.calibrate import controls
from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.draft import Draft
from screenbot.calibrate.frame_log import Clip
from screenbot.calibrate.objects import TrackedObject
from screenbot.calibrate.observation import add_objects
from screenbot.calibrate.phases import add_phases, read_phases
from screenbot.calibrate.rays import add_ray
from screenbot.calibrate.score import Glyph, add_score, take_time_as_score
from screenbot.calibrate.settings import add_settings
from screenbot.calibrate.steering import add_leanings
from screenbot.sensors.reader import Reader
from screenbot.spec.errors import BadInputError
from screenbot.spec.steps import Phase

_ENDINGS: tuple[Phase, ...] = ("over", "won")


class CalibrationBuilder:
    """Runs every step. A step that fails records a problem and is undone, and the others still run."""

    def __init__(self, draft: Draft, clip: Clip, annotations: Annotations) -> None:
        self.draft, self.clip, self._annotations = draft, clip, annotations
        self._is_new = draft.start.is_new
        self.problems: dict[str, str] = {}
        self.timeline: list[Phase | None] = []
        self.glyphs: list[Glyph] = []
        self._objects: list[TrackedObject] = []
        self._playing: tuple[int, ...] = ()
        with self._step("phases"):
            self._phases()
        if not self._playing:
            self.problems.setdefault("phases", "Mark a frame of each phase that the game has.")
            return
        for name, work in (("score", self._score), ("things", self._sensors), ("keys", self._keys)):
            with self._step(name):
                work()
        with self._step("fitness"):
            self._fitness()

    @contextlib.contextmanager
    def _step(self, name: str) -> Iterator[None]:
        before = copy.deepcopy(self.draft.own)
        try:
            yield
            Reader(self.draft.game())
        except BadInputError as error:
            self.draft.own, self.problems[name] = before, str(error)

    def _phases(self) -> None:
        draft, marked = self.draft, self._annotations.phases
        add_phases(draft, self.clip, marked)
        if not draft.get("phases"):
            return
        key = tuple(marked.items())
        self.timeline = self.clip.remembered(key, lambda: read_phases(self.clip, draft.game()))
        self._playing = tuple(i for i, phase in enumerate(self.timeline) if phase == "playing")
        for index in marked.get("playing", ()):
            if self.timeline[index] != "playing":
                raise BadInputError(
                    f"Frame {index} is marked as playing, but looks like {self.timeline[index]}."
                )
        if all(rule["phase"] == "playing" for rule in draft.get("phases")):
            draft.notes["phases"].append("With no ending marked, every game runs to its time limit.")

    def _score(self) -> None:
        match self._annotations.score:
            case "time":
                take_time_as_score(self.draft)
            case None:
                if self._is_new:
                    raise BadInputError("Box the score, or take the time survived.")
            case box:
                self.glyphs = add_score(
                    self.draft,
                    self.clip,
                    box,
                    self._playing,
                    self._annotations.glyphs,
                    self._annotations.scores,
                )

    def _sensors(self) -> None:
        annotations = self._annotations
        names = [each.name for each in annotations.things] + [each.name for each in annotations.rays]
        for name in names:
            if names.count(name) > 1 or self.draft.get(f"sensors.{name}.kind") not in (None, "blobs", "ray"):
                raise BadInputError(f"The name {name} is taken. Choose another.")
        self._objects = add_objects(self.draft, self.clip, annotations.things, self._playing)
        for ray in annotations.rays:
            add_ray(self.draft, self.clip, ray, self._playing)
        if self._is_new and not names:
            raise BadInputError("Click the player, and then what it must catch or dodge.")

    def _keys(self) -> None:
        annotations, clip = self._annotations, self.clip
        actions, start, restart = annotations.actions, annotations.start, annotations.restart
        if self._is_new:
            actions = controls.recorded_actions(clip, self.timeline) if actions is None else actions
            start = controls.recorded_steps(clip, self.timeline, ["ready"]) if start is None else start
            if restart is None:
                # Before the first annotated ending, a game that waited for a key may have been read as over.
                since = min((i for phase in _ENDINGS for i in annotations.phases.get(phase, ())), default=0)
                restart = controls.recorded_steps(clip, self.timeline, _ENDINGS, since)
        if actions is not None:
            controls.add_actions(self.draft, actions)
        for name, text in (("start", start), ("restart", restart)):
            if text is not None:
                controls.add_steps(self.draft, name, text)
        if annotations.reloadable is not None:
            self.draft.put("timing.reloadable", annotations.reloadable)
        if "ready" in self.timeline and not self.draft.get("steps.start"):
            self.draft.notes["keys"].append("Nothing was recorded that starts the game. Write the steps.")

    def _fitness(self) -> None:
        if self._is_new:
            add_settings(self.draft, self.clip, self._objects, self._playing)
            if chased := [
                tracked.name for tracked in self._annotations.things[1:] if tracked.chased and self._objects
            ]:
                add_leanings(self.draft, self.clip.frame_log, self._objects[0].motion, chased)
        if (weights := self._annotations.fitness) is None:
            return
        known, inherited = self.draft.game().calibration.measure_names, self.draft.start.inherited
        # A weight of 0 is written only where it must undo an inherited one.
        undone = inherited.get("training", {}).get("fitness", {})
        kept = {
            name: weight for name, weight in weights.items() if name in known and (weight or name in undone)
        }
        if not any(kept.values()):
            raise BadInputError("Give some measure a weight.")
        self.draft.put("training.fitness", kept)
