"""Reading text with Tesseract, which is slow. It checks the score, and labels a font's glyphs again."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import cv2
import numpy as np

from screenbot.spec.errors import NotFoundError
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Mask
from screenbot.spec.system import find_tesseract, install_advice
from screenbot.vision.digits import split_glyphs

_LINE_HEIGHT = 36
_GLYPH_GAP = 3


def read_print(picture: Pixels, characters: str = "") -> str:
    """Read a grey picture of one line. With `characters`, the text is known to consist of those alone."""
    import pytesseract

    if not (program := find_tesseract()):
        advice = install_advice("tesseract")
        raise NotFoundError(f"Tesseract was not found, and it is needed to check the score. {advice}")
    pytesseract.pytesseract.tesseract_cmd = program
    allowed = "".join(sorted(each for each in set(characters) if each.isalnum() or each in ".,-"))
    text: str = pytesseract.image_to_string(
        picture, config="--psm 7" + f" -c tessedit_char_whitelist={allowed}" * bool(allowed)
    )
    return text.strip()


def read_text(mask: Mask, characters: str) -> str:
    """Read a mask of one line, without its spaces."""
    if not mask.any():
        return ""
    cells = mask.astype(np.uint8)
    left, top, width, height = cv2.boundingRect(cells)
    page = 255 - 255 * cells[top : top + height, left : left + width]
    zoom = _LINE_HEIGHT / height
    large = cv2.resize(page, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return "".join(read_print(np.pad(large, _LINE_HEIGHT // 2, constant_values=255), characters).split())


def learn_font(
    lines: Iterable[Mask], characters: str = "0123456789.-", pitch: int | None = None
) -> dict[str, Mask]:
    """Return a glyph for each character that Tesseract reads in the lines, chosen by majority vote."""
    votes: defaultdict[tuple[tuple[int, ...], bytes], Counter[str]] = defaultdict(Counter)
    for line in lines:
        glyphs, text = split_glyphs(line, pitch), read_text(line, characters)
        if len(glyphs) == len(text):
            for glyph, character in zip(glyphs, text, strict=True):
                votes[glyph.shape, glyph.tobytes()][character] += 1
    font: dict[str, Mask] = {}
    for (shape, cells), tally in sorted(votes.items(), key=lambda vote: -vote[1].most_common(1)[0][1]):
        font.setdefault(tally.most_common(1)[0][0], np.frombuffer(cells, np.bool_).reshape(shape))
    return dict(sorted(font.items()))


def glyph_strip(glyphs: Iterable[Mask]) -> Mask:
    """Join glyphs in a row, as a calibration stores them."""
    glyphs = list(glyphs)
    height = max(len(glyph) for glyph in glyphs)
    return np.hstack([np.pad(glyph, ((0, height - len(glyph)), (0, _GLYPH_GAP))) for glyph in glyphs])
