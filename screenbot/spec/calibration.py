"""The schema of `game.toml`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from screenbot.spec.base import Bounds, Box, Model, Name, Point, Range, Seconds, Share, Size, ValueName
from screenbot.spec.geometry import holds
from screenbot.spec.inputs import MOUSE, InputState, KeyName, nearest_inside
from screenbot.spec.launch import StageName
from screenbot.spec.network import Input
from screenbot.spec.page import USUAL_DELAY_MS, FinderSpec, LandmarkFinder, PageSpec, PairFinder, Source
from screenbot.spec.planner import PlannerModel
from screenbot.spec.protocols import Action
from screenbot.spec.sensors import SensorSpec
from screenbot.spec.sensors.base import InkMask, MaskSpec, ReaderBase
from screenbot.spec.steps import Button, Click, Phase, Press, Seat, StepLists
from screenbot.spec.training import Training

ABOUT_BUILT_IN_MEASURES = {
    "score": "The number that the game shows at the end.",
    "seconds": "How long the episode took, in seconds of game time.",
    "won": "1 if the game was won, and otherwise 0.",
}
BUILT_IN_MEASURES = tuple(ABOUT_BUILT_IN_MEASURES)

MOST_OFF_LIMITS = 50


class PhaseRule(Model):
    phase: Phase
    probes: tuple[Name, ...] = ()
    """All of these must be on."""


class Measure(Model):
    """One number that summarises a value over an episode."""

    value: ValueName
    take: Literal["last", "first", "max", "min", "mean", "integral"] = "last"
    """`integral` adds up the value, after `range`, times the seconds for which it lasted."""
    range: Range | None = None
    """The values that count as 0 and 1. Without it, the measure is the value itself."""
    missing: float = 0
    """The measure of an episode in which the value was never read."""
    passive: bool = False
    """Take the value only from frames on which it is read anyway, so that the measure costs no time."""
    about: str = ""


class Adapting(Model):
    """What `play` advises when the default genome loses at once, as it may in another build of the game."""

    below_score: float
    """A game that is lost with less than this score was lost at once."""
    preset: Name
    """The preset that trains that genome further."""


class Timing(Model):
    decide_seconds: Annotated[float, Field(ge=0.005, le=10)] = 1 / 30
    """The time from one decision to the next."""
    look_seconds: Seconds = 0
    """On the stepped stage, the longest time between captured frames while every sensor in use can
    extrapolate, as a `ray` can. With 0, and on live stages, a frame is captured for each decision."""
    phase_seconds: Seconds = 0
    """How often to read the phase. With 0, it is read in every captured frame."""
    score_seconds: Seconds = 0.25
    """How often to read the score."""
    frozen_seconds: Annotated[float, Field(gt=0)] | None = None
    """A game in play whose pixels stand still for this long is paused or hung."""
    reload_minutes: Annotated[float, Field(gt=0)] | None = None
    """How often to reload a live page, between episodes."""
    reloadable: bool = True
    """False for a game that is not a web page."""
    delay_ms: Annotated[Bounds, Field(examples=[[10, 40]])] = USUAL_DELAY_MS
    """The stepped stage delays keys by a time in this range, as a live desktop does."""
    restarted_share: Share = 0
    """The share of stepped episodes that first lose a game, with no key held, and then restart. It is for
    games that play differently after a restart than after a load."""


class Calibration(Model):
    """Everything that is specific to one game."""

    version: Literal[1] = 1
    extends: Name | None = None
    """A bundled calibration to start from. Tables are merged; anything else replaces."""
    title: str
    size: Size
    """The game's width and height in its own pixels."""
    source: Source = Source()
    find: Annotated[tuple[FinderSpec, ...], Field(max_length=20)] = ()
    """Ways to find the game, tried in order. With none, `source` needs `window`, or `viewport` and `at`."""
    masks: dict[Name, MaskSpec] = {}
    """Named masks. `ink` exists even where it is not listed."""
    sensors: Annotated[dict[Name, SensorSpec], Field(max_length=200)] = {}
    """Named sensors. One may use the values of those above it."""
    phases: Annotated[tuple[PhaseRule, ...], Field(min_length=1)]
    """The first rule that matches gives the phase."""
    score: ValueName | None = None
    """The value that is the score. Without it, the score is the seconds survived."""
    final_score: ValueName | None = None
    """The value that shows the score on an ending, where that hides `score`."""
    score_starts_hidden: bool = False
    """Whether the score shows only from the first point on, or on the ending, so that it is 0 until then."""
    score_ends_hidden: bool = False
    """Whether an ending hides `score`, so that whatever is read in its place there is something else."""
    score_hides_seconds: Annotated[float, Field(ge=0, le=60)] = 0
    """For how long before an ending shows the score may be gone, as during the animation of a death."""
    ends_at_zero: bool = False
    """Whether a score that falls back to 0, or to its first few points, is an ending. This is for a game that
    can start again with no screen in between."""
    spare_key: KeyName | None = None
    """A key with no effect, for a game that one of its `actions` restarts the moment that it ends. A tap of
    it keeps that action's key from repeating, and that key is not released until the ending has been read."""
    player: ValueName | None = None
    """A value that the keys move. With it, training can tell that the keys have no effect."""
    focus: Point | None = None
    """Where a click gives the game the focus and does no harm. By default, its middle."""
    buttons: dict[Name, Button] = {}
    """Each is a key, a point to click, or `"mouse"` for the mouse button wherever the pointer is. No other
    key but `spare_key` is ever pressed for the game."""
    actions: tuple[Name, ...] = ()
    """The buttons that a player uses. Only a game with `pointer` may have none."""
    off_limits: Annotated[tuple[Box, ...], Field(max_length=MOST_OFF_LIMITS)] = ()
    """Areas in which the `"mouse"` button stays up, such as a pause button or a link among the targets."""
    pointer: bool = False
    """Whether a player moves the pointer. Moving it while `"mouse"` is held is a drag."""
    seats: dict[Name, Seat] = {}
    steps: StepLists = StepLists()
    observations: dict[Name, tuple[Input, ...]] = {}
    """Named lists of the values that a policy observes."""
    measures: dict[Name, Measure] = {}
    adapting: Adapting | None = None
    planner: PlannerModel | None = None
    """A model of the game, for genomes that plan."""
    timing: Timing = Timing()
    genome: Name = "champion"
    """The genome that `play` uses when none is named."""
    training: Training = Training()
    presets: dict[Name, dict[str, JsonValue]] = {}
    """Named changes to `training`. The one called `live` applies by itself on the live stages."""

    def mask(self, name: str) -> MaskSpec:
        return self.masks.get(name, InkMask())

    def deciding_every(self, seconds: float | None) -> Self:
        """Return the calibration with another `timing.decide_seconds`, if one is given."""
        timing = self.timing.model_copy(update={"decide_seconds": seconds or self.timing.decide_seconds})
        return self.model_copy(update={"timing": timing})

    @property
    def value_names(self) -> list[str]:
        return [f"{name}.{field}" for name, sensor in self.sensors.items() for field in sensor.fields]

    @property
    def click(self) -> str | None:
        """The action that clicks wherever the pointer is."""
        clicks = (name for name in self.actions if self.buttons[name] == MOUSE)
        return next(clicks, None) if self.pointer else None

    @property
    def uses_mouse(self) -> bool:
        """Whether a player, a button or a step uses the mouse."""
        in_steps = any(isinstance(step, Click) for _, steps in self.steps for step in steps)
        in_buttons = any(each == MOUSE or not isinstance(each, str) for each in self.buttons.values())
        return self.pointer or in_steps or in_buttons

    def input_state(self, action: Action) -> InputState:
        """Translate an action's button names and pointer into keys and mouse state."""
        pointer = nearest_inside(action.pointer, self.size) if action.pointer else None
        buttons = [self.buttons[name] for name in action.buttons]
        if pointer and any(holds(box, pointer) for box in self.off_limits):
            buttons = [each for each in buttons if each != MOUSE]
        return InputState.holding(*buttons, pointer=pointer)

    @property
    def measure_names(self) -> list[str]:
        return list(self.about_measures)

    @property
    def about_measures(self) -> dict[str, str]:
        """A description of each measure, by name."""
        own = {
            name: each.about or f"The {each.take} of {each.value}." for name, each in self.measures.items()
        }
        return ABOUT_BUILT_IN_MEASURES | own

    def image_files(self) -> Iterator[tuple[str, str]]:
        """Yield the field and the file name of each image that the calibration uses."""
        for index, finder in enumerate(self.find):
            if isinstance(finder, LandmarkFinder):
                yield f"find.{index}", finder.image
            elif isinstance(finder, PairFinder):
                yield from ((f"find.{index}", image) for image in finder.images)
                if finder.backdrop:
                    yield f"find.{index}.backdrop", finder.backdrop.image
        for name, sensor in self.sensors.items():
            yield from ((f"sensors.{name}", image) for image in sensor.images)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.find or self.source.window or (self.source.viewport and self.source.at)):
            raise ValueError("find: give at least one way to find the game")
        if not (self.actions or self.pointer):
            raise ValueError("actions: name at least one button, or set pointer = true")
        for place, name, known in self._references():
            if name not in known:
                raise ValueError(
                    f"{place}: there is no {name!r}; choose from {', '.join(known) or 'nothing'}"
                )
        for place, (left, top, width, height) in self._boxes():
            if left + width > self.size[0] or top + height > self.size[1]:
                raise ValueError(f"{place}: reaches outside the game, which is {self.size[0]}x{self.size[1]}")
        return self

    def _references(self) -> Iterator[tuple[str, str, list[str]]]:
        values: list[str] = []
        for name, sensor in self.sensors.items():
            yield from ((f"sensors.{name}", need, values) for need in sensor.needs)
            if isinstance(sensor, ReaderBase):
                yield f"sensors.{name}.mask", sensor.mask, ["ink", *self.masks]
            values += [f"{name}.{field}" for field in sensor.fields]
        probes = [name for name, sensor in self.sensors.items() if "on" in sensor.fields]
        for index, rule in enumerate(self.phases):
            yield from ((f"phases.{index}.probes", probe, probes) for probe in rule.probes)
        for place, value in (
            ("score", self.score),
            ("final_score", self.final_score),
            ("player", self.player),
        ):
            if value:
                yield place, value, values
        for name, inputs in self.observations.items():
            yield from ((f"observations.{name}", each.value, values) for each in inputs)
        yield from ((f"measures.{name}", measure.value, values) for name, measure in self.measures.items())
        if self.adapting:
            yield "adapting.preset", self.adapting.preset, list(self.presets)
        if self.planner:
            yield from self._planner_references(self.planner)
        for action, weights in self.training.network.leanings.items():
            yield "training.network.leanings", action, list(self.actions)
            yield from ((f"training.network.leanings.{action}", value, values) for value in weights)
        buttons = list(self.buttons)
        yield from (("actions", action, buttons) for action in self.actions)
        for name, seat in self.seats.items():
            yield from ((f"seats.{name}.buttons", button, buttons) for button in seat.buttons)
        for name, steps in self.steps:
            yield from ((f"steps.{name}", step.press, buttons) for step in steps if isinstance(step, Press))

    def _planner_references(self, planner: PlannerModel) -> Iterator[tuple[str, str, list[str]]]:
        yield "planner.observation", planner.observation, list(self.observations)
        yield "planner.button", planner.button, list(self.actions)
        seen = [each.value for each in self.observations[planner.observation]]
        yield "planner.height", planner.height, seen
        sensors = dict.fromkeys(value.partition(".")[0] for value in seen)
        yield "planner.gaps", planner.gaps, [name for name in sensors if self.sensors[name].kind == "gaps"]

    def _boxes(self) -> Iterator[tuple[str, tuple[int, int, int, int]]]:
        for name, sensor in self.sensors.items():
            if isinstance(sensor, ReaderBase):
                yield f"sensors.{name}.area", sensor.area
        for name, mask in self.masks.items():
            if isinstance(mask, InkMask) and mask.line:
                yield f"masks.{name}.line", mask.line
        if self.planner:
            yield "planner.x", (self.planner.x, 0, 0, 0)
            yield "planner.floor", (0, self.planner.floor, 0, 0)
        # A click outside the game would land in some other window.
        if self.focus:
            yield "focus", (*self.focus, 1, 1)
        for name, button in self.buttons.items():
            if not isinstance(button, str):
                yield f"buttons.{name}", (*button, 1, 1)
        for name, steps in self.steps:
            yield from ((f"steps.{name}", (*step.click, 1, 1)) for step in steps if isinstance(step, Click))


