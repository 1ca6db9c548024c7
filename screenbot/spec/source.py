"""Where a game comes from."""

from typing import Annotated

from pydantic import StringConstraints

from screenbot.spec.base import Model, Point, Size


class Source(Model):
    """With neither `url` nor `page`, users bring the game, by `--source` or `--stage screen`."""

    url: Annotated[str, StringConstraints(pattern=r"^(https?|chrome)://\S+$")] | None = None
    page: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w-]*\.html(\?[\w=&-]*)?$")] | None = None
    """A page in the calibration's folder, perhaps with a query."""
    variable: Annotated[str, StringConstraints(pattern=r"^SCREENBOT_[A-Z0-9_]+$")] | None = None
    """An environment variable that stands in for `--source`. Its name begins with `SCREENBOT_`."""
    remembered: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")] | None = None
    """Stands for the file that was given to `screenbot calibrate`, on the computer where that was done."""
    viewport: Size | None = None
    """The width and height at which to show the page, for one that lays the game out by its window."""
    at: Point | None = None
    """Where the game's top left corner lies in that viewport. It spares the stepped stage a search, and
    a live stage goes by it when no finder sees the game."""
    hint: str = ""
    """Tells users where to get the game."""
