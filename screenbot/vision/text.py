"""Finding and reading the words on a page, with the PP-OCR models that RapidOCR's package holds."""

import functools
import importlib.util
import math
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.errors import NotFoundError
from screenbot.spec.images import Pixels
from screenbot.vision.runtime import open_model

_LINE_HEIGHT = 48
_WIDEST_LINE = 1600
_DETECTOR_STRIDE = 32
_DETECTOR_SIDES = (640, 1280)
_TEXT_LIKELIHOOD = 0.3
_BOX_LIKELIHOOD = 0.5
# The detector marks a line's core, which is smaller than the line by this multiple of area over perimeter.
_CORE_GROWTH = 1.6


class Line(NamedTuple):
    """One line of recognised text."""

    text: str
    confidences: tuple[float, ...]
    """The probability of each character."""
    centres: tuple[float, ...]
    """Roughly the column of the picture on which each character lies."""

    @property
    def confidence(self) -> float:
        """The probability of the least certain character that is not a space."""
        pairs = zip(self.text, self.confidences, strict=True)
        return min((each for character, each in pairs if character != " "), default=0.0)


def read_line(picture: Pixels) -> Line:
    """Read a grey or RGB picture of one line of text. This takes about 10 ms for a short word."""
    height, width = picture.shape[:2]
    if not height or not width:
        return Line("", (), ())
    columns = min(max(round(width * _LINE_HEIGHT / height), 8), _WIDEST_LINE)
    scaled = _resized(picture, columns, _LINE_HEIGHT)
    padded = cv2.copyMakeBorder(scaled, 0, 0, 0, max(-columns % 8, 48 - columns), cv2.BORDER_REPLICATE)
    probabilities = _run("rec", padded)
    alphabet = _alphabet()
    best = probabilities.argmax(axis=1)
    # The output repeats a character over neighbouring steps, and class 0 separates characters.
    spans = np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1)
    spans = [span for span in spans if best[span[0]]]
    step = padded.shape[1] / len(best) * width / columns
    return Line(
        "".join(alphabet[best[span[0]]] for span in spans),
        tuple(float(probabilities[span, best[span]].max()) for span in spans),
        tuple(float(span.mean() + 0.5) * step for span in spans),
    )


def find_lines(picture: Pixels) -> list[tuple[int, int, int, int]]:
    """Return a box round each line of text, from the top down, without reading it."""
    height, width = picture.shape[:2]
    longest = max(height, width)
    zoom = min(float(np.clip(longest, *_DETECTOR_SIDES)) / longest, 3)
    columns, rows = (
        max(1, round(side * zoom / _DETECTOR_STRIDE)) * _DETECTOR_STRIDE for side in (width, height)
    )
    likelihood = _run("det", _resized(picture, columns, rows))[0]
    cores = cv2.dilate((likelihood > _TEXT_LIKELIHOOD).view(np.uint8), np.ones((2, 2), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cores)
    boxes = []
    for label, (x, y, w, h, _) in enumerate(stats[1:].tolist(), start=1):
        within = np.s_[y : y + h, x : x + w]
        if min(w, h) < 3 or likelihood[within][labels[within] == label].mean() < _BOX_LIKELIHOOD:
            continue
        margin = _CORE_GROWTH * w * h / (2 * (w + h))
        left, top = max(0, int((x - margin) * width / columns)), max(0, int((y - margin) * height / rows))
        right = min(width, math.ceil((x + w + margin) * width / columns))
        bottom = min(height, math.ceil((y + h + margin) * height / rows))
        boxes.append((left, top, right - left, bottom - top))
    return sorted(boxes, key=lambda box: (box[1], box[0]))


def _resized(picture: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if height < len(picture) else cv2.INTER_LINEAR
    return cv2.resize(np.ascontiguousarray(picture), (width, height), interpolation=method)


def _run(model: str, picture: Pixels) -> NDArray[np.float32]:
    bgr = np.stack([picture] * 3) if picture.ndim == 2 else picture.transpose(2, 0, 1)[::-1]
    session = _session(model)
    inputs = {session.get_inputs()[0].name: bgr[None].astype(np.float32) / 127.5 - 1}
    return np.asarray(session.run(None, inputs)[0][0], np.float32)


@functools.cache
def _alphabet() -> list[str]:
    return ["", *_session("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


@functools.cache
def _session(model: str) -> Any:
    return open_model(model_file(model))


def model_file(model: str) -> Path:
    package = importlib.util.find_spec("rapidocr")
    files = (
        sorted(Path(package.origin).parent.glob(f"models/*_{model}_*.onnx"))
        if package and package.origin
        else []
    )
    if not files:
        raise NotFoundError(
            "The text recogniser's models were not found. Reinstall them: pip install rapidocr"
        )
    return files[-1]
