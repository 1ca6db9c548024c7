"""Finding and reading any text, with the PP-OCR models that RapidOCR's package holds.

The models run directly on ONNX Runtime, on one thread, so nothing is ever downloaded or logged.
"""

import functools
import importlib.util
import math
import os
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from screenbot.spec.errors import NotFoundError
from screenbot.spec.images import Pixels
from screenbot.spec.system import install_advice

LOOKALIKES = {"0": "Oo\u25cb", "1": "Il|"}
"""The characters that the recogniser may take a digit for, when no word surrounds it."""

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


class TextBox(NamedTuple):
    text: str
    box: tuple[int, int, int, int]
    """Left, top, width and height."""
    confidence: float


def read_line(picture: Pixels, characters: str = "") -> Line:
    """Read a grey or RGB picture of one line of text. This takes about 10 ms for a short word.

    With `characters`, the text is known to consist of those alone.
    """
    height, width = picture.shape[:2]
    if not height or not width:
        return Line("", (), ())
    columns = min(max(round(width * _LINE_HEIGHT / height), 8), _WIDEST_LINE)
    scaled = _resized(picture, columns, _LINE_HEIGHT)
    padded = cv2.copyMakeBorder(scaled, 0, 0, 0, max(-columns % 8, 48 - columns), cv2.BORDER_REPLICATE)
    probabilities = _run("rec", padded)
    alphabet = _alphabet()
    if characters:
        probabilities = probabilities[:, _classes(characters)] + 1e-12
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        alphabet = ["", *characters]
    best = probabilities.argmax(axis=1)
    if not characters:
        # Doubt between characters that look the same says nothing about the picture.
        for group in (_classes(digit + others)[1:] for digit, others in LOOKALIKES.items()):
            probabilities[:, group] = probabilities[:, group].sum(axis=1, keepdims=True)
    # The output repeats a character over neighbouring steps, and class 0 separates characters.
    spans = np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1)
    spans = [span for span in spans if best[span[0]]]
    step = padded.shape[1] / len(best) * width / columns
    return Line(
        "".join(alphabet[best[span[0]]] for span in spans),
        tuple(float(probabilities[span, best[span]].max()) for span in spans),
        tuple(float(span.mean() + 0.5) * step for span in spans),
    )


def find_text(picture: Pixels) -> list[TextBox]:
    """Find and read each level line of text in a grey or RGB picture, from the top down."""
    found = []
    for left, top, width, height in find_lines(picture):
        line = read_line(picture[top : top + height, left : left + width])
        if line.text.strip():
            found.append(TextBox(line.text.strip(), (left, top, width, height), line.confidence))
    return found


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
def _classes(characters: str) -> list[int]:
    return [0, *map(_alphabet().index, characters)]


def load_runtime() -> Any:
    """Import onnxruntime, which is slow, and which most games never need."""
    # Otherwise the import itself writes a device's id, and queues reports. Later is too late.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        # On Windows it needs Microsoft's C++ runtime, which a new installation may lack.
        raise NotFoundError(
            f"The text recogniser's runtime does not load ({error}). {install_advice('onnxruntime')}"
        ) from None
    return onnxruntime


@functools.cache
def _session(model: str) -> Any:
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
    onnxruntime = load_runtime()
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # The arena would keep the memory of the largest picture for the life of each worker.
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(str(files[-1]), options, providers=["CPUExecutionProvider"])
