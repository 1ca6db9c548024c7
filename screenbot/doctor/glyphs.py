"""Learn a game's digits again from the user's screen, which may render them differently."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from screenbot.calibrate.verify.finding import Finding
from screenbot.env.episode import Episode, Limits
from screenbot.policies.factory import build_policy
from screenbot.sensors.base import Context, Masker
from screenbot.sensors.digits import Digits
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, EpisodeInterruptedError, NotFoundError
from screenbot.spec.images import decode, encode_png
from screenbot.spec.protocols import NO_ACTION, Mask, Needs, Stage
from screenbot.spec.sensors.state import DigitsSpec
from screenbot.store import bundled
from screenbot.store.files import write_atomically
from screenbot.store.games import CALIBRATION_FILE, USER_CALIBRATIONS
from screenbot.store.genomes import load_genome
from screenbot.store.outputs import may_write, write_output
from screenbot.vision.digits import Font, first_number, split_glyphs
from screenbot.vision.images import grey
from screenbot.vision.ocr import glyph_strip, learn_font, read_text

_PLAY_SECONDS = 15
_MOST_LINES = 30
# Tesseract also makes errors, so glyphs are kept if they agree with it nearly as often as new ones.
_GOOD_ENOUGH = 0.8


def check_glyphs(game: Game, folder: Path, stage: Stage) -> Iterator[Finding]:
    """Play a little and compare the score's glyphs with Tesseract. Save new ones if they read far better."""
    name = (game.calibration.score or "").partition(".")[0]
    spec = game.calibration.sensors.get(name)
    if isinstance(spec, DigitsSpec) and spec.glyphs:
        try:
            yield relearn(game, folder, spec, _lines_in_play(game, spec, stage))
        except (NotFoundError, EpisodeInterruptedError) as cause:
            yield Finding("glyphs", "warning", f"not checked: {str(cause).rstrip('.')}")


def relearn(game: Game, folder: Path, spec: DigitsSpec, lines: Sequence[Mask]) -> Finding:
    assert spec.glyphs
    numbers = [first_number(read_text(line, spec.characters)) for line in lines]
    known = [(line, number) for line, number in zip(lines, numbers, strict=True) if number is not None]
    if not known:
        return Finding("glyphs", "warning", "not checked: Tesseract sees no number in the score's area")

    def agreement(strip: Mask) -> int:
        font = Font(strip, spec.characters)
        return sum(first_number(font.read(line, spec.pitch)) == number for line, number in known)

    strip = grey(decode(game.files[spec.glyphs])) > 127
    before = agreement(strip)
    if before < _GOOD_ENOUGH * len(known):
        learnt = learn_font(lines, spec.characters, spec.pitch)
        strip = _replaced(strip, spec.characters, learnt)
        if before < _GOOD_ENOUGH * (after := agreement(strip)):
            path = _save(game, folder, spec.glyphs, strip)
            detail = f"learnt {''.join(learnt)} again, into {path}. They read {after} of {len(known)} scores"
            return Finding("glyphs", "ok", f"{detail}, where the old ones read {before}")
    detail = f"they agree with Tesseract on {before} of {len(known)} scores"
    return Finding("glyphs", "ok" if before >= _GOOD_ENOUGH * len(known) else "warning", detail)


def _lines_in_play(game: Game, spec: DigitsSpec, stage: Stage) -> list[Mask]:
    """Return distinct masks of the score. The game's genome plays, as random keys show few digits."""
    calibration, genome = game.calibration, None
    with contextlib.suppress(BadInputError):
        genome = load_genome(None, game)[1]
    policy = build_policy(genome, calibration) if genome else None
    observed = [each.value for each in genome.sensors] if genome else []
    sensor = Digits(spec, Context(game, {spec.mask: Masker(calibration.mask(spec.mask))}))
    episode, lines = Episode(game, stage, Needs((*observed, calibration.score or ""))), {}
    observation = episode.reset(1, Limits(_PLAY_SECONDS))
    while not episode.end:
        line = sensor.mask(episode.frame)
        lines[line.tobytes()] = line
        observation = episode.step(policy.act(observation) if policy else NO_ACTION).observation
    seen = list(lines.values())
    # The samples are spaced by the golden ratio, as an even stride could always hit the same last digit.
    places = {int(n * 0.618 % 1 * len(seen)) for n in range(_MOST_LINES)}
    return seen if len(seen) <= _MOST_LINES else [seen[place] for place in sorted(places)]


def _replaced(strip: Mask, characters: str, learnt: dict[str, Mask]) -> Mask:
    """Return the strip with the learnt glyphs in place of its own, in the order of `characters`."""
    # A glyph in two pieces would shift all the later ones.
    whole = {character: glyph for character, glyph in learnt.items() if len(split_glyphs(glyph)) == 1}
    glyphs = [whole.get(each, old) for each, old in zip(characters, split_glyphs(strip), strict=True)]
    height = max(map(len, glyphs))
    return glyph_strip(
        cv2.resize(glyph.astype(np.uint8), (glyph.shape[1], height), interpolation=cv2.INTER_NEAREST) > 0
        for glyph in glyphs
    )


def _save(game: Game, folder: Path, image: str, strip: Mask) -> Path:
    """Save the glyphs and back up the old ones. A bundled game is extended in `./calibration`."""
    if folder.resolve().parent == bundled.CALIBRATIONS.resolve():
        folder = USER_CALIBRATIONS / game.name
    if not (folder / CALIBRATION_FILE).exists():
        write_atomically(folder / CALIBRATION_FILE, f'version = 1\nextends = "{game.name}"\n'.encode())
    path = folder / image
    if not may_write(path, "png"):
        backups = (
            path.with_suffix(f".before{number if number > 1 else ''}.png") for number in itertools.count(1)
        )
        path.rename(next(each for each in backups if not each.exists()))
    write_output(path, "png", encode_png(strip.astype(np.uint8) * 255))
    return path
