"""Reads the filmed games through the episode loop, given the score's box and the moment of the ending."""

import time

import numpy as np

from benchmarks.arcade.filming import (
    CALIBRATING_SEEDS,
    GAME_SECONDS,
    LOOKS_PER_SCREEN,
    SCORES,
    STRONG_SEEDS,
    WEAK_SEEDS,
    strip_round,
)
from screenbot.calibrate.draft import Draft, Start
from screenbot.calibrate.final_score import final_score_sensor, hiding_seconds
from screenbot.calibrate.frame_log import spread
from screenbot.calibrate.score import add_number, put_score, score_sensor
from screenbot.calibrate.settings import UNMARKED_TIMING
from screenbot.env.episode import Episode, Limits
from screenbot.sensors.reader import Reader
from screenbot.spec.geometry import View
from screenbot.spec.protocols import NO_ACTION
from screenbot.stages.recorded import RecordedStage

_CALIBRATING_FRAMES = 60


class Film:
    """Shows a filmed game as whole windows, with one more row that is white once the game is over."""

    def __init__(self, path, name, viewport):
        with np.load(path) as arrays:
            self.times, self.scores, self.is_over, self.strips, self.screens = (
                arrays[key] for key in ("times", "scores", "is_over", "strips", "screens")
            )
        self._strip = strip_round(SCORES[name]["box"], viewport)
        self._window = np.zeros((viewport[1] + 1, viewport[0], 3), np.uint8)
        self._ending = int(self.is_over.argmax()) if self.is_over.any() else len(self.times)
        self.in_play = range(self._ending)
        self.shown = 0

    def picture(self, index):
        left, top, width, height = self._strip[:4]
        if index > self._ending:
            self._window[:-1] = self.screens[(index - self._ending - 1) // LOOKS_PER_SCREEN]
        self._window[top : top + height, left : left + width] = self.strips[index]
        self._window[-1] = 255 * self.is_over[index]
        self.shown = index
        return self._window

    def true_score(self):
        """Return the game's own score at the last look shown, or at its ending if that came first."""
        if self.shown < self._ending:
            return float(self.scores[self.shown])
        # As for the referee, a score that the ending has cleared is the one before.
        return float(np.nan_to_num(self.scores[self._ending]) or self.scores[self._ending - 1])

    def stage(self):
        self._window[:] = 0
        pictures = ((when, self.picture(index)) for index, when in enumerate(self.times))
        return RecordedStage(pictures, View(0, 0, 1, self._window.shape[1::-1]), realtime=False)


def judge(name, entry, folder):
    """Return each game's true and read final score, how single looks are read, and what a look costs."""
    viewport = entry["viewport"]
    game = calibrated(
        name, viewport, [Film(folder / f"{seed}.npz", name, viewport) for seed in CALIBRATING_SEEDS]
    )
    finals, looks, seconds = [], {"right": 0, "missing": 0, "wrong": 0}, 0
    for seed in (*WEAK_SEEDS, *STRONG_SEEDS):
        film = Film(folder / f"{seed}.npz", name, viewport)
        seconds += _read_looks(game, film, looks)
        episode = Episode(game, film.stage())
        episode.reset(seed, Limits(GAME_SECONDS), under_way=True)
        while not episode.end:
            episode.step(NO_ACTION)
        finals.append([film.true_score(), episode.score])
    return {"finals": finals, "looks": looks, "milliseconds": round(1000 * seconds / sum(looks.values()), 3)}


def calibrated(name, viewport, films):
    """Return a calibration whose score is made from the box, as the calibrator makes it."""
    width, height = viewport
    table = {
        "title": name,
        "size": [width, height + 1],
        "masks": {"white": {"kind": "colour", "colour": [255, 255, 255]}},
        "sensors": {
            "over": {"kind": "probe", "area": [0, height, 4, 1], "mask": "white"},
            "on": {"kind": "probe", "area": [0, height, 4, 1], "mask": "white", "between": [0, 0.5]},
        },
        "phases": [{"phase": "over", "probes": ["over"]}, {"phase": "playing", "probes": ["on"]}],
        "source": {"viewport": [width, height + 1], "at": [0, 0]},
        "timing": UNMARKED_TIMING,
    }
    draft = Draft(Start(name, table))
    frames = [
        film.picture(index).copy() for film in films for index in spread(film.in_play, _CALIBRATING_FRAMES)
    ]
    put_score(draft, score_sensor(frames, tuple(SCORES[name]["box"]), SCORES[name].get("label")))
    endings = [
        (film.screens[len(film.screens) // 2], _last_readings(draft.game(), film))
        for film in films
        if len(film.screens)
    ]
    if endings and all(at_ending is None for _, (_, at_ending) in endings):
        draft.put("score_ends_hidden", True)
        if final := final_score_sensor([(picture, last) for picture, (last, _) in endings]):
            draft.put("final_score", add_number(draft, "final_score", final))
    if seconds := hiding_seconds(
        [_unread_seconds(draft.game(), film) for film in films if len(film.screens)]
    ):
        draft.put("score_hides_seconds", seconds)
    return draft.game()


def _readings(game, film):
    """Yield what is read in each look, and the seconds that this took."""
    reader, stage = Reader(game), film.stage()
    plan = reader.plan(score=True)
    for _ in film.times:
        frame = stage.step(None, 1, plan.areas)
        began = time.process_time()
        score = reader.read(frame, plan).score
        yield score, time.process_time() - began


def _last_readings(game, film):
    scores = [score for score, _ in _readings(game, film)]
    in_play = [score for score in scores[: len(film.in_play)] if score is not None]
    return in_play[-1] if in_play else 0, scores[(len(film.in_play) + len(scores)) // 2]


def _unread_seconds(game, film):
    """Return the time from the last reading in play to the ending."""
    readings = zip(film.times[film.in_play], _readings(game, film), strict=False)
    return film.times[len(film.in_play)] - max(
        (when for when, (score, _) in readings if score is not None), default=0
    )


def _read_looks(game, film, counts):
    """Count the looks of play by how they are read, and return the seconds that they took."""
    seconds = 0
    for index, (score, taken) in zip(film.in_play, _readings(game, film), strict=False):
        # What a game shows may lag behind its variable, by a frame or while it counts up or blinks.
        recent = film.scores[max(0, index - 45) : index + 2]
        is_right = score is not None and np.nanmin(recent) <= score <= np.nanmax(recent)
        counts["missing" if score is None else "right" if is_right else "wrong"] += 1
        seconds += taken
    return seconds
