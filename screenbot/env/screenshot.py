"""Finds a game in a single screenshot, reads its sensors, and draws the result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from screenbot.policies.factory import build_policy
from screenbot.sensors.reader import Reader
from screenbot.spec.calibration import Game
from screenbot.spec.colour import display_p3, to_srgb
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.protocols import Observation, Overlay, Values
from screenbot.spec.steps import Phase
from screenbot.stages.recorded import RecordedStage
from screenbot.store.genomes import load_genome
from screenbot.vision.drawing import with_overlays
from screenbot.vision.images import sample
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


def read_picture(
    game: Game, image: Path, picture: Pixels, genome: Genome | None = None
) -> tuple[Sighting, Pixels]:
    """Return what the picture shows, and a copy with that and what the genome sees drawn on it."""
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
    planned = (
        _policy_overlays(game, genome, reading.values, picture, view) if reading.phase == "playing" else ()
    )
    drawn = with_overlays(picture, view, [outline, *reader.overlays(shortfall=view.shortfall), *planned])
    return Sighting(image, True, reading.phase, region, reading.score, dict(reading.values)), drawn


def seeing_genome(reference: str | Path | None, game: Game) -> Genome | None:
    """Return the genome that is named, or else the game's own, if it has one yet."""
    try:
        return load_genome(reference, game)[1]
    except BadInputError:
        if reference:
            raise
        return None


def _policy_overlays(
    game: Game, genome: Genome | None, values: Values, picture: Pixels, view: View
) -> Sequence[Overlay]:
    """Return what a genome draws after it has looked, such as objects or a planned route."""
    if not genome:
        return ()
    policy = build_policy(genome, game.calibration)
    areas = {name: each for name, each in policy.needs.images.items() if isinstance(each, Area)}
    images = {name: sample(picture, view, area) for name, area in areas.items()}
    policy.reset(0)
    # A board is read only once it has been seen to stand still.
    for time in range(2 if images else 1):
        policy.act(Observation(time, values, images))
    return policy.overlays()
