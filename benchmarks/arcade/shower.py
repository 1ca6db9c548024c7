"""Shows a game to `calibrate --show` on a private desktop, knowing only the list's `start` and `keys`.

It cannot see the game, so it plays at random and takes the start's steps again every so often.
"""

import os
import random
import re
import subprocess
import time

SHOWING_SECONDS = 60
RESTART_SECONDS = 12
_RECORDING = re.compile(r"Recording the game at (\d+), (\d+), (\d+)x(\d+)")
_KEY_NAMES = {"left": "Left", "right": "Right", "up": "Up", "down": "Down", "enter": "Return"}


def run_shown(command, entry, desktop, seconds=SHOWING_SECONDS, **options):
    """Run a command with `--show`, and play when it asks. Return it, and its seconds after F8."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = options.pop("env", os.environ) | desktop
    with subprocess.Popen(command, env=environment, **pipes, **options) as process:
        said = ""
        for line in process.stderr:
            said += line
            if found := _RECORDING.search(line):
                show(entry, desktop, tuple(map(int, found.groups())), seconds)
                break
        shown = time.monotonic()
        output, messages = process.communicate()
    return subprocess.CompletedProcess(
        command, process.returncode, output, said + messages
    ), time.monotonic() - shown


def show(entry, desktop, box, seconds):
    corner, viewport = box[:2], box[2:]

    def send(*words):
        subprocess.run(["xdotool", *map(str, words)], env=os.environ | desktop, check=True)

    def point_at(x, y):
        send("mousemove", corner[0] + x, corner[1] + y)

    def start():
        for kind, *values in map(str.split, entry["start"]):
            if kind == "wait":
                time.sleep(float(values[0]))
            elif kind == "press":
                send("keydown", key := _KEY_NAMES.get(values[0], values[0]), "sleep", 0.08, "keyup", key)
            else:
                point_at(*map(int, values))
                send("mousedown", 1, "sleep", 0.08, "mouseup", 1)

    chance, end = random.Random(0), time.monotonic() + seconds
    controls = [*entry["keys"], *["mouse"] * entry.get("mouse", False)]
    time.sleep(1)
    while time.monotonic() < end:
        start()
        until = min(end, time.monotonic() + RESTART_SECONDS)
        while time.monotonic() < until:
            control, held = chance.choice(controls), chance.uniform(0.06, 0.3)
            if control == "mouse":
                point_at(*(int(side * chance.uniform(0.2, 0.8)) for side in viewport))
                send("mousedown", 1, "sleep", held, "mouseup", 1)
            else:
                send("keydown", key := _KEY_NAMES.get(control, control), "sleep", held, "keyup", key)
            time.sleep(chance.uniform(0.05, 0.4))
        time.sleep(2)
    send("key", "F8")
