"""The `see` command reads a screenshot with a game's sensors."""

from pathlib import Path

from screenbot.env.screenshot import Sighting, read_picture
from screenbot.spec.images import encode_png
from screenbot.store.files import read_image, write_atomically
from screenbot.store.games import load_game


def see(game: str | Path, image: str | Path, *, overlay: str | Path | None = None) -> Sighting:
    """Read a game's phase, score and sensor values from a screenshot.

    Args:
        game: The name of a game, or the folder of its calibration.
        image: A screenshot that shows all of the game, at any place and scale.
        overlay: A PNG file into which to draw what was read.

    Returns:
        What the screenshot shows. Its `found` is False if the game is not in it.

    Raises:
        BadInputError: The calibration or the image cannot be read.
        ScreenbotError: The overlay cannot be written.
    """
    sighting, drawn = read_picture(load_game(game), Path(image), read_image(Path(image)))
    if overlay:
        write_atomically(Path(overlay), encode_png(drawn))
    return sighting
