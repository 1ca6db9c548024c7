"""Plays a game blindly from the list's own `start` and `keys`, with no calibration.

It runs in whichever screenbot is on the path, so that two checkouts can be timed in one run. Each line of
input asks for one game, and each line of output is its result.
"""

import hashlib
import json
import random
import sys
import time
from dataclasses import replace

from screenbot.spec.geometry import Area
from screenbot.spec.inputs import MOUSE, NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.factory import open_stage

LOOKS_A_SECOND = 15
PICTURE_WIDTH = 160
LOOKS_PER_CHECK = 5
CHANGE_CHANCE = 1 / 3
TAP_SECONDS = 0.08


def start(stage, game):
    for kind, *values in map(str.split, game["start"]):
        if kind == "wait":
            stage.step(NO_INPUT, float(values[0]), ())
            continue
        button = values[0] if kind == "press" else (int(values[0]), int(values[1]))
        stage.step(InputState.holding(button), TAP_SECONDS, ())
        stage.step(NO_INPUT, TAP_SECONDS, ())


def random_inputs(game, seed):
    """Yield the input of each look: one control or none, and a pointer that goes anywhere."""
    chance, held = random.Random(seed), NO_INPUT
    width, height = game["viewport"]
    controls = [[], *([key] for key in game["keys"]), *([[MOUSE]] if game.get("mouse") else [])]
    while True:
        if chance.random() < CHANGE_CHANCE:
            buttons = chance.choice(controls)
            # The pointer rests while the button is released, or hardly any press would count as a click.
            moves = game.get("mouse") and not held.mouse_down
            pointer = (chance.randrange(width), chance.randrange(height)) if moves else None
            held = InputState.holding(*buttons, pointer=pointer)
        yield held


def held_inputs(control):
    while True:
        yield NO_INPUT if control == "nothing" else InputState.holding(control)


def play(stage, game, seed, control, seconds, looks):
    """Play one game with `control` held or at random. Without `looks`, no picture is taken."""
    width, height = game["viewport"]
    step = round(width / PICTURE_WIDTH)
    areas = [Area(0, 0, width, height, step, step, colour=True)] if looks else []
    began = time.perf_counter()
    if stage.realtime:
        stage.reload()
        stage.step(NO_INPUT, 0, ())
    else:
        stage.reset(seed)
    start(stage, game)
    first = stage.step(NO_INPUT, 0, areas)
    result = {"seed": seed, "score": None, "ended": False, "starting_seconds": time.perf_counter() - began}
    digest, wall_seconds = hashlib.blake2b(digest_size=8), 0
    inputs = random_inputs(game, seed) if control == "random" else held_inputs(control)
    for number, held in enumerate(inputs, start=1):
        began = time.perf_counter()
        frame = stage.step(held, 1 / LOOKS_A_SECOND, areas)
        wall_seconds += time.perf_counter() - began
        for picture in frame.pixels.values():
            digest.update(picture.tobytes())
        is_last = frame.time - first.time >= seconds
        if is_last or number % LOOKS_PER_CHECK == 0:
            devtools = stage._tab.browser.devtools if stage.realtime else stage.devtools
            verdict = devtools.evaluate("window.refereed")
            # A page that has reloaded itself has forgotten its game.
            has_reloaded = frame.ended == "reload" or (result["score"] is not None and not verdict)
            if has_reloaded:
                result["ended"] = True
            elif verdict:
                result["score"], result["ended"] = verdict
        if is_last or result["ended"]:
            break
    stage.step(NO_INPUT, 0, ())
    times = {"seconds": frame.time - first.time, "wall_seconds": wall_seconds}
    return result | times | {"digest": digest.hexdigest()}


def main():
    game, address, stage_name = json.loads(sys.argv[1])
    # A live page is then loaded once more when it has the focus, so that its `start` is timed from a load.
    page = replace(PageSpec.whole_window("game", tuple(game["viewport"])), starts_on_load=True)
    with open_stage(page, Launch(stage=stage_name, source=address, muted=True)) as stage:
        for line in sys.stdin:
            print(json.dumps(play(stage, game, **json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