@dataclass(frozen=True)
class Game:
    """A calibration with its files. It needs no path, so it can be sent to a worker."""

    name: str
    calibration: Calibration
    files: Mapping[str, bytes]
    bundled: bool = False
    """Whether it comes with screenbot."""
    exported_as: str | None = None
    """The name of the export from which it was loaded."""

    def default_stage(self, for_a_page: StageName) -> StageName:
        """Return the stage to use where none is named."""
        return "screen" if self.calibration.source.window else for_a_page

    @property
    def page(self) -> PageSpec:
        calibration, timing = self.calibration, self.calibration.timing
        return PageSpec(
            name=self.name,
            size=calibration.size,
            source=calibration.source,
            files=self.files,
            finders=calibration.find,
            focus=calibration.focus,
            buttons=calibration.buttons | {f"spare {key}": key for key in [calibration.spare_key] if key},
            seats=calibration.seats,
            delay_ms=timing.delay_ms,
            lag_ms=calibration.training.lag_ms,
            reload_minutes=timing.reload_minutes,
            reloadable=timing.reloadable,
            starts_on_load=not (
                calibration.steps.start or any(rule.phase == "ready" for rule in calibration.phases)
            ),
            colours=tuple(each.colour for each in calibration.masks.values() if each.kind == "colour"),
        )
