"""Check the score's readings against independent ones: Tesseract's, the recogniser's and time's."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from screenbot.doctor import readings
from screenbot.doctor.finding import Finding
from screenbot.doctor.trials import Trials
from screenbot.env.episode import Episode, Limits
from screenbot.spec.errors import NotFoundError
from screenbot.spec.geometry import Area
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import Needs, Values
from screenbot.spec.sensors.state import DigitsSpec, NumberSpec
from screenbot.store.failures import save_failure
from screenbot.vision.images import grey
from screenbot.vision.number_line import Wanted
from screenbot.vision.numbers import numbers_in
from screenbot.vision.ocr import read_print
from screenbot.vision.recogniser import recognise

_LONGEST_SECONDS = 20
# The seeds and seconds of further games, for a score that only time can confirm.
_FURTHER_GAMES = ((2, 60), (3, 60), (4, 60))
_SAMPLES = 5
_CONFIRMED_SHARE = 0.6
_LEAST_COUNTED = 4
_PRINT_HEIGHT = 48


class Look(NamedTuple):
    picture: Pixels
    value: float | None


def check_score(trials: Trials, steps: Sequence[Values]) -> Finding:
    """Check that the score is read and changes, and that a second reading of its text agrees."""
    finding = readings.check_score(trials.calibration, steps)
    name = (trials.calibration.score or "").partition(".")[0]
    spec = trials.calibration.sensors.get(name)
    if finding.verdict == "failed" or not isinstance(spec, NumberSpec | DigitsSpec):
        return finding
    first = 1, min(_LONGEST_SECONDS, max(trial.seconds for trial in trials.played) + 1)
    for seed, seconds in (first, *_FURTHER_GAMES):
        looks, final = _play(trials, spec, seed, seconds)
        agreed, detail, look = compare_readings(spec, looks)
        values = [each.value or 0 for each in _lasting(looks)]
        is_too_short = _may_count_up(values) and len(set(values)) < _LEAST_COUNTED
        if agreed or not (is_too_short and isinstance(spec, NumberSpec)):
            break
    if agreed and final is None:
        agreed, detail, look = False, "it could not be read when the game ended", looks[-1]
    if agreed:
        return Finding("score", finding.verdict, f"{finding.detail}; {detail}", finding.field)
    picture = save_failure(trials.game.name, "doctor-score", _captioned(look))
    return Finding("score", "failed", detail, f"sensors.{name}", picture)


def compare_readings(spec: NumberSpec | DigitsSpec, looks: Sequence[Look]) -> tuple[bool, str, Look]:
    """Return whether other readings confirm those of one game, how, and the look that shows it best."""
    if not (read := _lasting(looks)):
        return False, "it was never read in one game", looks[-1]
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
        elif recognised is not None:
            return False, f"it read {look.value:g} where the text recogniser reads {recognised:g}", look
        else:
            unconfirmed.append(look)
    confirmed = len(samples) - len(unconfirmed)
    if confirmed >= _CONFIRMED_SHARE * len(samples):
        return (
            True,
            f"{confirmed} of {len(samples)} readings agree with {' or '.join(sorted(witnesses))}",
            samples[-1],
        )
    if _counts_up([look.value or 0 for look in read]):
        return True, "no reader confirms it, but it starts at 0 and never falls", samples[-1]
    return False, f"no second reading agrees with its {unconfirmed[-1].value:g}. {advice}", unconfirmed[-1]


def _lasting(looks: Sequence[Look]) -> list[Look]:
    """Return a look at each value in turn, without the passing misreadings that an episode would ignore."""
    groups = [
        list(group) for value, group in itertools.groupby(looks, lambda look: look.value) if value is not None
    ]
    lasting = [group for group in groups if len(group) > 1]
    return [group[-1] for group in (lasting if 2 * len(lasting) >= len(groups) else groups)]


def _may_count_up(values: Sequence[float]) -> bool:
    return bool(values) and values[0] == 0 and list(values) == sorted(values)


def _counts_up(values: Sequence[float]) -> bool:
    """Return whether time confirms the values. Misread digits would make a rising score fall."""
    is_enough = len(set(values)) >= _LEAST_COUNTED or set(values) == {0}
    return is_enough and _may_count_up(values)


def _by_tesseract(spec: NumberSpec | DigitsSpec, look: Look) -> list[float]:
    """Return the numbers that Tesseract reads in several views, up to the first that has the look's."""
    values: list[float] = []
    decimal = spec.decimal if isinstance(spec, NumberSpec) else None
    for picture, characters in itertools.product(_as_print(look.picture), ("", "0123456789.,")):
        values += [number.value for number in numbers_in(read_print(picture, characters), decimal)]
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


def _play(
    trials: Trials, spec: NumberSpec | DigitsSpec, seed: int, seconds: float
) -> tuple[list[Look], float | None]:
    """Play one random game, and return its looks at the score and its final score."""
    area, score = Area(*spec.area, colour=True, anchor=spec.anchor), trials.calibration.score or ""
    episode = Episode(trials.game, trials.stage, Needs((score,), {"score": area}))
    observation = episode.reset(seed, Limits(seconds))
    looks: list[Look] = []
    for action in trials.random_keys(seed):
        picture = observation.images["score"]
        look = Look(
            np.ascontiguousarray(picture[:, ::-1] if episode.frame.mirrored else picture),
            observation.values.get(score),
        )
        if episode.end:
            # An ending may show another number, or none.
            looks += [look] * 2 * (not looks or look.value == episode.record().score)
            break
        looks.append(look)
        observation = episode.step(action).observation
    return looks, episode.record().score


def _captioned(look: Look) -> Pixels:
    large = cv2.resize(look.picture, None, fx=3, fy=3, interpolation=cv2.INTER_NEAREST)
    canvas = np.pad(large, ((0, 30), (0, max(0, 240 - large.shape[1])), (0, 0)))
    caption = "not read" if look.value is None else f"read as {look.value:g}"
    return cv2.putText(canvas, caption, (4, len(canvas) - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255))
