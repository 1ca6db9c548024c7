"""From a calibration's source, or the user's, to an address that a browser can open."""

import contextlib
import os
import re
from pathlib import Path
from urllib.parse import quote

from screenbot.spec.errors import BadInputError
from screenbot.spec.page import PageSpec
from screenbot.stages.flash.site import PAGE, flash_site
from screenbot.stages.server import Files, files_under, serving
from screenbot.store.games import remembered_source

_TAKES = "a web address, an HTML page or a Flash file (.swf)"


def is_url(source: str) -> bool:
    return bool(re.match(r"(https?|chrome)://", source))


def game_address(page: PageSpec, source: str | None, stack: contextlib.ExitStack, may_reach: str = "") -> str:
    """Any server that this takes runs until `stack` closes. Its pages are offline, but for `may_reach`."""
    own = page.source
    if source := source or os.environ.get(own.variable or "") or remembered_source(own.remembered):
        if is_url(source):
            return source
        files, entry = _site(Path(source).expanduser(), page)
    elif own.url:
        return own.url
    elif own.page:
        files, entry = page.files.get, own.page
    else:
        cure = own.hint or "Give its page with --source URL or FILE, or open it and use --stage screen."
        raise BadInputError(f"{page.name} does not come with screenbot. {cure}")
    return stack.enter_context(serving(files, may_reach)) + entry


def _site(path: Path, page: PageSpec) -> tuple[Files, str]:
    """The files to serve, and the address of the page among them."""
    entry = path / "index.html" if path.is_dir() else path
    if not entry.is_file():
        raise BadInputError(f"{entry}: no such file. --source takes {_TAKES}.")
    if entry.suffix.lower() == ".swf":
        return flash_site(entry, page), PAGE
    if entry.suffix.lower() not in (".html", ".htm", ".xhtml", ".svg"):
        raise BadInputError(f"{entry}: not a game. --source takes {_TAKES}.")
    entry = entry.resolve()
    return files_under(entry.parent), quote(entry.name)
