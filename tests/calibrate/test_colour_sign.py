import numpy as np

from screenbot.calibrate.colour_sign import colour_sign

SKY, DUSK, PLAYER = (120, 180, 240), (90, 135, 180), (250, 40, 40)


def scene(sky, player_x):
    """A third of it is a hill of the dusk's colour."""
    picture = np.full((90, 160, 3), sky, np.uint8)
    picture[60:] = DUSK
    picture[20:40, player_x : player_x + 20] = PLAYER
    return picture


def test_a_screen_that_only_dims_is_told_from_play_which_has_some_of_that_colour():
    sign = colour_sign(scene(DUSK, 10), [scene(SKY, 50), scene(SKY, 90)])

    assert sign.is_on(scene(DUSK, 130))
    assert not sign.is_on(scene(SKY, 10))


def test_a_player_that_has_only_moved_is_no_sign():
    assert colour_sign(scene(SKY, 10), [scene(SKY, 50), scene(SKY, 90)]) is None
