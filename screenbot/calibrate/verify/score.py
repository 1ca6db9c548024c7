"""Check the score's readings against independent ones: Tesseract's, PP-OCR's, the recogniser's and time's."""

import itertools
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from screenbot.calibrate.verify import readings
from screenbot.calibrate.verify.finding import Finding, Verdict
from screenbot.calibrate.verify.trials import Look, Trial, Trials
from screenbot.spec.errors import NotFoundError
from screenbot.spec.images import Pixels
from screenbot.spec.sensors.state import DigitsSpec, NumberSpec
from screenbot.store.failures import save_failure
from screenbot.vision.images import grey
from screenbot.vision.number_line import Wanted
from screenbot.vision.numbers import numbers_in
from screenbot.vision.ocr import read_print
from screenbot.vision.recogniser import recognise
from screenbot.vision.text import read_line

_SAMPLES = 5
_CONFIRMED_SHARE = 0.6
_LEAST_COUNTED = 4
_PRINT_HEIGHT = 48


def check_score(trials: Trials, games: Sequence[Trial]) -> Finding:
    """Check that the score is read and changes, and that a second reading of its text agrees."""
    finding = readings.check_score(trials.calibration, [step for game in games for step in game.steps])
    name = (trials.calibration.score or "").partition(".")[0]
    spec = trials.calibration.sensors.get(name)
    best = max(games, key=lambda game: len(_lasting(game.looks)))
    if (
        finding.verdict == "failed"
        or not isinstance(spec, NumberSpec | DigitsSpec)
        or not _lasting(best.looks)
    ):
        return finding
    verdict, detail, look = compare_readings(spec, best.looks)
    finished = [game for game in games if game.end]
    if unread := [game for game in finished if game.score is None and game.looks]:
        verdict = "failed" if verdict == "failed" or len(unread) == len(finished) else "warning"
        detail, look = (
            f"it could not be read at the end of {len(unread)} of {len(finished)} games",
            unread[0].looks[-1],
        )
    if verdict == "ok":
        return Finding("score", finding.verdict, f"{finding.detail}; {detail}", finding.field)
    picture = save_failure(trials.game.name, "doctor-score", _captioned(look))
    return Finding("score", verdict, detail, f"sensors.{name}", picture)


def compare_readings(spec: NumberSpec | DigitsSpec, looks: Sequence[Look]) -> tuple[Verdict, str, Look]:
    """Return whether other readings confirm those of one game, how, and the look that shows it best."""
    if not (read := _lasting(looks)):
        return "failed", "it was never read in one game", looks[-1]
    samples = [
        read[index] for index in sorted({*np.linspace(0, len(read) - 1, _SAMPLES).round().astype(int)})
    ]
    has_glyphs = isinstance(spec, DigitsSpec) and spec.glyphs
    unconfirmed, witnesses, advice = [], set(), "Calibrate it again, and type the score on a few frames"
    for look in samples:
        found = Wanted().find(recognise(look.picture)) if has_glyphs else None
        recognised = found.value if found else None
        if recognised == look.value:
            witnesses.add("the text recogniser")
            continue
        try:
            by_tesseract = _by_tesseract(spec, look)
        except NotFoundError as error:
            by_tesseract, advice = [], str(error).removesuffix(".")
        if look.value in by_tesseract:
            witnesses.add("Tesseract")
        elif recognised is None and look.value in _by_text_reader(spec, look):
            witnesses.add("PP-OCR")
        elif recognised is not None:
            return "failed", f"it read {look.value:g} where the text recogniser reads {recognised:g}", look
        else:
            unconfirmed.append(look)
    confirmed = len(samples) - len(unconfirmed)
    if confirmed >= _CONFIRMED_SHARE * len(samples):
        return (
            "ok",
            f"{confirmed} of {len(samples)} readings agree with {' or '.join(sorted(witnesses))}",
            samples[-1],
        )
    values = [look.value or 0 for look in read]
    # Misread digits would make a rising score fall.
    if values[0] == 0 and values == sorted(values):
        is_enough = len(set(values)) >= _LEAST_COUNTED or set(values) == {0}
        return (
            "ok" if is_enough else "warning",
            "no reader confirms it, but it starts at 0 and never falls",
            samples[-1],
        )
    return "failed", f"no second reading agrees with its {unconfirmed[-1].value:g}. {advice}", unconfirmed[-1]


def _lasting(looks: Sequence[Look]) -> list[Look]:
    """Return a look at each value in turn, without the passing misreadings that an episode would ignore."""
    groups = [
        list(group) for value, group in itertools.groupby(looks, lambda look: look.value) if value is not None
    ]
    lasting = [group for group in groups if len(group) > 1]
    return [group[-1] for group in (lasting if 2 * len(lasting) >= len(groups) else groups)]


def _values_in(text: str, spec: NumberSpec | DigitsSpec) -> list[float]:
    decimal = spec.decimal if isinstance(spec, NumberSpec) else None
    return [number.value for number in numbers_in(text, decimal)]


def _by_text_reader(spec: NumberSpec | DigitsSpec, look: Look) -> list[float]:
    return _values_in(read_line(look.picture).text, spec)


def _by_tesseract(spec: NumberSpec | DigitsSpec, look: Look) -> list[float]:
    """Return the numbers that Tesseract reads in several views, up to the first that has the look's."""
    values: list[float] = []
    for picture, characters in itertools.product(_as_print(look.picture), ("", "0123456789.,")):
        values += _values_in(read_print(picture, characters), spec)
        if look.value in values:
            break
    return values


def _as_print(picture: Pixels) -> Iterator[Pixels]:
    """Yield a line at the size of print: in grey, then its lightest shades as black, then its darkest."""
    zoom = _PRINT_HEIGHT / len(picture)
    large = cv2.resize(grey(picture), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    yield large
    darkest, lightest = int(large.min()), int(large.max())
    for ink in (lightest, darkest):
        is_paper = abs(large.astype(int) - ink) > (lightest - darkest) / 3
        yield np.pad(255 * is_paper.view(np.uint8), _PRINT_HEIGHT // 4, constant_values=255)


def _captioned(look: Look) -> Pixels:
    large = cv2.resize(look.picture, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
    canvas = np.pad(large, ((0, 30), (0, max(0, 240 - large.shape[1])), (0, 0)))
    caption = "not read" if look.value is None else f"read as {look.value:g}"
    return cv2.putText(canvas, caption, (4, len(canvas) - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255))
