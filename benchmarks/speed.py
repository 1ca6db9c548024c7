"""Times the stepped loop between its baseline and its ceiling, and the live loop beside a full screenshot.

    python -m benchmarks.speed

The stepped ways take turns in one browser, on the same games, so that changes in load affect all alike.
"""

import argparse
import binascii
import contextlib
import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import psutil
from PIL import Image, ImageGrab

from screenbot.desktop.connection import connecting_to
from screenbot.env.episode import Episode, Limits
from screenbot.policies.factory import build_policy
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Frame, Needs, Observation
from screenbot.stages.factory import open_stage
from screenbot.stages.live import launchers
from screenbot.store.games import load_game
from screenbot.store.genomes import load_genome
from screenbot.vision.images import sample

GAME = load_game("dino")
GENOME = load_genome(None, GAME)[1]
NEEDS = Needs.of(GENOME.sensors)
SECONDS = 15
# As browser environments commonly fetch a frame.
WHOLE_CANVAS = "document.querySelector('canvas').toDataURL()"
IN_THE_PAGE = "(async () => { for (const step of steps) await screenbot.step(...step) })()"
RATIOS = [("our loop", "ceiling"), ("our calls, no sensors", "ceiling"), ("our loop", "baseline")]


def cpu_seconds():
    """Return the CPU time of this process and its descendants."""
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def seconds_of(work):
    """Return the wall time and the CPU time that `work` takes."""
    cpu, wall = cpu_seconds(), time.perf_counter()
    work()
    return np.array([time.perf_counter() - wall, cpu_seconds() - cpu])


class WholeCanvas:
    """The baseline: a stage that fetches all of the canvas on each frame."""

    realtime = False

    def __init__(self, stage):
        self._stage, self.view = stage, stage.view
        self.reset, self.reload, self.find = stage.reset, stage.reload, stage.find

    def step(self, inputs, seconds, areas):
        frames = max(1, round(60 * seconds))
        for _ in range(frames):
            events = json.dumps(self._stage.timeline.advance(inputs, seconds / frames))
            call = f"screenbot.step({events},{self._stage.timeline.now:.1f},[]).then(() => {WHOLE_CANVAS})"
            data = binascii.a2b_base64(self._stage.devtools.evaluate(call).partition(",")[2])
            picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        picture[picture[..., 3] == 0] = 255
        pixels = {area: sample(picture, self.view, area) for area in areas}
        return Frame(self._stage.timeline.now / 1000, pixels)


def play_out(episode):
    policy = build_policy(GENOME, GAME.calibration)
    policy.reset(0)
    while not episode.end:
        episode.step(policy.act(Observation(episode.time, episode.reading.values)))


def calls_of_a_game(stage, episode, seed):
    """Return the arguments of each step that the page is asked for in a game."""
    episode.reset(seed, Limits(SECONDS))
    with mock.patch.object(stage._link, "call", wraps=stage._link.call) as call:
        play_out(episode)
    return [each.args[2] for each in call.call_args_list]


def stepped_round(stage, seed):
    """Time one game in each way."""
    ours, baseline = Episode(GAME, stage, NEEDS), Episode(GAME, WholeCanvas(stage), NEEDS)
    calls = calls_of_a_game(stage, ours, seed)
    played, limits = ours.time, Limits(SECONDS)

    def ceiling():
        ours.reset(seed)
        stage.devtools.evaluate(f"window.steps = [[{'],['.join(calls)}]]; 0")
        return played / seconds_of(lambda: stage.devtools.evaluate(IN_THE_PAGE))

    def calls_alone():
        ours.reset(seed)
        return played / seconds_of(lambda: [stage._link.call(stage.devtools, "step", each) for each in calls])

    def our_loop():
        ours.reset(seed, limits)
        return played / seconds_of(lambda: play_out(ours))

    def with_resets():
        return played / seconds_of(lambda: (ours.reset(seed, limits), play_out(ours)))

    def whole_canvas():
        baseline.reset(seed, Limits(SECONDS / 3))
        taken = seconds_of(lambda: play_out(baseline))
        return baseline.time / taken

    ways = {
        "ceiling": ceiling,
        "our calls, no sensors": calls_alone,
        "our loop": our_loop,
        "our loop, with resets": with_resets,
        "baseline": whole_canvas,
    }
    # Each way leaves garbage for the next to collect, so none may always follow the same one.
    speeds = {name: ways[name]() for name in random.Random(seed).sample(list(ways), len(ways))}
    return {name: speeds[name] for name in ways}


def stepped(rounds):
    with open_stage(GAME.page, Launch(stage="stepped")) as stage:
        results = [stepped_round(stage, seed) for seed in range(rounds)]
    speeds = {name: np.array([each[name] for each in results]) for name in results[0]}
    print(f"{'Times real time':32}{'by the clock':>14}{'by CPU time':>14}")
    for name, runs in speeds.items():
        print("{:32}{:14.1f}{:14.1f}".format(name, *np.median(runs, axis=0)))
    for name, other in RATIOS:
        print(
            "{:32}{:14.2f}{:14.2f}".format(
                f"{name} / {other}", *np.median(speeds[name] / speeds[other], axis=0)
            )
        )


def live(seconds):
    """Time each step from the start of a grab until the keys that were decided on it have been sent."""
    with (
        mock.patch.object(launchers, "window_size", return_value=(1280, 720)),
        open_stage(GAME.page, Launch(stage="virtual", muted=True)) as stage,
        tempfile.TemporaryDirectory() as folder,
    ):
        desktop, hold = stage.desktop, stage._devices.sender.hold
        episode, taken = Episode(GAME, stage, NEEDS), []

        def timed_hold(inputs):
            hold(inputs)
            taken.append(time.perf_counter() - episode.frame.time)

        while len(taken) * GAME.calibration.timing.decide_seconds < seconds:
            episode.reset(0, Limits(seconds))
            with mock.patch.object(stage._devices.sender, "hold", timed_hold):
                play_out(episode)
        rows = {"grab to key": taken, "full screenshot": [], "... through a file": []}
        for _ in range(100):
            began = time.perf_counter()
            with connecting_to(desktop):
                picture = ImageGrab.grab(xdisplay=desktop["DISPLAY"])
            rows["full screenshot"].append(time.perf_counter() - began)
            picture.save(Path(folder, "screen.png"))
            Image.open(Path(folder, "screen.png")).load()
            rows["... through a file"].append(time.perf_counter() - began)
    print(f"{'Live at 1280x720, ms':32}{'median':>14}{'99th pct':>14}")
    for name, times in rows.items():
        print(f"{name:32}{1000 * statistics.median(times):14.1f}{1000 * np.percentile(times, 99):14.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20, help="stepped games for each way")
    parser.add_argument("--live-seconds", type=float, default=20)
    given = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}")
    if given.rounds:
        stepped(given.rounds)
    if given.live_seconds:
        live(given.live_seconds)


if __name__ == "__main__":
    main()
