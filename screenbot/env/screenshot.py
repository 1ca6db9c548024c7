"""Finds a game in a single screenshot, reads its sensors, and draws the result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from screenbot.policies.factory import build_policy
from screenbot.sensors.reader import Reader
from screenbot.spec.calibration import Game
from screenbot.spec.colour import display_p3, to_srgb
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.protocols import Observation, Overlay, Values
from screenbot.spec.steps import Phase
from screenbot.stages.recorded import RecordedStage
from screenbot.store.genomes import load_genome
from screenbot.vision.drawing import with_overlays
from screenbot.vision.locate import locate
from screenbot.vision.profiles import likeliest_profile

_REGION_COLOUR = (255, 0, 200)


@dataclass(frozen=True)
class Sighting:
    """Holds what was read from one picture."""

    image: Path
    found: bool
    phase: Phase | None = None
    region: tuple[int, int, int, int] | None = None
    """Left, top, width and height. None on a start screen that does not yet show where the game will be."""
    score: float | None = None
    sensors: dict[str, float] = field(default_factory=dict)
    """The values that could be read, by `sensor.field`."""


def read_picture(game: Game, image: Path, picture: Pixels) -> tuple[Sighting, Pixels]:
    """Return what the picture shows, and a copy with that drawn on it."""
    # Many programs save a Mac's screenshot without its profile.
    picture = to_srgb(picture, likeliest_profile(game.page, picture, [None, display_p3()]))
    if not (view := locate(game.page, picture)):
        return Sighting(image, found=False), picture
    reader = Reader(game)
    plan = reader.plan_everything()
    reading = reader.read(RecordedStage([(0, picture)], view).step(NO_INPUT, 0, plan.areas), plan)
    if reading.phase is None:
        return Sighting(image, found=False), picture
    region = None if view.provisional else view.region
    caption = reading.phase + ("" if reading.score is None else f" {reading.score:g}")
    # The caption is drawn at the first corner. The bottom one is clear of the sensors' labels.
    outline = Overlay("box", [(0, view.size[1]), (view.size[0] - view.shortfall, 0)], _REGION_COLOUR, caption)
    planned = _policy_overlays(game, reading.values) if reading.phase == "playing" else ()
    drawn = with_overlays(picture, view, [outline, *reader.overlays(shortfall=view.shortfall), *planned])
    return Sighting(image, True, reading.phase, region, reading.score, dict(reading.values)), drawn


def _policy_overlays(game: Game, values: Values) -> Sequence[Overlay]:
    """Return what the game's own genome draws after one look, such as a planned route."""
    try:
        policy = build_policy(load_genome(None, game)[1], game.calibration)
    except BadInputError:  # A new calibration has no genome yet.
        return ()
    if policy.needs.images:
        return ()
    policy.reset(0)
    policy.act(Observation(0, values))
    return policy.overlays()
