"""Finding a game in a picture of a desktop."""

from screenbot.spec.calibration import Game
from screenbot.spec.finders import BaselineFinder, BorderFinder, LandmarkFinder, PairFinder
from screenbot.spec.geometry import View
from screenbot.spec.protocols import Pixels
from screenbot.vision.images import decode, grey
from screenbot.vision.locate.baseline import find_baseline
from screenbot.vision.locate.border import find_border
from screenbot.vision.locate.landmark import find_landmark
from screenbot.vision.locate.pair import find_pair


def locate(game: Game, picture: Pixels) -> View | None:
    """Where the game lies in an RGB picture, by the first of its finders that sees it."""
    size, grey_picture = game.calibration.size, grey(picture)
    for finder in game.calibration.find:
        match finder:
            case LandmarkFinder():
                view = find_landmark(grey_picture, grey(decode(game.files[finder.image])), finder, size)
            case PairFinder():
                first, second = (grey(decode(game.files[image])) for image in finder.images)
                view = find_pair(picture, (first, second), finder, size)
            case BorderFinder():
                view = find_border(picture, finder, size)
            case BaselineFinder():
                view = find_baseline(grey_picture, finder, size)
        if view:
            return view
    return None
