"""Steps one game with random input for `benchmarks.stepping`, in whichever screenbot is on the path.

It uses only a calibration and a stage, so that it also runs in a checkout from before `InputState`.
Each line of input is a number of seconds to play for, and each line of output is the result.
"""

import contextlib
import hashlib
import itertools
import json
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from screenbot.spec.geometry import Area
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game

try:
    from screenbot.spec.inputs import InputState
    from screenbot.stages.factory import open_stage

    holding, subject = InputState.holding, lambda game: game.page
except ImportError:
    from screenbot.stages.launch import open_stage

    holding, subject = lambda *buttons: frozenset(buttons), lambda game: game

LOOKS_A_SECOND = 15
PICTURE_WIDTH = 160
MOST_LOOKS = 150
LOOKS_PER_CHECK = 5
CHANGE_CHANCE = 1 / 3
CALIBRATION = """
title = "Game"
size = {size}
source = {{ variable = "SCREENBOT_BENCHMARK", viewport = {size}, at = [0, 0] }}
find = [{{ kind = "border", colour = [1, 2, 3], box = [0, 0, 10, 10] }}]
actions = ["space"]
buttons = {{ space = "space" }}
phases = [{{ phase = "playing", probes = ["any"] }}]
masks.any = {{ kind = "colour", colour = [0, 0, 0] }}
sensors.any = {{ kind = "probe", area = [0, 0, 4, 4], mask = "any" }}
"""


def cpu_seconds():
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def is_over(stage, game):
    """Ask the game itself, so that no time is spent on the still picture of an ending."""
    return stage.devtools.evaluate(f"try {{ Boolean({game['over']}) }} catch {{ false }}")


def play(stage, game, seed):
    """Play one episode, and return its totals and the digest of its pictures."""
    width, height = game["viewport"]
    step = round(width / PICTURE_WIDTH)
    area = Area(0, 0, width, height, step, step, colour=True)
    began = time.perf_counter()
    stage.reset(seed)
    for kind, value in map(str.split, game["start"]):
        if kind == "press":
            stage.step(holding(value), 0.08, ())
        stage.step(holding(), float(value) if kind == "wait" else 0.08, ())
    stage.step(holding(), 0.2, [area])
    totals = Counter(episodes=1, reset_seconds=time.perf_counter() - began)
    chance, held, digest, cpu = random.Random(seed), holding(), hashlib.blake2b(), cpu_seconds()
    while totals["looks"] < MOST_LOOKS and (totals["looks"] % LOOKS_PER_CHECK or not is_over(stage, game)):
        if chance.random() < CHANGE_CHANCE:
            click = [(chance.randrange(width), chance.randrange(height))] * game.get("mouse", False)
            held = holding(*chance.choice([[], *([each] for each in game["keys"] + click)]))
        began = time.perf_counter()
        picture = stage.step(held, 1 / LOOKS_A_SECOND, [area]).pixels[area]
        totals.update(looks=1, seconds=time.perf_counter() - began)
        digest.update(picture.tobytes())
    totals["cpu_seconds"] = cpu_seconds() - cpu
    return totals, digest.hexdigest()[:16]


def main():
    game, page, browser = json.loads(sys.argv[1])
    os.environ["SCREENBOT_BENCHMARK"] = page
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "game.toml").write_text(CALIBRATION.format(size=game["viewport"]))
        loaded = load_game(folder)
    with open_stage(subject(loaded), Launch(stage="stepped", browser=browser)) as stage:
        stage.devtools.call("Page.addScriptToEvaluateOnNewDocument", source=game.get("init", ""))
        print("{}", flush=True)
        for line in sys.stdin:
            totals, digests = Counter(), []
            deadline = time.perf_counter() + float(line)
            for seed in itertools.count():
                episode, digest = play(stage, game, seed)
                totals.update(episode)
                digests.append(digest)
                if time.perf_counter() > deadline:
                    break
            print(json.dumps({**totals, "digests": digests}), flush=True)


if __name__ == "__main__":
    main()
