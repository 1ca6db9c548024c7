"""Trains one seed in several ways, and compares their time, their memory and their champions.

    python -m benchmarks.workers 1 2 cluster
    python -m benchmarks.workers --generations 1 1 tenfold

A way is a number of workers; `cluster`, which is two Dask workers on loopback of which one is killed; or
`tenfold`, which is one worker with ten times the game's own population.
"""

import argparse
import contextlib
import hashlib
import os
import tempfile
import time
from pathlib import Path

import psutil

from screenbot.store.games import load_game
from tests.cluster import browsers_of, scheduler, worker
from tests.support import eventually, json_lines, started

SAMPLE_SECONDS = 1


def megabytes(process):
    """Return the memory of a process and its descendants, with shared pages counted once."""
    total = 0
    with contextlib.suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total / 1e6


def train(given, out, flags, meanwhile=lambda: None):
    """Return the trainer's JSON lines, and the CPU time and peak memory of it and its descendants."""
    common = ["--seed", given.seed, "--generations", given.generations, "--out", out, "--json"]
    common += ["--seconds", given.seconds]
    peak, cpu = 0, {}
    with started("train", given.game, *common, *flags) as trainer:
        process = psutil.Process(trainer.pid)
        meanwhile()
        while trainer.poll() is None:
            peak = max(peak, megabytes(process))
            with contextlib.suppress(psutil.Error):
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in [process, *process.children(True)]}
            time.sleep(SAMPLE_SECONDS)
        assert trainer.returncode == 0, trainer.stderr.read()
        return json_lines(trainer.stdout.read()), sum(cpu.values()), peak


def on_a_cluster(given, folder):
    with scheduler(folder) as (address, _), worker(address) as first, worker(address):

        def kill_one():
            eventually(lambda: browsers_of(psutil.Process(first.pid)), 300)
            time.sleep(5)  # So that it is killed during an episode.
            first.kill()

        return train(given, folder / "run", ["--scheduler", address], kill_one)


def measure(way, given, folder):
    if way == "cluster":
        return on_a_cluster(given, folder)
    tenfold = ["--workers", 1, "--population", 10 * load_game(given.game).calibration.training.population]
    return train(given, folder / "run", tenfold if way == "tenfold" else ["--workers", way])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ways", nargs="+")
    parser.add_argument("--game", default="dino")
    parser.add_argument("--generations", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=30, help="the limit of an episode")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
    headings = "way", "game s", "wall s", "after gen 1", "CPU s", "peak MB", "champion"
    print(*(f"{each:>12}" for each in headings))
    for way in given.ways:
        with tempfile.TemporaryDirectory() as folder:
            lines, cpu, peak = measure(way, given, Path(folder))
            first, last = lines[0], lines[-1]
            champion = hashlib.sha256(Path(last["champion"]).read_bytes()).hexdigest()[:10]
        later = last["wall_seconds"] - first["wall_seconds"]
        figures = last["game_seconds"], last["wall_seconds"], later, cpu, peak
        print(f"{way:>12}", *(f"{each:12.1f}" for each in figures), f"{champion:>12}", flush=True)


if __name__ == "__main__":
    main()
