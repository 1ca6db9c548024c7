"""Reads a page's text, and says what its words suggest. A suggestion is always tested by playing."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

import cv2

from screenbot.calibrate.frame_log import Rectangle, cut
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import KEYS
from screenbot.vision.text import Line, find_lines, read_line

# The recogniser often drops spaces, so these match text from which all spaces are removed.
STARTING = re.compile(r"start|play|begin|newgame|continue|ready|^go!?$|^ok$|easy|normal|1p|jouer|jugar|开始")
ENDING = re.compile(
    r"g.meo.er|ga.eover|again|retry|restart|replay|youlos|youdie|youaredead|youwin|youwon|time.?s?up|"
    r"finalscore|gameend|theend|crashed|defeat|结束"
)
AGAIN = re.compile(r"again|retry|restart|replay|newgame|play|start|continue")
LEAVING = re.compile(r"share|tweet|twitter|facebook|google|store|download|github|sign|login|buy|donate|http")
NOT_PLAYING = re.compile(r"pause|mute|sound|music|restart|reset|newgame|quit|menu|help|fullscreen|debug")
AIMING = re.compile(r"mouse|cursor")

_KEY_NAMES = re.compile(
    r"""(?:press|hit|push|key|use)\W*(?:the\W+)?(?P<after>[a-z0-9])(?:\b|(?=to|for))
      | (?<![a-z0-9'])['"\[(<]?(?P<before>[a-z])['"\])>]?\s*(?:key|to\b|for\b|[-:=/,]|and\b|or\b)
      | (?:[:=/,]|\band|\bor)\s*['"\[(<]?(?P<last>[a-z])\b
      | (?P<word>space|enter|return)""",
    re.VERBOSE,
)
_MOST_LINES = 60
_GROUND_SIDE = 31
_FAINT_GAIN = 2.5


class Text(NamedTuple):
    box: Rectangle
    line: Line

    @property
    def squeezed(self) -> str:
        return "".join(self.line.text.lower().split())

    @property
    def is_wordy(self) -> bool:
        return sum(map(str.isalpha, self.line.text)) >= 3

    def says(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(self.squeezed))

    def part(self, start: int, end: int) -> Rectangle:
        """Return the box of some of the characters."""
        (left, top, width, height), centres = self.box, self.line.centres
        first = round((centres[start - 1] + centres[start]) / 2) if start else 0
        last = round((centres[end - 1] + centres[end]) / 2) if end < len(centres) else width
        return left + first, top, max(1, min(last, width) - first), height

    def words_box(self) -> Rectangle:
        """Return the box of the longest run without digits, as numbers differ from game to game."""
        runs = re.finditer(r"\D+", self.line.text)
        longest = max(runs, key=lambda run: len(run[0]), default=None)
        return self.part(*longest.span()) if longest else self.box


class Recogniser:
    """Reads text, and never the same pixels twice."""

    def __init__(self) -> None:
        self._lines: dict[bytes, Line] = {}
        self._boxes: dict[bytes, list[Rectangle]] = {}
        self.searches = self.readings = 0

    def read(self, picture: Pixels) -> Line:
        if (key := _key(picture)) not in self._lines:
            self.readings += 1
            self._lines[key] = read_line(picture)
        return self._lines[key]

    def find(self, picture: Pixels, within: Rectangle | None = None, *, faint: bool = False) -> list[Text]:
        """Return the lines of text in a grey picture. With `faint`, search it with its contrast raised."""
        part, (x, y) = (cut(picture, within), within[:2]) if within else (picture, (0, 0))
        searched = _dark_on_white(part) if faint else part
        if (key := _key(searched)) not in self._boxes:
            self.searches += 1
            self._boxes[key] = find_lines(searched)[:_MOST_LINES]
        texts = (Text((x + b[0], y + b[1], b[2], b[3]), self.read(cut(part, b))) for b in self._boxes[key])
        return [text for text in texts if text.squeezed]


def named_keys(texts: Iterable[Text]) -> list[str]:
    """Return the keys that the texts seem to name."""
    matches = (match for text in texts for match in _KEY_NAMES.finditer(text.line.text.lower()))
    names = (match[match.lastgroup or 0].replace("return", "enter") for match in matches)
    return list(dict.fromkeys(name for name in names if name in KEYS))


def keys_named_for(purpose: re.Pattern[str], texts: Iterable[Text]) -> list[str]:
    """Return the keys that are named in the same clause as a purpose."""
    clauses = (
        text._replace(line=text.line._replace(text=clause))
        for text in texts
        for clause in re.split(r"[,;|]|\.\s", text.line.text)
    )
    return named_keys(clause for clause in clauses if clause.says(purpose))


def _dark_on_white(picture: Pixels) -> Pixels:
    detail = cv2.absdiff(picture, cv2.medianBlur(picture, _GROUND_SIDE))
    return cv2.bitwise_not(cv2.convertScaleAbs(detail, alpha=_FAINT_GAIN))


def _key(picture: Pixels) -> bytes:
    return hashlib.blake2b(repr(picture.shape).encode() + picture.tobytes(), digest_size=16).digest()
