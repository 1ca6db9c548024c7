"""Reads a page's text, and says what its words suggest. A suggestion is always tested by playing."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from screenbot.calibrate import boxes
from screenbot.calibrate.frame_log import Rectangle, cut
from screenbot.spec.geometry import holds
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import KEYS
from screenbot.vision.text import Line, find_lines, read_line

Pattern = re.Pattern[str]

# The recogniser often drops spaces, so these match text from which all spaces are removed.
STARTING = re.compile(r"start|play|begin|newgame|continue|ready|^go!?$|^ok$|easy|normal|1p|jouer|jugar|开始")
LOSING = re.compile(
    r"g.me[o0d].er|ga.eover|^o[uv]er$|youlos|youdie|you.?a?redead|time.?s?up|crashed|defeat|失败|结束"
)
WINNING = re.compile(r"youwin|youwon|victory|congrat|finished|solved")
ENDING = re.compile(
    f"{LOSING.pattern}|{WINNING.pattern}|again|retry|restart|replay|finalscore|gameend|theend"
)
RESUMING = re.compile(r"continue|resume|next|level|stage|wave|pause|serve|ready")
AGAIN = re.compile(r"again|retry|restart|replay|newgame|play|start|continue")
LEAVING = re.compile(r"share|tweet|twitter|facebook|google|store|download|github|sign|login|buy|donate|http")
NOT_PLAYING = re.compile(r"pause|mute|sound|music|restart|reset|newgame|quit|menu|help|fullscreen|debug")
SWITCHING = re.compile(r"^(un)?(pause|mute)|^sound|^music|^fullscreen")

# These match the letters of a number's label.
SCORE = re.compile(r"sc[o0]re|p[o0]ints|pts|punkte|punt[oi]|pontos|очки|счет|得分|分数")
OFTEN_A_SCORE = re.compile(r"rows|lines|dist|coins|length|apples|food|kills|hits|caught|height|^m$")
SELDOM_A_SCORE = re.compile(r"time|^sec|level|lvl|stage|wave|round|moves|speed|combo|miss")
NEVER_A_SCORE = re.compile(
    r"best|high|^hi$|^hisc|^top|record|max|fps|^ms$|lives|life|health|^hp|fuel|ammo|online|next|version|^v$"
    r"|computer|^cpu|^ai$|opponent|enemy$|rival"
)
EFFORT = re.compile(r"time|^sec|moves|strokes|turns|tries|attempts|clicks|flips")
LOWEST_WINS = re.compile(r"fastest|quickest|lowest|fewest|asfastas|complete|" + WINNING.pattern)
LONGEST_WINS = re.compile(r"surviv|aslongas|longest|" + LOSING.pattern)

_KEY_NAMES = re.compile(
    r"""(?:press|hit|push|key|use)\W*(?:the\W+)?(?P<after>[a-z0-9])(?:\b|(?=to|for))
      | (?<![a-z0-9'])['"\[(<]?(?P<before>[a-z])['"\])>]?\s*(?:key|to\b|for\b|[-:=/,]|and\b|or\b)
      | (?:[:=/,]|\band|\bor)\s*['"\[(<]?(?P<last>[a-z])\b
      | (?P<word>space|enter|return)""",
    re.VERBOSE,
)
_MOST_LINES = 60


class Text(NamedTuple):
    box: Rectangle
    line: Line

    @property
    def squeezed(self) -> str:
        return "".join(self.line.text.lower().split())

    @property
    def is_wordy(self) -> bool:
        """A row of like sprites is read too, as one character over and over."""
        letters = Counter(filter(str.isalpha, self.line.text))
        return letters.total() >= 3 and max(letters.values()) <= max(2, letters.total() / 2)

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


class TextReader:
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

    def find(self, picture: Pixels, within: Rectangle | None = None) -> list[Text]:
        """Return the lines of text in a grey picture that lie `within` a box."""
        if (key := _key(picture)) not in self._boxes:
            self.searches += 1
            self._boxes[key] = find_lines(picture)[:_MOST_LINES]
        lines = [box for box in self._boxes[key] if not within or holds(within, boxes.centre(box))]
        texts = (Text(box, self.read(cut(picture, box))) for box in lines)
        return [text for text in texts if text.squeezed]

    def find_joined(self, picture: Pixels, within: Rectangle) -> list[Text]:
        """Return the lines as `find` does, with those joined that it split, as it may "High score"."""
        texts: list[Text] = []
        for text in sorted(self.find(picture, within), key=lambda each: each.box):
            if before := next((each for each in texts if _runs_into(each, text)), None):
                texts.remove(before)
                box = boxes.around(before.box, text.box)
                text = Text(box, self.read(cut(picture, box)))
            texts.append(text)
        return [text for text in texts if text.squeezed]


def _runs_into(one: Text, other: Text) -> bool:
    """Return whether a word ends where another begins, in the same row."""
    (left, top, width, height), (other_left, _, _, other_height) = one.box, other.box
    is_in_row = top <= boxes.centre(other.box)[1] < top + height and 0.7 < height / other_height < 1.4
    are_words = one.squeezed[-1:].isalpha() and other.squeezed[:1].isalpha()
    return are_words and is_in_row and abs(other_left - left - width) <= height / 2


def with_zeros(text: str) -> str:
    """Return a text in which each letter O that stands where a number would is a zero."""
    return re.sub(r"(?<![A-Za-z])[\dOo]+(?![A-Za-z])", lambda run: re.sub("[Oo]", "0", run[0]), text)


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


def _key(picture: Pixels) -> bytes:
    return hashlib.blake2b(repr(picture.shape).encode() + picture.tobytes(), digest_size=16).digest()
