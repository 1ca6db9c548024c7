"""Impossible planner models are refused."""

from pathlib import Path

import pytest

from screenbot.spec.errors import BadInputError
from screenbot.store.games import load_game


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("horizon = 301", "planner.horizon"),
        ("horizon = 0", "planner.horizon"),
        ("horizon = 200\ncoarsening = 100", "horizon and coarsening"),
        ("ceiling = 390", "floor must lie below ceiling"),
        ("floor = 600", "planner.floor"),
        ("x = 300", "planner.x"),
        ("frame_rate = 0", "planner.frame_rate"),
        ("physics.gravity = -1", "planner.physics.gravity"),
        ("physics.gravity = nan", "planner.physics.gravity"),
        ("physics.impulse = 0.5", "impulse must be more than gravity"),
        ("physics.impulse = 50", "physics.impulse lifts"),
        ("physics.scroll = 0", "planner.physics.scroll"),
        ("physics.delay = 100", "planner.physics.delay"),
        ('gaps = "bird"', "planner.gaps"),
        ('height = "bird.x"', "planner.height"),
        ('button = "jump"', "planner.button"),
        ('observation = "none"', "planner.observation"),
    ],
)
def test_an_impossible_model_is_refused_with_its_field_named(change, named):
    Path("mine").mkdir()
    Path("mine/game.toml").write_text(f'extends = "flappy"\n[planner]\n{change}\n')
    with pytest.raises(BadInputError, match=named):
        load_game("mine")
