"""Times the picker's opening in a terminal, and what being watched costs the loop.

python tests/benchmarks/dashboard.py picker
python tests/benchmarks/dashboard.py loop stepped|virtual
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
from screenbot.episode.watch import Watcher
from screenbot.store import bundled
from screenbot.ui.dashboard.reporter import Outbox, Reporter
from screenbot.ui.dashboard.wire import Order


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


class Alternating(Watcher):
    """Watches every other second, so that both halves meet the same game and the same load."""

    def __init__(self, reporter):
        self.reporter, self.steps, self.lags = reporter, {False: [], True: []}, {False: [], True: []}
        self.meet, self.last, self.on = reporter.meet, None, False

    def begin(self, seed):
        self.last = None

    def areas(self):
        return self.reporter.areas() if self.on else ()

    def see(self, moment):
        if self.on:
            self.reporter.see(moment)
        now = time.perf_counter()
        if self.last:
            self.steps[self.on].append(now - self.last)
            self.lags[self.on].append(now - moment.frame.time)
        self.last, self.on = now, int(now) % 2 == 1


def loop(stage):
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Where the pictures go.
    order = Order(mode="play", game="dino", genome=None, stage=stage)
    watcher = Alternating(Reporter((600, 150), order, Outbox()))
    play("dino", stage=stage, episodes=4 if stage == "stepped" else 1, seconds=40, watchers=[watcher])
    for on, steps in watcher.steps.items():
        line = f"{'Watched' if on else 'Alone'}: {len(steps) / sum(steps):.1f} decisions a second"
        if stage != "stepped":
            lags = [1000 * each for each in watcher.lags[on]]
            line += f"; look to keys {statistics.fmean(lags):.2f} ms"
            line += f", 95th percentile {statistics.quantiles(lags, n=20)[-1]:.2f} ms"
        print(line, file=sys.stderr)


if __name__ == "__main__":
    {"picker": picker, "loop": loop}[sys.argv[1]](*sys.argv[2:])
