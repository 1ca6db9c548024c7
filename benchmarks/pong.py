"""A scripted teacher for Pong, and the share of balls that a teacher and its clone return.

    python -m benchmarks.pong teach --minutes 5 record pong --out teacher
    python -m benchmarks.pong teach --minutes 2 double pong
    python -m benchmarks.pong returns teacher runs/pong/DATE

`teach` runs a screenbot command on a private display and plays there with real keys, with a person's delay
and mistakes. It uses none of screenbot's sensors.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

import mss
import numpy as np

import screenbot
from screenbot.desktop.connection import connecting_to
from screenbot.desktop.sender import InputSender
from screenbot.env.replay import Replay
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.protocols import NO_NEEDS
from screenbot.stages.display import virtual_display
from screenbot.store.games import load_game
from screenbot.store.recordings import open_recording

REACTION_SECONDS, REACTION_SPREAD = 0.2, 0.03
PADDLE_SPEED = 240
KEYS = {-1: InputState.holding("left"), 0: NO_INPUT, 1: InputState.holding("right")}


class Teacher:
    """Predicts where the ball will land, with an error that grows with distance, or waits in the middle."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.balls, self.pending = deque(maxlen=5), deque()
        self.intent = self.held = 0
        self.error = self.judged = 0
        self.slip, self.slip_ends = 0, 0

    def direction(self, now, ball, paddle):
        """Return the direction to hold, -1, 0 or 1, which follows each decision after a reaction time."""
        intent = self.wanted(now, ball, paddle)
        if intent != self.intent:
            due = now + self.random.gauss(REACTION_SECONDS, REACTION_SPREAD)
            self.pending.append((max(due, self.pending[-1][0] + 0.04 if self.pending else 0), intent))
            self.intent = intent
        while self.pending and self.pending[0][0] <= now:
            self.held = self.pending.popleft()[1]
        return self.held

    def wanted(self, now, ball, paddle):
        if now - self.judged > 0.5:
            self.judged, self.error = now, self.random.gauss(0, 1)
            if self.random.random() < 0.05:  # It pauses, or presses the wrong key.
                self.slip = self.random.choice([0, 0, -1, 1])
                self.slip_ends = now + (0.15 if self.slip else 0.6)
        target, tolerance = self.target(ball)
        if now < self.slip_ends:
            return self.slip
        gap = target - self.predicted_x(now, paddle)
        if self.intent:
            return self.intent if gap * self.intent > 4 else 0
        return 0 if abs(gap) < tolerance else 1 if gap > 0 else -1

    def target(self, ball):
        """Return the x to move to, and the distance from it that is tolerated."""
        self.balls.append(ball)
        if not all(self.balls) or ball[1] - self.balls[0][1] < 8:
            return 200, 70
        sideways = np.median(np.abs(np.diff([x for x, _ in self.balls]))) * (len(self.balls) - 1)
        sideways *= np.sign(ball[0] - self.balls[-2][0]) * (565 - ball[1]) / (ball[1] - self.balls[0][1])
        landing = ball[0] + sideways + self.error * (6 + 0.08 * abs(sideways))
        return 395 - abs((landing - 5) % 780 - 390), 14 + 0.08 * (565 - ball[1])

    def predicted_x(self, now, paddle):
        """Predict the paddle's x after the movements that are already decided."""
        since, held = now, self.held
        for due, intent in [*self.pending, (now + REACTION_SECONDS, 0)]:
            paddle, since, held = paddle + held * PADDLE_SPEED * max(0, due - since), max(due, since), intent
        return min(max(paddle, 25), 375)


def find_table(screen):
    """Return the table's left and top, found by the colour of its rim."""
    rows, columns = (np.asarray(screen.grab(screen.monitors[0]))[..., :3] == (179, 95, 47)).all(2).nonzero()
    return (int(columns.min()), int(rows.min())) if len(rows) > 10_000 else None


def read_table(screen, corner):
    """Return the ball, the paddle's x, and whether the panel between matches shows."""
    red = np.asarray(screen.grab((*corner, corner[0] + 400, corner[1] + 600)))[..., 2]
    rows, columns = (red[32:568:2, ::2] > 150).nonzero()
    ball = (2 * columns.mean(), 32 + 2 * rows.mean()) if 0 < len(rows) < 50 else None
    paddle = (red[577] > 150).nonzero()[0]
    return ball, float(np.median(paddle)) if len(paddle) else 200, red[254, 60] > 150 and red[254, 340] > 150


def play(display, command, minutes, seed):
    teacher, sender = Teacher(seed), InputSender(display)
    with mss.MSS() as screen:
        while not find_table(screen):
            assert command.poll() is None, "screenbot ended before the table showed"
            time.sleep(0.3)
        time.sleep(1)  # The window settles.
        corner, end = find_table(screen), time.monotonic() + 60 * minutes
        while time.monotonic() < end and command.poll() is None:
            ball, paddle, waiting = read_table(screen, corner)
            sender.hold(KEYS[0 if waiting else teacher.direction(time.monotonic(), ball, paddle)])
            time.sleep(1 / 30 - time.monotonic() % (1 / 30))
    sender.release_all()
    sender.close()


def teach(arguments, minutes, seed):
    with (
        virtual_display((1024, 920)) as display,
        connecting_to(display),
        subprocess.Popen([sys.executable, "-m", "screenbot", *arguments]) as command,
    ):
        try:
            play(display, command, minutes, seed)
        finally:
            command.terminate()


def report(name, games):
    returned, conceded = (
        sum(each.measures[measure] for each in games) for measure in ("returns", "conceded")
    )
    print(
        f"{name}: {returned:g} of {returned + conceded:g} returned; {sum(one.score for one in games):g} won"
    )


def replayed(game, recorded):
    run = Replay(game, recorded, NO_NEEDS)
    for _ in run.decisions():
        pass
    return run.episode.record()


def returns(recording, genome, episodes):
    game = load_game("pong")
    report("Teacher", [replayed(game, each) for each in open_recording(recording, game).episodes])
    for seed, seat in enumerate([None, "top"], start=100):
        games = screenbot.play(
            "pong", genome=genome, episodes=episodes, stage="stepped", seat=seat, seed=seed
        )
        report(f"Clone, {seat or 'bottom'}", games)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    jobs = parser.add_subparsers(dest="job", required=True)
    job = jobs.add_parser("teach")
    job.add_argument("--minutes", type=float, default=5)
    job.add_argument("--seed", type=int, default=0)
    job.add_argument("command", nargs=argparse.REMAINDER)
    job = jobs.add_parser("returns")
    job.add_argument("recording", type=Path)
    job.add_argument("genome")
    job.add_argument("--episodes", type=int, default=3)
    given = parser.parse_args()
    if given.job == "teach":
        teach(given.command, given.minutes, given.seed)
    else:
        returns(given.recording, given.genome, given.episodes)


if __name__ == "__main__":
    main()
