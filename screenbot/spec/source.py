"""Where a game comes from."""

from typing import Annotated

from pydantic import StringConstraints

from screenbot.spec.base import Model


class Source(Model):
    """With neither `url` nor `page`, users bring the game, by `--source` or `--stage screen`."""

    url: Annotated[str, StringConstraints(pattern=r"^(https?|chrome)://\S+$")] | None = None
    page: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w-]*\.html(\?[\w=&-]*)?$")] | None = None
    """A page in the calibration's folder, perhaps with a query."""
    variable: Annotated[str, StringConstraints(pattern=r"^SCREENBOT_[A-Z0-9_]+$")] | None = None
    """An environment variable that stands in for `--source`. Its name begins with `SCREENBOT_`."""
    hint: str = ""
    """Tells users where to get the game."""
