"""Shows desktop games by others to `learn --window`, and judges the result by the games' own scores.

    python -m benchmarks.arcade.windows FOLDER --python PYTHON [--games wormy] [--minutes 10]

FOLDER holds a checkout of each game, named as in windows.json, and PYTHON has pygame.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.arcade.runner import HERE, environment
from benchmarks.arcade.shower import run_shown
from benchmarks.arcade.uncalibrated import GAME_SECONDS
from screenbot.stages.display import virtual_display

GAMES = json.loads((HERE / "windows.json").read_text())
JUDGED_GAMES, JUDGED_SECONDS = 5, 60
_OPENING_SECONDS = 3
_FROZEN_SECONDS = 3
_POLL_SECONDS = 0.05


@contextlib.contextmanager
def running(entry, folder, python, desktop, scores):
    """Open the game on a desktop, with the referee's lines going to the file `scores`."""
    command = [
        python,
        HERE / "window_referee.py",
        folder / entry["script"],
        entry["plays_in"],
        entry["score"],
    ]
    variables = os.environ | desktop | {"SDL_AUDIODRIVER": "dummy"}
    with scores.open("w") as output, subprocess.Popen(command, env=variables, stdout=output) as game:
        time.sleep(_OPENING_SECONDS)
        try:
            yield game
        finally:
            game.kill()  # pygame takes SIGTERM for a request, which a game may mishandle.


def refereed_games(scores):
    """Return the last score of each game so far, and whether that game has ended."""
    games = []
    for kind, *values in map(str.split, scores.read_text().splitlines()):
        if kind == "began":
            games.append({"score": None, "over": False})
        elif kind == "score":
            games[-1]["score"] = float(values[0])
        elif kind == "ended":
            games[-1]["over"] = True
    return games


def wait_until(condition, seconds):
    give_up_at = time.monotonic() + seconds
    while not condition() and time.monotonic() < give_up_at:
        time.sleep(_POLL_SECONDS)


def judged_game(name, genome, work, desktop, game):
    """Return the referee's score and ending of one game, beside those that the bot reports.

    The game's process is frozen at the time limit, just before the bot stops, so both see the same score.
    """
    scores = work / "scores.txt"
    wait_until(lambda: all(each["over"] for each in refereed_games(scores)), GAME_SECONDS)
    earlier = len(refereed_games(scores))
    seconds = JUDGED_SECONDS + _FROZEN_SECONDS
    flags = ["--genome", genome, "--episodes", "1", "--seconds", str(seconds), "--json"]
    command = [sys.executable, "-m", "screenbot", "play", name, *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=work, env=environment() | desktop, **pipes) as bot:
        wait_until(lambda: bot.poll() is not None or refereed_games(scores)[earlier:], GAME_SECONDS)
        try:
            output = bot.communicate(timeout=JUDGED_SECONDS)[0]
            time.sleep(1)  # The referee takes a moment to be sure that a game has ended.
        except subprocess.TimeoutExpired:
            game.send_signal(signal.SIGSTOP)
            output = bot.communicate()[0]
    true = next(iter(refereed_games(scores)[earlier:]), {"score": None, "over": False})
    game.send_signal(signal.SIGCONT)
    said = json.loads(output.splitlines()[0]) if output else {}
    return true | {"reported": said.get("score"), "end": said.get("end")}


def measure(name, folder, python, work, minutes):
    entry = GAMES[name]
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    command = ["learn", "--name", name, "--minutes", str(minutes)] if minutes else ["calibrate", name]
    command = [sys.executable, "-m", "screenbot", *command, "--window", entry["title"], "--show", "--json"]
    with (
        virtual_display((1024, 768)) as desktop,
        running(entry, folder, python, desktop, work / "scores.txt") as game,
    ):
        ran, seconds = run_shown(command, entry, desktop, cwd=work, env=environment())
        (work / "learn.log").write_text(ran.stderr + ran.stdout)
        if ran.returncode:
            return {"error": ran.stderr.splitlines()[-1]}
        genomes = ("random", "latest") if minutes else ("random",)
        played = {
            genome: [judged_game(name, genome, work, desktop, game) for _ in range(JUDGED_GAMES)]
            for genome in genomes
        }
    return {"seconds": round(seconds), **played}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--games", default=",".join(GAMES))
    parser.add_argument("--minutes", type=float, default=10, help="0 only calibrates")
    parser.add_argument("--work", type=Path, default=Path("runs/windows"))
    given = parser.parse_args()
    for name in given.games.split(","):
        folder, work = (given.folder / name).resolve(), (given.work / name).resolve()
        print(name, json.dumps(measure(name, folder, given.python, work, given.minutes)), flush=True)


if __name__ == "__main__":
    main()
