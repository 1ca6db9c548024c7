"""Checks a Flash file's header, and builds the site that plays the file."""

import lzma
import zlib
from importlib import resources
from pathlib import Path
from string import Template

from screenbot.spec.errors import BadInputError
from screenbot.spec.page import PageSpec
from screenbot.stages.flash.ruffle import find_ruffle
from screenbot.stages.server import Files, files_under
from screenbot.store.files import MEGABYTE, read_bytes

PAGE = "index.html"
_MAX_BYTES = 100 * MEGABYTE
MAX_UNPACKED_BYTES = 500_000_000
_HEADER_BYTES = 8
_TWIPS_PER_PIXEL = 20
_RECTANGLE_BITS = 136


def flash_site(path: Path, page: PageSpec) -> Files:
    """Return the files to serve: the page, the user's file unchanged, and Ruffle."""
    movie, (width, height) = read_bytes(path, _MAX_BYTES), page.size
    try:
        size = movie_size(movie)
    except ValueError as error:
        raise BadInputError(f"{path}: {error}. Give a whole copy of {page.name}'s .swf file.") from None
    if size != (width, height):
        raise BadInputError(
            f"{path} is not {page.name}: its picture is {size[0]}x{size[1]}, not {width}x{height}."
        )
    ours = resources.files(__package__)
    html = Template((ours / "page.html").read_text("utf-8")).substitute(width=width, height=height)
    own = {PAGE: html.encode(), "player.js": (ours / "player.js").read_bytes(), "game.swf": movie}
    ruffle = files_under(find_ruffle())
    return lambda name: own.get(name) or ruffle(name)


def movie_size(data: bytes) -> tuple[int, int]:
    """Return the width and height in pixels. Raise ValueError for anything but a whole Flash file."""
    if data[:3] not in (b"FWS", b"CWS", b"ZWS"):
        raise ValueError("not a Flash file")
    length = int.from_bytes(data[4:_HEADER_BYTES], "little") - _HEADER_BYTES
    if length > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB")
    body = _unpacked(data, length) if length > 0 else b""
    if not body or len(body) < length:
        raise ValueError("the Flash file is damaged or cut short")
    # Five bits give the width of the next four numbers: left, right, top and bottom.
    bits = int.from_bytes(body[: _RECTANGLE_BITS // 8].ljust(_RECTANGLE_BITS // 8, b"\0"))
    each = body[0] >> 3
    left, right, top, bottom = (bits >> (_RECTANGLE_BITS - 5 - n * each) & (2**each - 1) for n in range(1, 5))
    return (right - left) // _TWIPS_PER_PIXEL, (bottom - top) // _TWIPS_PER_PIXEL


def _unpacked(data: bytes, length: int) -> bytes:
    try:
        if data.startswith(b"CWS"):
            return zlib.decompressobj().decompress(data[_HEADER_BYTES:], length)
        if data.startswith(b"ZWS"):
            # Flash leaves out the length that an LZMA stream has after its five bytes of settings.
            return lzma.LZMADecompressor(lzma.FORMAT_ALONE).decompress(
                data[12:17] + b"\xff" * 8 + data[17:], length
            )
    except (zlib.error, lzma.LZMAError):
        return b""
    return data[_HEADER_BYTES:]
