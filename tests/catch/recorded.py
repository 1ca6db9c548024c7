"""Recordings of Catch, drawn here, so that a teacher can be as slow or as odd as a test needs."""

import random
from collections import deque
from pathlib import Path

import numpy as np

from screenbot.spec.recordings import Closing, Manifest, Opening, Sight
from screenbot.spec.results import EpisodeRecord
from screenbot.store.recordings import RecordingWriter

FRAME_SECONDS = 0.05


def follower(paddle, ball):
    return ("right",) if ball - paddle > 12 else ("left",) if paddle - ball > 12 else ()


def picture(paddle, ball, height):
    pixels = np.full((120, 200, 3), (0, 0, 80), np.uint8)
    pixels[4:14, 4:14] = 255, 255, 0
    pixels[104:114, paddle - 5 : paddle + 5] = 255
    pixels[height : height + 6, ball : ball + 6] = 255, 128, 0
    return pixels


def record_catch(folder, teacher=follower, episodes=3, frames=150, late=0, player="genome", aim=None):
    """Record a teacher that is `late` frames late and points at `aim(ball)`. Later episodes score more."""
    manifest = Manifest(game="catch", size=(200, 120), stage="stepped", player=player)
    writer, chance = RecordingWriter(Path(folder), manifest), random.Random(0)
    for number in range(episodes):
        writer.add(Opening(seed=number))
        paddle, pending = 100, deque([()] * late)
        for frame in range(frames):
            if frame % 13 == 0:
                ball = chance.randrange(20, 180)
            pending.append(teacher(paddle, ball + 3))
            action = pending.popleft()
            writer.add(
                Sight(time=frame * FRAME_SECONDS, action=action, pointer=aim and aim(ball + 3)),
                picture(paddle, ball, 20 + 6 * (frame % 13)),
            )
            paddle = min(max(paddle + 12 * (("right" in action) - ("left" in action)), 10), 190)
        seconds = frames * FRAME_SECONDS
        record = EpisodeRecord(
            seed=number, score=number, end="limit", game_seconds=seconds, wall_seconds=1, measures={}
        )
        writer.add(Closing(record=record))
    return Path(folder)
