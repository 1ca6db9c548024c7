"""How soon `train lander --minutes 10` has a champion that lands.

    python benchmarks/lander_learning.py FOLDER [SEED...]

Each run stops once its champion has landed in all its trial games. That champion then flies ten new ones.
A run that was interrupted goes on.
"""

import sys
from pathlib import Path

import screenbot

# With the default weights a landing is worth 3.6 to 4 and any other flight 3 at most, and there are 2 trials.
ALL_TRIALS_LANDED = 3.5


class LandedError(Exception):
    pass


def stop_once_landed(result):
    if result.champion_fitness > ALL_TRIALS_LANDED:
        raise LandedError(result)


def main(folder, *seeds):
    for seed in map(int, seeds or (1, 2, 3)):
        out = Path(folder, f"seed-{seed}")
        try:
            screenbot.train(
                "lander",
                minutes=10,
                seed=seed,
                workers=1,
                out=out,
                resume=True,
                on_generation=stop_once_landed,
            )
            print(f"seed {seed}: no landing in 10 minutes", flush=True)
        except LandedError as landed:
            result = landed.args[0]
            flights = screenbot.play("lander", genome=result.champion, stage="stepped", episodes=10)
            print(
                f"seed {seed}: generation {result.generation}, {result.wall_seconds:.0f} s, "
                f"{result.game_seconds:.0f} game seconds; then {sum(f.end == 'won' for f in flights)} of 10",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
