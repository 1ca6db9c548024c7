"""Films the score of whole games, with the game's own value for each look.

Random input seldom scores much, so half of the games are given a head start: the referee serves them with the
score beginning between half of the game's `target` and ten times it.
"""

import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.arcade.player import LOOKS_A_SECOND, random_inputs, start
from benchmarks.arcade.referee import serving
from screenbot.spec.geometry import Area
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.factory import open_stage

SCORES = json.loads((Path(__file__).resolve().parent / "scores.json").read_text())
CALIBRATING_SEEDS, WEAK_SEEDS, STRONG_SEEDS = (1, 2), range(9201, 9206), range(9206, 9211)
GAME_SECONDS = 40
ENDING_SECONDS = 4
LOOKS_PER_SCREEN = 5
"""An ending may show the score anywhere, so the whole window is kept on every so many of its looks."""
_ROOM = 150


def strip_round(box, viewport):
    """Return the part of the window that is filmed: the box, with room for the sensor's area."""
    left, top, width, height = box
    right, bottom = min(viewport[0], left + width + _ROOM), min(viewport[1], top + height + height // 2)
    left, top = max(0, left - _ROOM), max(0, top - height // 2)
    return Area(left, top, right - left, bottom - top, colour=True)


def film_games(name, entry, folder):
    """Film each game that the folder lacks."""
    entry = entry | {
        "clicks": SCORES[name].get("clicks", True)
    }  # Where a click could follow a link, none is made.
    strip = strip_round(SCORES[name]["box"], entry["viewport"])
    for seeds, game in ((CALIBRATING_SEEDS + tuple(WEAK_SEEDS), entry), (STRONG_SEEDS, _ahead(name, entry))):
        if not (missing := [seed for seed in seeds if not (folder / f"{seed}.npz").exists()]):
            continue
        folder.mkdir(parents=True, exist_ok=True)
        page = PageSpec.whole_window("game", tuple(game["viewport"]))
        with (
            serving(game, game["path"]) as referee,
            open_stage(page, Launch(stage="stepped", source=referee.url, muted=True)) as stage,
        ):
            for seed in missing:
                np.savez_compressed(folder / "unfinished.npz", **_film(stage, game, seed, strip))
                (folder / "unfinished.npz").rename(folder / f"{seed}.npz")


def _ahead(name, entry):
    head_start = f"window.headStart = Math.floor({entry['target']} * 20 ** Math.random() / 2);"
    init = head_start + entry.get("init", "")
    score = SCORES[name].get("score", entry["score"])
    return entry | {"init": init, "patch": SCORES[name]["head_start"], "score": score}


def _film(stage, game, seed, strip):
    """Play at random to the ending or the time limit, and film on with no input."""
    window = Area(0, 0, *game["viewport"], colour=True)
    question = f"(() => {{ try {{ return (0, eval)({json.dumps(_both(game))}) }} catch {{ return [] }} }})()"
    stage.reset(seed)
    start(stage, game)
    inputs, looks, screens = random_inputs(game, seed), [], []
    has_begun, over_at = False, None
    limit = GAME_SECONDS * LOOKS_A_SECOND
    for number in range(limit + ENDING_SECONDS * LOOKS_A_SECOND):
        if over_at is not None and number - over_at >= ENDING_SECONDS * LOOKS_A_SECOND:
            break
        held = next(inputs) if over_at is None and len(looks) < limit else NO_INPUT
        if not game["clicks"]:
            held = replace(held, mouse_down=False)
        wants_screen = over_at is not None and (number - over_at - 1) % LOOKS_PER_SCREEN == 0
        frame = stage.step(held, 1 / LOOKS_A_SECOND, (strip, window) if wants_screen else (strip,))
        if frame.ended == "reload":
            break
        score, is_over = itertools.islice(itertools.chain(stage.devtools.evaluate(question), [None] * 2), 2)
        has_begun |= is_over is False
        if not has_begun:
            continue
        if is_over and over_at is None:
            over_at = number
        screens += [frame.pixels[window].copy()] if wants_screen else []
        score = np.nan if score is None else score
        looks.append((frame.time, score, over_at is not None, frame.pixels[strip].copy()))
    times, scores, is_over, strips = map(np.array, zip(*looks, strict=True))
    return {
        "times": times,
        "scores": scores,
        "is_over": is_over,
        "strips": strips,
        "screens": np.array(screens),
    }


def _both(game):
    return f"[{game['score']}, Boolean({game['over']})]"
