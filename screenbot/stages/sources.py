"""From a calibration's source, or the user's, to an address that a browser can open."""

import contextlib
import os
import re
from pathlib import Path
from urllib.parse import quote

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.stages.flash.site import PAGE, flash_site
from screenbot.stages.server import Files, files_under, serving
from screenbot.store.sources import remembered_source

_TAKES = "a web address, an HTML page or a Flash file (.swf)"


def is_url(source: str) -> bool:
    return bool(re.match(r"(https?|chrome)://", source))


def game_address(game: Game, source: str | None, stack: contextlib.ExitStack, may_reach: str = "") -> str:
    """Any server that this takes runs until `stack` closes. Its pages are offline, but for `may_reach`."""
    own = game.calibration.source
    if source := source or os.environ.get(own.variable or "") or remembered_source(own.remembered):
        if is_url(source):
            return source
        files, page = _site(Path(source).expanduser(), game)
    elif own.url:
        return own.url
    elif own.page:
        files, page = game.files.get, own.page
    else:
        cure = own.hint or "Give its page with --source URL or FILE, or open it and use --stage screen."
        raise BadInputError(f"{game.name} does not come with screenbot. {cure}")
    return stack.enter_context(serving(files, may_reach)) + page


def _site(path: Path, game: Game) -> tuple[Files, str]:
    """The files to serve, and the address of the page among them."""
    page = path / "index.html" if path.is_dir() else path
    if not page.is_file():
        raise BadInputError(f"{page}: no such file. --source takes {_TAKES}.")
    if page.suffix.lower() == ".swf":
        return flash_site(page, game), PAGE
    if page.suffix.lower() not in (".html", ".htm", ".xhtml", ".svg"):
        raise BadInputError(f"{page}: not a game. --source takes {_TAKES}.")
    page = page.resolve()
    return files_under(page.parent), quote(page.name)
