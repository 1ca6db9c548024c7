import ast
import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot import EpisodeRecord
from screenbot.learning.fitness import weighted
from screenbot.learning.fitness_template import fitness_template
from screenbot.store.games import game_folders, load_game

LANDER = load_game("lander")


@pytest.mark.parametrize("name", game_folders())
def test_a_template_names_every_measure_and_equals_the_default_fitness(name):
    game = load_game(name)
    source, module = fitness_template(game), {}
    exec(source, module)
    measures = {each: 1.5**place for place, each in enumerate(game.calibration.measure_names)}
    record = EpisodeRecord(seed=0, score=1, end="over", game_seconds=1, wall_seconds=1, measures=measures)
    assert module["score"](record) == pytest.approx(weighted(game.calibration.training.fitness)(record))
    assert all(f'#   "{each}"' in source for each in measures)


@given(st.lists(st.sampled_from(["\n", "\r", "\f", "\0", "\ud800", '"""', "\\", "{0}", "exit()", " " * 90])))
def test_a_calibrations_text_never_becomes_code(pieces):
    measures = LANDER.calibration.measures
    measures = measures | {"fuel": measures["fuel"].model_copy(update={"about": "".join(pieces)})}
    game = dataclasses.replace(
        LANDER, calibration=LANDER.calibration.model_copy(update={"measures": measures})
    )
    assert ast.dump(ast.parse(fitness_template(game).encode())) == ast.dump(
        ast.parse(fitness_template(LANDER))
    )
