"""The page that plays a Flash file."""

from importlib import resources
from pathlib import Path
from string import Template

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.stages.flash.movie import movie_size
from screenbot.stages.flash.ruffle import find_ruffle
from screenbot.stages.server import Files, files_under
from screenbot.store.files import MEGABYTE, read_bytes

PAGE = "index.html"
_MAX_BYTES = 100 * MEGABYTE


def flash_site(path: Path, game: Game) -> Files:
    """The page, the user's file as it is, and Ruffle."""
    movie, (width, height) = read_bytes(path, _MAX_BYTES), game.calibration.size
    try:
        size = movie_size(movie)
    except ValueError as error:
        raise BadInputError(f"{path}: {error}. Give a whole copy of {game.name}'s .swf file.") from None
    if size != (width, height):
        raise BadInputError(
            f"{path} is not {game.name}: its picture is {size[0]}x{size[1]}, not {width}x{height}."
        )
    ours = resources.files(__package__)
    page = Template((ours / "page.html").read_text("utf-8")).substitute(width=width, height=height)
    own = {PAGE: page.encode(), "player.js": (ours / "player.js").read_bytes(), "game.swf": movie}
    ruffle = files_under(find_ruffle())
    return lambda name: own.get(name) or ruffle(name)
