"""A simulator of the practice game, with the stepped stage's uneven frames and delayed keys."""

import math
import random
from dataclasses import dataclass

from screenbot.spec.inputs import InputState
from screenbot.spec.protocols import FrameAlignedPolicy, Observation
from screenbot.stages.stepped.timing import Timeline


@dataclass
class Simulator:
    """Produces the values that the sensors would read. `clearances` lists the least room at each pipe."""

    seed: int
    delay_ms: tuple[float, float] = (10, 40)
    gravity: float = 1
    impulse: float = 9
    fastest_fall: float = 10
    scroll: float = 4
    tops: tuple[int, ...] = tuple(range(80, 222))
    noise: float = 0.5

    def __post_init__(self):
        self._random, self._timeline = random.Random(self.seed), Timeline(self.seed, self.delay_ms)
        self._errors = random.Random(self.seed)
        self.y, self.speed, self.over, self.time = 190, 0, False, 0
        self.pipes, self.clearances = [[320, self._random.choice(self.tops), math.inf]], []
        self._due, self._flap = None, False
        self.frames, self.flaps = 0, []

    def play(self, policy, seconds):
        """Play a game, and yield the time, the values and the action of each step."""
        policy.reset(self.seed)
        aligned = isinstance(policy, FrameAlignedPolicy)
        while not self.over and self.time < seconds:
            values = self.values()
            action = policy.act(Observation(self.time, values))
            yield self.time, values, action
            self.step(action, policy.next_step_offset() if aligned else 0)

    def values(self):
        values = {"bird.y": self.y + 12 + self._errors.gauss(0, self.noise)}
        visible = [pipe for pipe in self.pipes if pipe[0] < 284]
        for suffix, (x, top, _) in zip(("", "_2", "_3"), visible, strict=False):
            sides = {"left": round(x), "top": top, "right": round(x) + 52, "bottom": top + 100, "y": top + 50}
            values |= {f"gaps.{side}{suffix}": value for side, value in sides.items()}
        return values

    def step(self, action, offset=0):
        self.time += 0.033333 + offset
        for _, kind, due in self._timeline.advance(InputState(action.buttons), 0.033333 + offset):
            self._flap |= kind == "down"
            if kind == "frame":
                self._due = self._due or due - 1000 / 120
                while self._due <= due and not self.over:
                    self._due += 1000 / 30
                    self._tick()

    def _tick(self):
        self.flaps += [self.frames] * self._flap
        self.frames += 1
        self.speed = -self.impulse if self._flap else min(self.speed + self.gravity, self.fastest_fall)
        self.y, self._flap = max(self.y + self.speed, 0), False
        for pipe in self.pipes:
            pipe[0] -= self.scroll
            if 5 < pipe[0] < 91:
                pipe[2] = min(pipe[2], self.y - pipe[1], pipe[1] + 76 - self.y)
        self.over = self.y >= 380 or self.pipes[0][2] < 0
        if self.pipes[-1][0] <= 144:
            self.pipes.append([self.pipes[-1][0] + 144, self._random.choice(self.tops), math.inf])
        if self.pipes[0][0] <= 5:
            self.clearances.append(self.pipes.pop(0)[2])
