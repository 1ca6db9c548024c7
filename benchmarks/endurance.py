"""Trains for an hour, and shows whether memory or the time to save grows.

python -m benchmarks.endurance
"""

import argparse
import contextlib
import statistics
import tempfile
import threading
import time
from unittest import mock

import psutil

import screenbot
from screenbot.store.runs import Run


def megabytes():
    """Return the memory of this process and its descendants, with each shared page counted once."""
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def watch_memory():
    for minute in range(5, 24 * 60, 5):
        samples = []
        for _ in range(30):
            time.sleep(10)
            samples.append(megabytes())
        print(f"minutes {minute - 5} to {minute}: {statistics.median(samples):.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=61)
    parser.add_argument("--learner", default="neat", help="NEAT has the most state that could grow")
    given = parser.parse_args()
    saves, save = [], Run.save_checkpoint

    def timed_save(run, checkpoint):
        began = time.thread_time()
        save(run, checkpoint)
        saves.append((1000 * (time.thread_time() - began), (run.folder / "checkpoint.json").stat().st_size))

    threading.Thread(target=watch_memory, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, mock.patch.object(Run, "save_checkpoint", timed_save):
        # Short games make for many generations and many reloads.
        settings = {"learner": given.learner, "population": 8, "seconds": 8, "seed": 1, "workers": 1}
        result = screenbot.train("dino", minutes=given.minutes, out=folder, **settings)
    print(f"{result.generation} generations, {result.game_seconds:.0f} game seconds")
    quarter = max(1, len(saves) // 4)
    for name, part in (("first", saves[:quarter]), ("last", saves[-quarter:])):
        milliseconds, size = map(statistics.median, zip(*part, strict=True))
        print(f"checkpoints of the {name} quarter: {milliseconds:.1f} ms of CPU, {size:.0f} bytes")


if __name__ == "__main__":
    main()
