import numpy as np
import pytest

from screenbot.world.objects.blobs import Blobs
from screenbot.world.objects.gun import SHOT_SIGHTINGS, new_shots
from screenbot.world.objects.tracking import Tracker


@pytest.mark.parametrize(("others_speed", "shots"), [(-3, 0), (-1, 1)])
def test_what_leaves_the_player_as_the_rest_comes_toward_it_is_scenery(others_speed, shots):
    tracker, player = Tracker((100, 200)), np.array([40, 80], np.float32)
    sizes, colours = np.full((3, 2), 2, np.float32), np.zeros((3, 3), np.float32)
    for step in range(SHOT_SIGHTINGS):
        columns = 34 - 3 * step, 100 + others_speed * step, 160 + others_speed * step
        places = np.array([(x, 80) for x in columns], np.float32)
        objects = tracker.update(Blobs(places, sizes, places, colours))
    assert len(list(new_shots(objects, player, (10, 10)))) == shots
