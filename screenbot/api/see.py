"""The `see` command reads a screenshot with a game's sensors."""

import os
from pathlib import Path

from screenbot.env.screenshot import Sighting, read_picture, seeing_genome
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import encode_png
from screenbot.store.files import read_image
from screenbot.store.games import load_game
from screenbot.store.outputs import write_output


def see(
    game: str | Path,
    image: str | Path,
    *,
    overlay: str | Path | None = None,
    genome: str | Path | None = None,
) -> Sighting:
    """Read a game's phase, score and sensor values from a screenshot.

    Args:
        game: The name of a game, or the folder of its calibration.
        image: A screenshot that shows all of the game, at any place and scale.
        overlay: A PNG file into which to draw what was read. Only an earlier overlay is replaced.
        genome: The genome whose objects or plan are drawn too. By default, the one that `play` uses.

    Returns:
        What the screenshot shows. Its `found` is False if the game is not in it.

    Raises:
        BadInputError: The calibration or the image cannot be read, or `overlay` names another file.
        ScreenbotError: The overlay cannot be written.
    """
    loaded = load_game(game)
    seeing = seeing_genome(genome, loaded) if overlay else None
    sighting, drawn = read_picture(loaded, Path(image), read_image(Path(image)), seeing)
    if overlay:
        if os.path.realpath(overlay) == os.path.realpath(image):
            raise BadInputError(f"{overlay} is the screenshot itself. Choose another name for the overlay.")
        write_output(Path(overlay), "png", encode_png(drawn))
    return sighting
