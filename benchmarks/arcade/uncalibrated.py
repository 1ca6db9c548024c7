"""The steps that need no calibration: stepping speed, blind input, and stepped against live."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.arcade.referee import serving

HERE = Path(__file__).resolve().parent
GAME_SECONDS = 120
# Calibration explores with the lowest seeds, and it was developed on those from 1001, so these are others.
FIRST_SEED = 7001
LIVE_SEED = 6001
"""Live games take seeds of their own, so that the two samples of random input are independent."""
BLIND_GAMES = 5
PARITY_GAMES = 20
TIMED_GAME_SECONDS = 10
TIMED_TOTAL_SECONDS = 60


class PlayerFailedError(Exception):
    """The game could not be opened or stepped."""


@contextlib.contextmanager
def player(entry, stage="stepped", checkout=HERE.parent.parent):
    """Yield a function that plays one game in a checkout of screenbot, and returns its result."""
    with serving(entry, entry["path"]) as referee:
        game = {key: value for key, value in entry.items() if key != "path"}
        command = [sys.executable, "-P", HERE / "player.py", json.dumps([game, referee.url, stage])]
        environment = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=environment, text=True, **pipes) as process:

            def play(seed, control="random", seconds=GAME_SECONDS, looks=False):
                request = {"seed": seed, "control": control, "seconds": seconds, "looks": looks}
                print(json.dumps(request), file=process.stdin, flush=True)
                if line := process.stdout.readline():
                    return json.loads(line)
                last = process.stderr.read().strip().rpartition("\n")[2]
                raise PlayerFailedError(last.partition(": ")[2].partition(" See ")[0])

            yield play
            process.communicate()


def time_stepping(entry, beside=None):
    """Return the speed of random play with looks, here and in the checkout `beside`.

    The two take turns game by game, as a shared machine's speed drifts.
    """
    checkouts = {"own": HERE.parent.parent} | ({"beside": beside} if beside else {})
    games, errors = {name: [] for name in checkouts}, {}
    with contextlib.ExitStack() as stack:
        players = {
            name: stack.enter_context(player(entry, checkout=each)) for name, each in checkouts.items()
        }
        # The first game in a browser compiles the page's code, so it is only compared with the second.
        for seed in itertools.chain([FIRST_SEED], itertools.count(FIRST_SEED)):
            unfinished = [name for name in players if name not in errors and not _is_timed(games[name][1:])]
            if not unfinished:
                break
            for name in unfinished:
                try:
                    games[name].append(players[name](seed, seconds=TIMED_GAME_SECONDS, looks=True))
                except PlayerFailedError as error:
                    errors[name] = {"error": str(error)}
    return {name: errors.get(name) or _summary(games[name]) for name in checkouts}


def _is_timed(games):
    return sum(game["seconds"] for game in games) >= TIMED_TOTAL_SECONDS


def _summary(games):
    first, *timed = games
    played, taken, starting = (
        sum(game[key] for game in timed) for key in ("seconds", "wall_seconds", "starting_seconds")
    )
    return {
        "speed": round(played / taken, 1),
        "starting_seconds": round(starting / len(timed), 2),
        "starts": all(game["score"] is not None for game in games),
        "repeats": all(first[key] == timed[0][key] for key in ("digest", "score", "seconds")),
    }


def blind_means(entry):
    """Return the mean score of random input, of no input, and of each control held down."""
    controls = ["random", "nothing", *entry["keys"], *(["mouse"] if entry.get("mouse") else [])]
    seeds = range(FIRST_SEED, FIRST_SEED + BLIND_GAMES)
    with player(entry) as play:
        return {each: sum(play(seed, each)["score"] or 0 for seed in seeds) / len(seeds) for each in controls}


def parity_scores(entry, stage, played):
    """Yield the scores of random input that are still missing, after `played` games."""
    if played >= PARITY_GAMES:
        return
    first = FIRST_SEED if stage == "stepped" else LIVE_SEED
    with player(entry, stage) as play:
        for number in range(played, PARITY_GAMES):
            yield play(first + number, looks=True)["score"] or 0
