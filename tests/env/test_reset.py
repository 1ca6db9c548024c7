"""A game that does not start is explained by its cause."""

import pytest

from screenbot.env.reset import GameResetter
from screenbot.sensors.reader import Reader
from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.launch import Launch
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game
from tests.memory_stage import MemoryStage
from tests.support import copy_of_breeze


def breeze_with(changes):
    path = copy_of_breeze() / "game.toml"
    text = path.read_text()
    for old, new in changes.items():
        text = text.replace(old, new)
    path.write_text(text)
    return load_game(path.parent)


def failure(game, stage):
    with pytest.raises(EpisodeInterruptedError) as raised:
        GameResetter(game, stage, Reader(game)).new_game(seed=0)
    return str(raised.value)


@pytest.mark.browser
def test_a_ready_probe_that_never_goes_off_is_named():
    game = breeze_with(
        {
            'probes = ["ready"]': 'probes = ["border"]',
            "[masks]": '[masks]\nviolet = { kind = "colour", colour = [128, 64, 192] }',
            "[sensors]": '[sensors]\nborder = { kind = "probe", area = [0, 0, 4, 4], mask = "violet" }',
            '{ until = "playing" }': "{ wait = 0.1 }",
        }
    )
    with open_stage(game.page, Launch(stage="stepped")) as stage:
        assert "its ready probe border never goes off" in failure(game, stage)


def test_steps_that_change_nothing_are_blamed_first():
    game = breeze_with({'start = "space"': 'start = "enter"'})
    assert "picture never changes: check steps.start" in failure(game, MemoryStage(game.page))
