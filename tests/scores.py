"""Draws scores in several styles, and reads them with a calibration's sensor."""

import functools
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from screenbot.calibrate.draft import Draft, Start
from screenbot.calibrate.score import put_score, score_sensor
from screenbot.sensors.reader import Reader
from screenbot.spec.geometry import View
from screenbot.spec.protocols import Frame
from screenbot.vision.images import sample

SIZE = (400, 200)
BASE = {
    "title": "Scores",
    "size": [*SIZE],
    "source": {"viewport": [*SIZE], "at": [0, 0]},
    "phases": [{"phase": "playing"}],
}
STRIPES = ("#70c5ce", "#ffffff", "#5ee270", "#ded895")


@functools.cache
def font(name, size):
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", f"{name}.ttf"), size)


def drawn(text, step=0, name="DejaVuSans-Bold", size=20, outline=0, stripes=False, stars=False):
    image = Image.new("RGB", SIZE, "#1d3557")
    draw = ImageDraw.Draw(image)
    for index in range(12 * stripes):
        left = (47 * index - 7 * step) % 564 - 60
        draw.rectangle((left, 0, left + 47, 60), STRIPES[index % 4])
    for index in range(12 * stars):
        x, y = 10 + 17 * index, (23 * index + 3 * step) % 90
        draw.rectangle((x, y, x + 1, y + 1), "white")
    draw.text((12, 38), text, "white", font(name, size), "ls", stroke_width=outline, stroke_fill="black")
    return np.asarray(image)


def calibrated(frames, box, **options):
    draft = Draft(Start("scores", BASE))
    put_score(draft, score_sensor(frames, box, **options))
    return draft.game()


def with_sensor(sensor, mask=None, files=None):
    draft = Draft(Start("scores", BASE, files=files or {}))
    draft.put("score", draft.add_sensor("score", sensor, mask) + ".value")
    return draft.game()


def scores_in(game, frames, reader=None, careful=False):
    reader = reader or Reader(game)
    reader.reset()
    plan, view = replace(reader.plan(score=True), careful=careful), View(0, 0, 1, SIZE)
    return [
        reader.read(Frame(0, {area: sample(each, view, area) for area in plan.areas}), plan).score
        for each in frames
    ]
