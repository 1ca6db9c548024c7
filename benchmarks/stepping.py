"""Times the stepped stage on the arcade's games and on Dino, beside another checkout of screenbot.

    python -m benchmarks.stepping FOLDER --beside CHECKOUT

FOLDER holds each game in a folder of its name. One worker takes 15 looks a second at the whole window, about
160 pixels across, with random input. Each game's result is saved when it is known, and is not taken again.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from screenbot.stages.browser.find import find_browser

HERE = Path(__file__).resolve().parent
LOOKS_A_SECOND = 15
DINO = ("play", "dino", "--stage", "stepped", "--seconds", "40", "--episodes", "4", "--seed", "1", "--json")
DINO_ROUNDS = 3
COLUMNS = {
    "beside": "Other checkout",
    "speed": "This one",
    "ratio": "Ratio",
    "cpu_ratio": "Ratio by CPU time",
    "whole_browser_ratio": "Ratio without the shell",
    "beside_reset_ms": "Other's reset, ms",
    "reset_ms": "Reset, ms",
    "two_workers": "2 workers to 1",
    "repeats": "Repeats",
}


def environment(checkout):
    return os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}


@contextlib.contextmanager
def worker(checkout, game, page, browser=None):
    command = [sys.executable, "-P", HERE / "stepping_worker.py", json.dumps([game, str(page), browser])]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment(checkout), **pipes) as process:
        reply(process)
        yield process


def reply(process):
    if not (line := process.stdout.readline()):
        sys.exit("A worker failed, for the reason above.")
    return json.loads(line)


def run(seconds, *workers):
    """Have the workers play at the same time, each for whole episodes and at least `seconds`."""
    for each in workers:
        print(seconds, file=each.stdin, flush=True)
    return [reply(each) for each in workers]


def speed(result, clock="seconds"):
    """Return the times real time, or None if the game never started."""
    return result["looks"] / LOOKS_A_SECOND / result[clock] if result.get("looks") else None


def ratio(result, other, clock="seconds"):
    return speed(result, clock) / speed(other, clock) if speed(result) and other and speed(other) else None


def throughput(results):
    return sum(each["looks"] / (each["seconds"] + each["reset_seconds"]) for each in results)


def reset_ms(result):
    return result and 1000 * result["reset_seconds"] / result["episodes"]


def time_game(game, page, beside, seconds, tries_whole_browser):
    other = whole = None
    if beside:
        with worker(beside, game, page) as process:
            [other] = run(seconds, process)
    with worker(HERE.parent, game, page) as first, worker(HERE.parent, game, page) as second:
        [alone] = run(seconds, first)
        run(0, second)  # The first episode in a browser is slower, and should not count against two workers.
        [warm], both = run(seconds, first), run(seconds, first, second)
    if beside and tries_whole_browser:
        with worker(HERE.parent, game, page, str(find_browser())) as process:
            [whole] = run(seconds, process)
    games = zip(*(each["digests"] for each in (alone, warm, *both)), strict=False)
    return {
        "beside": other and speed(other),
        "speed": speed(alone),
        "ratio": ratio(alone, other),
        "cpu_ratio": ratio(alone, other, "cpu_seconds"),
        "whole_browser_ratio": whole and ratio(whole, other),
        "beside_reset_ms": reset_ms(other),
        "reset_ms": reset_ms(alone),
        "two_workers": throughput(both) / throughput([warm]),
        "repeats": all(len(set(digests)) == 1 for digests in games),
    }


def time_dino(beside):
    """Time the shipped champion's games, with their page loads. The checkouts take turns."""
    speeds = {checkout: [] for checkout in (HERE.parent, beside) if checkout}
    for checkout in [*speeds] * DINO_ROUNDS:
        command = [sys.executable, "-P", "-m", "screenbot", *DINO]
        done = subprocess.run(
            command, cwd=checkout, env=environment(checkout), capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        games = [each for each in map(json.loads, done.stdout.splitlines()) if "wall_seconds" in each]
        played, taken = (sum(each[name] for each in games) for name in ("game_seconds", "wall_seconds"))
        speeds[checkout].append(played / taken)
    ours, other = (speeds.get(each) and statistics.median(speeds[each]) for each in (HERE.parent, beside))
    return {"beside": other, "speed": ours, "ratio": other and ours / other}


def row(name, result):
    def cell(value):
        if value is None or isinstance(value, bool):
            return {None: "", True: "yes", False: "NO"}[value]
        return f"{value:.0f}" if value >= 20 else f"{value:.2f}"

    return f"| {name} | " + " | ".join(cell(result.get(column)) for column in COLUMNS) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the games to time; all by default")
    parser.add_argument("--beside", type=lambda text: Path(text).resolve(), help="another checkout")
    parser.add_argument("--games", type=Path, default=HERE / "arcade/games.json")
    parser.add_argument(
        "--dom", nargs="*", default=["floppybird", "2048", "moles"], help="games with no canvas"
    )
    parser.add_argument("--seconds", type=float, default=2.5, help="for each way of playing a game")
    parser.add_argument("--out", type=Path, default=Path("stepping.json"))
    given = parser.parse_args()
    games = json.loads(given.games.read_text())
    results = json.loads(given.out.read_text()) if given.out.exists() else {}
    print(f"| Times real time | {' | '.join(COLUMNS.values())} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for name in given.names or [*games, "dino"]:
        if name == "dino" and name not in results:
            results[name] = time_dino(given.beside)
        elif name not in results:
            game = games[name]
            page = (given.folder / name / game["folder"] / game["entry"]).resolve()
            results[name] = time_game(game, page, given.beside, given.seconds, name in given.dom)
        given.out.write_text(json.dumps(results, indent=1))
        print(row(name, results[name]), flush=True)
    on_canvas = (each for name, each in results.items() if name in games and name not in given.dom)
    if ratios := [each["ratio"] for each in on_canvas if each["ratio"]]:
        print(f"\nThe median ratio of {len(ratios)} canvas games is {statistics.median(ratios):.2f}.")


if __name__ == "__main__":
    main()
