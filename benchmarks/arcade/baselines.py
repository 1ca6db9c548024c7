"""The baselines: Stable-Baselines3's PPO and DQN on a game's Gymnasium pixels, as in docs/gymnasium.md."""

import argparse
import json
import time

import gymnasium
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

from screenbot.store.games import load_game

ALGORITHMS = {"ppo": PPO, "dqn": DQN}
# Ten minutes hold some ten thousand steps, so DQN starts early and stops exploring within a few thousand.
MOST_STEPS = 10**8
SETTINGS = {
    "ppo": {"n_steps": 128, "batch_size": 128, "n_epochs": 4, "ent_coef": 0.01},
    "dqn": {
        "buffer_size": 20_000,
        "learning_starts": 500,
        "target_update_interval": 500,
        "exploration_fraction": 5000 / MOST_STEPS,
    },
}


def maker(game, source, **options):
    action_type = "continuous" if load_game(game).calibration.pointer else "discrete"
    options |= {"game": game, "source": source, "image_size": (84, 84), "action_type": action_type}
    return lambda: gymnasium.make("screenbot.gym:screenbot/game-v0", **options)


def train(given):
    deadline = time.monotonic() + 60 * given.minutes
    vector = SubprocVecEnv if given.workers > 1 else DummyVecEnv
    stacked = VecFrameStack(vector([maker(given.game, given.source)] * given.workers), 4)
    envs = VecNormalize(stacked, norm_obs=False)
    model = ALGORITHMS[given.algorithm]("CnnPolicy", envs, seed=given.seed, **SETTINGS[given.algorithm])
    model.learn(MOST_STEPS, callback=lambda *_: time.monotonic() < deadline).save(f"{given.algorithm}.zip")
    envs.close()
    return {"steps": model.num_timesteps}


def play(given):
    envs = VecFrameStack(
        DummyVecEnv([maker(given.game, given.source, seconds=given.seconds, online=given.online)]), 4
    )
    model, done = ALGORITHMS[given.algorithm].load(f"{given.algorithm}.zip"), False
    envs.seed(given.seed)
    observation = envs.reset()
    # A reset after the ending would load the page again, and the referee judges the last load.
    envs.venv.envs[0].reset = lambda **_: (envs.venv.buf_obs[None][0], {})
    while not done:
        observation, _, (done,), (info,) = envs.step(model.predict(observation)[0])
    envs.close()
    return {"score": None if info["score"] != info["score"] else info["score"], "end": info["end"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("train", "play"))
    parser.add_argument("game")
    parser.add_argument("--algorithm", choices=ALGORITHMS, required=True)
    parser.add_argument("--source")
    parser.add_argument("--online", action="store_true")
    for name, kind in (("minutes", float), ("seconds", float), ("seed", int), ("workers", int)):
        parser.add_argument(f"--{name}", type=kind, default=1)
    given = parser.parse_args()
    torch.set_num_threads(given.workers)
    print(json.dumps({"train": train, "play": play}[given.command](given)))


if __name__ == "__main__":
    main()
