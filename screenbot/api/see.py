"""The `see` command reads a screenshot with a game's sensors."""

import os
from pathlib import Path

from screenbot.env.screenshot import Sighting, read_picture
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import encode_png
from screenbot.store.files import read_image
from screenbot.store.games import load_game
from screenbot.store.outputs import write_output


def see(game: str | Path, image: str | Path, *, overlay: str | Path | None = None) -> Sighting:
    """Read a game's phase, score and sensor values from a screenshot.

    Args:
        game: The name of a game, or the folder of its calibration.
        image: A screenshot that shows all of the game, at any place and scale.
        overlay: A PNG file into which to draw what was read. Only an earlier overlay is replaced.

    Returns:
        What the screenshot shows. Its `found` is False if the game is not in it.

    Raises:
        BadInputError: The calibration or the image cannot be read, or `overlay` names another file.
        ScreenbotError: The overlay cannot be written.
    """
    sighting, drawn = read_picture(load_game(game), Path(image), read_image(Path(image)))
    if overlay:
        if os.path.realpath(overlay) == os.path.realpath(image):
            raise BadInputError(f"{overlay} is the screenshot itself. Choose another name for the overlay.")
        write_output(Path(overlay), "png", encode_png(drawn))
    return sighting
