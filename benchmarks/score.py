"""Time the `number` sensor on drawn scores, and count its errors: python -m benchmarks.score

Each style is calibrated on the first 100 looks of one game, and then reads 3 other games of 600 looks.
"""

import itertools
import random
import time

from screenbot.sensors.reader import Reader
from screenbot.spec.geometry import View
from screenbot.spec.protocols import Frame
from screenbot.vision.images import sample
from tests.scores import SIZE, calibrated, drawn

LOOKS = 600
# Each style has a format, the chance that the score changes between two looks, and how it is drawn.
STYLES = {
    "changes on every look": ("{}", 1, {"name": "DejaVuSans", "size": 16}),
    "label and commas": ("Score: {:,}", 0.1, {}),
    "11 px serif": ("{}", 0.1, {"name": "DejaVuSerif", "size": 11}),
    "italic": ("{:,}", 0.1, {"name": "DejaVuSerif-BoldItalic"}),
    "outlined, over moving stripes": ("{}", 0.1, {"outline": 2, "stripes": True}),
    "among drifting stars": ("{}", 0.1, {"size": 14, "stars": True}),
}


def game(seed, text, chance, options):
    rng = random.Random(seed)
    gains = (rng.randrange(1, 60) * (rng.random() < chance) for _ in range(LOOKS - 1))
    for step, score in enumerate(itertools.accumulate(gains, initial=0)):
        yield score, drawn(text.format(score), step, **options)


def main():
    for name, style in STYLES.items():
        frames = [frame for _, frame in itertools.islice(game(0, *style), 100)]
        reader = Reader(calibrated(frames, (8, 16, 150, 28)))
        plan, seconds, missing, wrong = reader.plan(score=True), 0.0, 0, 0
        for seed in (1, 2, 3):
            reader.reset()
            for score, picture in game(seed, *style):
                frame = Frame(0, {area: sample(picture, View(0, 0, 1, SIZE), area) for area in plan.areas})
                began = time.process_time()
                read = reader.read(frame, plan).score
                seconds += time.process_time() - began
                missing, wrong = missing + (read is None), wrong + (read not in (None, score))
        print(f"{name:30} {1000 * seconds / (3 * LOOKS):.2f} ms a look, {missing} missing, {wrong} wrong")


if __name__ == "__main__":
    main()
