"""Rewards, and the pointer in recordings and in a person's play."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from screenbot.env.episode import Episode, Limits
from screenbot.env.human import human_policy
from screenbot.env.recorder import make_recorder
from screenbot.env.replay import Replay
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import NO_ACTION, NO_NEEDS, Action, Observation, Policy
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game
from screenbot.store.recordings import open_recording
from tests.memory_stage import MemoryStage
from tests.support import BREEZE, copy_of_breeze, eventually

GRAB = frozenset(["grab"])


class ScriptedPolicy(Policy):
    def __init__(self, actions):
        self._actions = actions

    def reset(self, seed):
        self._remaining = iter(self._actions)

    def act(self, observation):
        return next(self._remaining, NO_ACTION)


@pytest.mark.parametrize(("seconds", "ending"), [(0.5, "limit"), (None, "over")])
def test_the_rewards_of_each_episode_add_up_to_its_fitness(seconds, ending):
    game = load_game(BREEZE)
    training = game.calibration.training.model_copy(update={"fitness": {"score": 3, "seconds": -1}})
    game = replace(game, calibration=game.calibration.model_copy(update={"training": training}))
    episode = Episode(game, MemoryStage(game.page))
    for seed in (1, 2):
        episode.reset(seed, Limits(seconds))
        total, end = 0, None
        while not end:
            _, reward, end = episode.step(NO_ACTION)
            total += reward
        record = episode.record()
        assert end == ending
        assert total == pytest.approx(3 * record.score - record.game_seconds)
        assert total > 0


def test_the_pointer_is_recorded_and_replayed():
    folder = copy_of_breeze(pointer=True)
    game = load_game(folder)
    actions = [Action(pointer=(0, 0)), Action(GRAB, (30.2, 40)), Action(GRAB), Action(pointer=(999, -5))]
    with make_recorder(Path("recording"), folder, game, Launch(stage="stepped"), None, 0.5) as recorder:
        Episode(game, MemoryStage(game.page), NO_NEEDS, [recorder]).play(
            ScriptedPolicy(actions), 1, Limits(0.5)
        )
    (recorded,) = open_recording(Path("recording")).episodes
    replayed = [decision.action for decision in Replay(game, recorded, NO_NEEDS).decisions()]
    assert replayed[:5] == [
        actions[0],
        Action(GRAB, (30, 40)),
        Action(GRAB),
        Action(pointer=(239, 0)),
        NO_ACTION,
    ]


def test_a_persons_moves_and_drags_become_actions(desktop):
    game = load_game(copy_of_breeze(pointer=True))
    with open_stage(game.page, Launch(stage="window")) as stage, human_policy(game, stage, "Test") as person:
        person.reset(0)

        def move(x, y):
            return "mousemove", *(str(int(each)) for each in stage.view.to_screen(x + 0.5, y + 0.5))

        for command, expected in [
            (move(50, 40), Action(pointer=(50, 40))),
            (("mousedown", "1"), Action(GRAB, (50, 40))),
            (move(90, 70), Action(GRAB, (90, 70))),
            (move(300, 70), Action(GRAB, (239, 70))),
            (("mouseup", "1"), Action(pointer=(239, 70))),
            # A press that begins outside the game is not the game's.
            (("mousedown", "1", *move(100, 20)), Action(pointer=(100, 20))),
        ]:
            subprocess.run(["xdotool", *command], check=True)
            eventually(lambda expected=expected: person.act(Observation(0, {})) == expected, 10)
