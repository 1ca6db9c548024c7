"""Turns the calibration's or the user's source into an address that a browser can open."""

import contextlib
import os
import re
from urllib.parse import quote

from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.addresses import full_source, split_query
from screenbot.stages.flash.site import PAGE, flash_site
from screenbot.stages.network.rules import policy_headers
from screenbot.stages.server import Files, files_under, headers_by_name, serving
from screenbot.store.games import remembered_source
from screenbot.store.listing import is_file

_ACCEPTED_SOURCES = "a web address, an HTML page or a Flash file (.swf)"


def is_url(source: str) -> bool:
    return bool(re.match(r"(https?|chrome)://", source))


def game_address(page: PageSpec, launch: Launch, stack: contextlib.ExitStack, link: str = "") -> str:
    """Return the game's address. A local game is served until `stack` closes.

    `link` is the origin of the stepped stage's socket.
    """
    own = page.source
    if source := launch.source or os.environ.get(own.variable or "") or remembered_source(own.remembered):
        if is_url(source := full_source(source)):
            return source
        files, entry = _site(source, page)
    elif own.url:
        return own.url
    elif own.page:
        files, entry = page.files.get, own.page
    else:
        hint = own.hint or "Give its page with --source URL or FILE, or open it and use --stage screen."
        raise BadInputError(f"{page.name} does not come with screenbot. {hint}")
    policy = policy_headers(launch.online, link)
    return stack.enter_context(serving(files, lambda path: headers_by_name(path) | policy)) + entry


def _site(source: str, page: PageSpec) -> tuple[Files, str]:
    """Return the files to serve, and the relative address of the page among them."""
    path, query = split_query(source)
    entry = path / "index.html" if os.path.isdir(path) else path  # noqa: PTH112 (the name may be too long)
    if not is_file(entry):
        raise BadInputError(f"{entry}: no such file. --source takes {_ACCEPTED_SOURCES}.")
    if entry.suffix.lower() == ".swf":
        return flash_site(entry, page), PAGE
    if entry.suffix.lower() not in (".html", ".htm", ".xhtml", ".svg"):
        raise BadInputError(f"{entry}: not a game. --source takes {_ACCEPTED_SOURCES}.")
    entry = entry.resolve()
    return files_under(entry.parent), quote(entry.name) + query
