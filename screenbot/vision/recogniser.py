"""The small network that finds the characters in a line with a number. `training/recogniser` makes it."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from screenbot.spec.images import Pixels
from screenbot.vision.runtime import damaged_model, open_model

MODEL = Path(__file__).with_suffix(".onnx")
HEIGHT = 24
"""The network reads a line at this height. It says for each column whether a character's middle is there."""
COLUMNS_PER_CLASS = 2

# Besides digits, Latin letters and some signs, the network knows these.
OTHER = "#"
"""Any other letter or sign."""
ICON = "*"
COVERED = "?"
"""A character of which too little shows."""

_WIDEST = 2048
_LEAST_PROBABILITY = 0.02
_MOST_OPTIONS = 3


class Mark(NamedTuple):
    """A place in a line at which a character may stand."""

    column: float
    options: list[tuple[str, float]]
    """What it may be, each with its probability and the likeliest first. "" is for no character at all."""
    rows: tuple[float, float]
    """The top and the bottom of a digit here."""

    @property
    def character(self) -> str:
        return self.options[0][0]


def recognise(picture: Pixels) -> list[Mark]:
    """Return the marks in a grey or RGB picture of one line, from left to right."""
    from scipy.signal import find_peaks  # It is slow to import.

    session, alphabet = load_recogniser()
    small = to_input_size(picture)
    presence, classes, rows = session.run(None, {"picture": small})
    # A peak's prominence is the probability of a character of its own. The slope breaks ties between peaks.
    sloped = np.concatenate([[0], presence + np.linspace(0, 1e-6, len(presence)), [0]])
    peaks, found = find_peaks(sloped, prominence=_LEAST_PROBABILITY)
    cells = (peaks - 1) // COLUMNS_PER_CLASS
    columns = (peaks - 0.5) * picture.shape[1] / small.shape[1]
    likeliest = np.argsort(-classes[cells])[:, :_MOST_OPTIONS]
    shares = np.take_along_axis(classes[cells], likeliest, axis=1)
    marks = []
    for column, present, indices, row, (top, bottom) in zip(
        *(each.tolist() for each in (columns, found["prominences"], likeliest, shares, rows[cells])),
        strict=True,
    ):
        options = [(alphabet[index], present * share) for index, share in zip(indices, row, strict=True)]
        options += [(OTHER, present * (1 - sum(row))), ("", 1 - present)]
        marks.append(Mark(column, ranked(options), (top * len(picture), bottom * len(picture))))
    return marks


def ranked(options: list[tuple[str, float]]) -> list[tuple[str, float]]:
    """Return the options that are worth a look, the likeliest first."""
    kept = sorted((each for each in options if each[1] >= _LEAST_PROBABILITY), key=lambda each: -each[1])
    total = sum(probability for _, probability in kept)
    return [(character, probability / total) for character, probability in kept]


def to_input_size(picture: Pixels) -> Pixels:
    height, width = picture.shape[:2]
    columns = min(_WIDEST, 4 * max(1, round(width * HEIGHT / height / 4)))
    method = cv2.INTER_AREA if height > HEIGHT else cv2.INTER_LINEAR
    small = cv2.resize(np.ascontiguousarray(picture), (columns, HEIGHT), interpolation=method)
    return small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)


@functools.cache
def load_recogniser(path: Path = MODEL) -> tuple[Any, str]:
    """Return the network and its alphabet."""
    session = open_model(path)
    alphabet = session.get_modelmeta().custom_metadata_map.get("alphabet", "")
    inputs = [(each.name, each.shape[::2]) for each in session.get_inputs()]
    if inputs == [("picture", [HEIGHT, 3])]:
        outputs = session.run(None, {"picture": np.zeros((HEIGHT, 8, 3), np.uint8)})
        cells = 8 // COLUMNS_PER_CLASS
        if [each.shape for each in outputs] == [(8,), (cells, len(alphabet)), (cells, 2)]:
            return session, alphabet
    raise damaged_model(path, "does not have the recogniser's shape")
