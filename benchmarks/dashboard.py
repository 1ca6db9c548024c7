"""Times the picker's opening in a terminal, and how much the dashboard's pictures slow the loop.

python -m benchmarks.dashboard picker
python -m benchmarks.dashboard loop stepped|virtual
"""

import contextlib
import os
import pty
import shutil
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

from screenbot import play
from screenbot.env.callbacks import Callback
from screenbot.store import bundled
from screenbot.ui.dashboard.messages import Order
from screenbot.ui.dashboard.reporter import Outbox, Reporter


def seconds_to_open():
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    began, shown = time.perf_counter(), b""
    process = subprocess.Popen(
        [sys.executable, "-m", "screenbot"], stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    while b"copy-0005" not in shown:
        shown += os.read(ours, 65536)
    seconds = time.perf_counter() - began
    os.write(ours, b"q")
    with contextlib.suppress(OSError):
        while os.read(ours, 65536):
            pass
    process.wait()
    return seconds


def picker():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("genomes").mkdir()
        for number in range(1000):
            shutil.copy(bundled.GENOMES / "dino" / "champion.json", f"genomes/copy-{number:04}.json")
        times = sorted(seconds_to_open() for _ in range(5))
    print("Seconds until 1,000 genomes are listed:", *(f"{each:.2f}" for each in times))


class Alternating(Callback):
    """Reports during every other second, so that both halves have the same game and the same load."""

    def __init__(self, reporter):
        self.reporter, self.steps, self.lags = reporter, {False: [], True: []}, {False: [], True: []}
        self.last, self.on = None, False

    def on_genome(self, genome):
        self.reporter.on_genome(genome)

    def on_episode_start(self, seed):
        self.last = None

    def areas(self):
        return self.reporter.areas() if self.on else ()

    def on_step(self, step):
        if self.on:
            self.reporter.on_step(step)
        now = time.perf_counter()
        if self.last:
            self.steps[self.on].append(now - self.last)
            self.lags[self.on].append(now - step.frame.time)
        self.last, self.on = now, int(now) % 2 == 1


def loop(stage):
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Discards the pictures.
    order = Order(mode="play", game="dino", genome=None, launch={"stage": stage})
    callback = Alternating(Reporter((600, 150), order, Outbox()))
    play("dino", stage=stage, episodes=4 if stage == "stepped" else 1, seconds=40, callbacks=[callback])
    for on, steps in callback.steps.items():
        line = f"{'With' if on else 'Without'} pictures: {len(steps) / sum(steps):.1f} decisions a second"
        if stage != "stepped":
            lags = [1000 * each for each in callback.lags[on]]
            line += f"; frame to keys {statistics.fmean(lags):.2f} ms"
            line += f", 95th percentile {statistics.quantiles(lags, n=20)[-1]:.2f} ms"
        print(line, file=sys.stderr)


if __name__ == "__main__":
    {"picker": picker, "loop": loop}[sys.argv[1]](*sys.argv[2:])
