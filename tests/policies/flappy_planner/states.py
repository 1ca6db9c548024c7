"""Random problems, for the tests and the benchmark of the solvers."""

import random

from screenbot.policies.flappy_planner.problem import Gap, Poser, State


def random_problems(model, count, seed=0):
    """States such as play meets, and many from which no plan is safe."""
    chance, poser = random.Random(seed), Poser(model, model.physics, press_frames=2)
    for _ in range(count):
        first, tops = chance.randrange(5, 150), [chance.randint(80, 221) for _ in range(2)]
        gaps = [Gap(first + 144 * n, top, first + 144 * n + 52, top + 100) for n, top in enumerate(tops)]
        height, speed = tops[0] + chance.uniform(-20, 120), chance.randint(-9, 10)
        yield poser.pose(State(height, speed, gaps, chance.uniform(-0.5, 0.5), chance.random() < 0.9))
