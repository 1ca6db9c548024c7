"""Shows desktop games by others to `learn --window`, and judges the result by the games' own scores.

    python -m benchmarks.arcade.windows FOLDER --python PYTHON [--games wormy] [--minutes 10]

FOLDER holds a checkout of each game, named as in windows.json, and PYTHON has pygame.
"""

import argparse
import contextlib
import json
import os
import shutil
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
            yield
        finally:
            game.kill()  # pygame takes SIGTERM for a request, which a game may mishandle.


def finished_scores(scores):
    """Wait for a game that is under way to be lost, and return the score of each game so far."""
    give_up_at = time.monotonic() + GAME_SECONDS
    while scores.read_text().endswith("began\n") and time.monotonic() < give_up_at:
        time.sleep(0.2)
    return [float(line.split()[1]) for line in scores.read_text().splitlines() if line.startswith("score")]


def judged_games(name, genome, work, desktop):
    """Return the game's own score, the reported one and the end of each of some games."""
    games, scores = [], work / "scores.txt"
    for _ in range(JUDGED_GAMES):
        earlier = len(finished_scores(scores))
        flags = ["--genome", genome, "--episodes", "1", "--seconds", str(JUDGED_SECONDS), "--json"]
        command = [sys.executable, "-m", "screenbot", "play", name, *flags]
        ran = subprocess.run(command, cwd=work, env=environment() | desktop, capture_output=True)
        said = json.loads(ran.stdout.splitlines()[0]) if ran.stdout else {}
        games.append(
            [next(iter(finished_scores(scores)[earlier:]), None), said.get("score"), said.get("end")]
        )
    return games


def measure(name, folder, python, work, minutes):
    entry = GAMES[name]
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    command = ["learn", "--name", name, "--minutes", str(minutes)] if minutes else ["calibrate", name]
    command = [sys.executable, "-m", "screenbot", *command, "--window", entry["title"], "--show", "--json"]
    with (
        virtual_display((1024, 768)) as desktop,
        running(entry, folder, python, desktop, work / "scores.txt"),
    ):
        ran, seconds = run_shown(command, entry, desktop, cwd=work, env=environment())
        (work / "learn.log").write_text(ran.stderr + ran.stdout)
        if ran.returncode:
            return {"error": ran.stderr.splitlines()[-1]}
        genomes = ("random", "latest") if minutes else ("random",)
        played = {genome: judged_games(name, genome, work, desktop) for genome in genomes}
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
