from dataclasses import replace

import numpy as np
import pytest

from screenbot.spec.objects import Look
from screenbot.world.objects.blobs import Blobs
from screenbot.world.objects.gun import SHOT_SIGHTINGS, fit_gun, new_shots
from screenbot.world.objects.reader import ObjectReader
from screenbot.world.objects.scenery import fit_scenery
from screenbot.world.objects.tracking import Tracker
from screenbot.world.objects.watching import watch
from tests.toys import Turret, studied


@pytest.mark.parametrize(("others_speed", "shots"), [(-3, 0), (-1, 1)])
def test_what_leaves_the_player_as_the_rest_comes_toward_it_is_scenery(others_speed, shots):
    tracker, player = Tracker((100, 200)), np.array([40, 80], np.float32)
    sizes, colours = np.full((3, 2), 2, np.float32), np.zeros((3, 3), np.float32)
    for step in range(SHOT_SIGHTINGS):
        columns = 34 - 3 * step, 100 + others_speed * step, 160 + others_speed * step
        places = np.array([(x, 80) for x in columns], np.float32)
        objects = tracker.update(Blobs(places, sizes, places, colours))
    assert len(list(new_shots(objects, player, (10, 10)))) == shots


def test_a_game_with_no_buttons_has_no_gun():
    _, rollouts = studied(Turret, 1200)
    scenery = fit_scenery(rollouts, None)
    reader = ObjectReader(scenery, 1 / 30, player=(Look(colour=(240, 240, 240), size=(8, 8)), (80, 80)))
    episodes = [watch(each, reader) for each in rollouts]
    assert fit_gun(episodes, Turret.actions, (8, 8), 1 / 30).button == "space"
    buttonless = [
        each._replace(rollout=replace(each.rollout, held=each.rollout.held[:, :0])) for each in episodes
    ]
    assert fit_gun(buttonless, (), (8, 8), 1 / 30) is None
