"""Random problems, for the tests and the benchmark of the solvers."""

import random

from screenbot.policies.flappy_planner.problem import Gap, ProblemBuilder, State


def random_problems(model, count, seed=0):
    """Yield states like those in play, including many from which no plan is safe."""
    rng, builder = random.Random(seed), ProblemBuilder(model, model.physics, press_frames=2)
    for _ in range(count):
        first, tops = rng.randrange(5, 150), [rng.randint(80, 221) for _ in range(2)]
        gaps = [Gap(first + 144 * n, top, first + 144 * n + 52, top + 100) for n, top in enumerate(tops)]
        height, speed = tops[0] + rng.uniform(-20, 120), rng.randint(-9, 10)
        yield builder.build(State(height, speed, gaps, rng.uniform(-0.5, 0.5), rng.random() < 0.9))
