"""Kills a stepped run again and again, resumes it each time, and compares it with an unbroken run.

python -m benchmarks.kills
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import psutil

from screenbot.store.runs import Run
from tests.support import eventually, started, still_running


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="dino")
    parser.add_argument("--learner", default="cma")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--generations", type=int, default=40)
    given = parser.parse_args()
    train = ["train", given.game, "--learner", given.learner, "--generations", given.generations]
    train += ["--seed", 1, "--population", 6, "--seconds", 8, "--workers", 1, "--json"]
    with tempfile.TemporaryDirectory() as folder:
        unbroken, broken = Run(Path(folder, "unbroken")), Run(Path(folder, "broken"))
        began = time.monotonic()
        with started(*train, "--out", unbroken.folder) as trainer:
            trainer.stdout.readline()
            first_generation = time.monotonic() - began
            trainer.communicate()

        moments, kills = random.Random(1), 0
        while kills < given.kills:
            with started(*train, "--out", broken.folder, "--resume") as trainer:
                time.sleep(moments.uniform(0, 1.6 * first_generation))
                if trainer.poll() is not None:
                    break
                children = psutil.Process(trainer.pid).children(recursive=True)
                trainer.kill()
                killed, kills = time.monotonic(), kills + 1
                eventually(lambda children=children: not still_running(children))
            saved = broken.checkpoint()
            print(
                f"kill {kills}: {saved.summary.generation if saved else 0} generations saved, "
                f"{len(children)} processes gone in {time.monotonic() - killed:.1f} s",
                flush=True,
            )
        with started(*train, "--out", broken.folder, "--resume") as trainer:
            trainer.communicate()
        for name, read in {
            "champion": lambda run: run.champion_path().read_bytes(),
            "learner": lambda run: run.checkpoint().learner,
            "fitnesses": lambda run: [[e.fitness for e in each.evaluations] for each in run.generations()],
        }.items():
            print(f"{name} after {kills} kills:", "same" if read(unbroken) == read(broken) else "DIFFERENT")


if __name__ == "__main__":
    main()
