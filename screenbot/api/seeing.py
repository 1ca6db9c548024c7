"""`screenbot.see`."""

from dataclasses import dataclass, field
from pathlib import Path

from screenbot.api.route import route_marks
from screenbot.game.reader import Reader
from screenbot.spec.calibration import Game
from screenbot.spec.protocols import Mark, Pixels
from screenbot.spec.steps import Phase
from screenbot.stages.recorded import RecordedStage
from screenbot.store.files import read_image, write_atomically
from screenbot.store.games import load_game
from screenbot.vision.draw import with_marks
from screenbot.vision.images import encode_png
from screenbot.vision.locate import locate

_REGION_COLOUR = (255, 0, 200)


@dataclass(frozen=True)
class Sighting:
    """What one picture shows."""

    image: Path
    found: bool
    phase: Phase | None = None
    region: tuple[int, int, int, int] | None = None
    """Left, top, width and height. None on a start screen that does not yet show where the game will be."""
    score: float | None = None
    sensors: dict[str, float] = field(default_factory=dict)
    """The values that could be read, by `sensor.field`."""


def see(game: str | Path, image: str | Path, *, overlay: str | Path | None = None) -> Sighting:
    """Read a screenshot, as `screenbot see` does. `overlay` is a PNG file to draw the readings into."""
    sighting, drawn = read_picture(load_game(game), Path(image), read_image(Path(image)))
    if overlay:
        write_atomically(Path(overlay), encode_png(drawn))
    return sighting


def read_picture(game: Game, image: Path, picture: Pixels) -> tuple[Sighting, Pixels]:
    """The sighting, and the picture with it drawn in."""
    if not (view := locate(game, picture)):
        return Sighting(image, found=False), picture
    reader = Reader(game)
    look = reader.look_at_everything()
    reading = reader.read(RecordedStage([(0, picture)], view).step(frozenset(), 0, look.areas), look)
    if reading.phase is None:
        return Sighting(image, found=False), picture
    region = None if view.provisional else view.region
    caption = reading.phase + ("" if reading.score is None else f" {reading.score:g}")
    # The caption goes by the first corner, and sensors' labels crowd the top one.
    outline = Mark("box", [(0, view.size[1]), (view.size[0] - view.shortfall, 0)], _REGION_COLOUR, caption)
    route = route_marks(game, reading.values) if reading.phase == "playing" else ()
    drawn = with_marks(picture, view, [outline, *reader.marks(shortfall=view.shortfall), *route])
    return Sighting(image, True, reading.phase, region, reading.score, dict(reading.values)), drawn
