"""A stand-in for a person at Pong: it watches the screen and presses real keys, late and with slips.

    python benchmarks/pong_teacher.py --minutes 5 record pong --out teacher
    python benchmarks/pong_teacher.py --minutes 2 double pong

It runs the screenbot command on a private display and plays there. It uses none of screenbot's sensors.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import deque

import mss
import numpy as np

from screenbot.desktop.connection import connecting_to
from screenbot.desktop.sender import InputSender
from screenbot.stages.display import virtual_display

REACTION_SECONDS, REACTION_SPREAD = 0.2, 0.03
PADDLE_SPEED = 240
KEYS = {-1: frozenset(["left"]), 0: frozenset(), 1: frozenset(["right"])}


class Teacher:
    """Judges where the ball will land, the worse the farther it has to go, and waits near the middle."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.balls, self.orders = deque(maxlen=5), deque()
        self.wish = self.held = 0
        self.error = self.judged = 0
        self.slip, self.slip_ends = 0, 0

    def direction(self, now, ball, paddle):
        """The way that its fingers push now, given what it sees now: -1, 0 or 1."""
        wish = self.wanted(now, ball, paddle)
        if wish != self.wish:
            due = now + self.random.gauss(REACTION_SECONDS, REACTION_SPREAD)
            self.orders.append((max(due, self.orders[-1][0] + 0.04 if self.orders else 0), wish))
            self.wish = wish
        while self.orders and self.orders[0][0] <= now:
            self.held = self.orders.popleft()[1]
        return self.held

    def wanted(self, now, ball, paddle):
        if now - self.judged > 0.5:
            self.judged, self.error = now, self.random.gauss(0, 1)
            if self.random.random() < 0.05:  # Its mind wanders, or it takes the wrong key.
                self.slip = self.random.choice([0, 0, -1, 1])
                self.slip_ends = now + (0.15 if self.slip else 0.6)
        target, content = self.target(ball)
        if now < self.slip_ends:
            return self.slip
        gap = target - self.coming_to(now, paddle)
        if self.wish:
            return self.wish if gap * self.wish > 4 else 0
        return 0 if abs(gap) < content else 1 if gap > 0 else -1

    def target(self, ball):
        """Where to go, and how near is near enough."""
        self.balls.append(ball)
        if not all(self.balls) or ball[1] - self.balls[0][1] < 8:
            return 200, 70
        sideways = np.median(np.abs(np.diff([x for x, _ in self.balls]))) * (len(self.balls) - 1)
        sideways *= np.sign(ball[0] - self.balls[-2][0]) * (565 - ball[1]) / (ball[1] - self.balls[0][1])
        landing = ball[0] + sideways + self.error * (6 + 0.08 * abs(sideways))
        return 395 - abs((landing - 5) % 780 - 390), 14 + 0.08 * (565 - ball[1])

    def coming_to(self, now, paddle):
        """As a person does, it allows for the movements that it has already begun."""
        since, held = now, self.held
        for due, wish in [*self.orders, (now + REACTION_SECONDS, 0)]:
            paddle, since, held = paddle + held * PADDLE_SPEED * max(0, due - since), max(due, since), wish
        return min(max(paddle, 25), 375)


def find_table(screen):
    """Its left and top, by the rim's colour."""
    rows, columns = (np.asarray(screen.grab(screen.monitors[0]))[..., :3] == (179, 95, 47)).all(2).nonzero()
    return (int(columns.min()), int(rows.min())) if len(rows) > 10_000 else None


def glance(screen, corner):
    """The ball, the paddle's x, and whether the panel between matches shows."""
    red = np.asarray(screen.grab((*corner, corner[0] + 400, corner[1] + 600)))[..., 2]
    rows, columns = (red[32:568:2, ::2] > 150).nonzero()
    ball = (2 * columns.mean(), 32 + 2 * rows.mean()) if 0 < len(rows) < 50 else None
    paddle = (red[577] > 150).nonzero()[0]
    return ball, float(np.median(paddle)) if len(paddle) else 200, red[254, 60] > 150 and red[254, 340] > 150


def teach(display, command, minutes, seed):
    teacher, hands = Teacher(seed), InputSender(display)
    with mss.MSS() as screen:
        while not find_table(screen):
            assert command.poll() is None, "screenbot ended before the table showed"
            time.sleep(0.3)
        time.sleep(1)  # The window settles.
        corner, end = find_table(screen), time.monotonic() + 60 * minutes
        while time.monotonic() < end and command.poll() is None:
            ball, paddle, waiting = glance(screen, corner)
            hands.hold(KEYS[0 if waiting else teacher.direction(time.monotonic(), ball, paddle)])
            time.sleep(1 / 30 - time.monotonic() % (1 / 30))
    hands.let_go()
    hands.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    with (
        virtual_display((1024, 920)) as display,
        connecting_to(display),
        subprocess.Popen([sys.executable, "-m", "screenbot", *given.command]) as command,
    ):
        try:
            teach(display, command, given.minutes, given.seed)
        finally:
            command.terminate()


if __name__ == "__main__":
    main()
