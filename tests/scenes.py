"""A small scene model, and pictures for it: a white player and red objects on black."""

import numpy as np

from screenbot.spec.arrays import Array
from screenbot.spec.scene import PlayerSpec, SceneSpec

SIDE = 61
SCENE = SceneSpec(
    size=(SIDE, SIDE),
    step=1,
    palette=((0, 0, 0), (255, 255, 255), (255, 0, 0)),
    kinds=(0, 1, 2, 3),
    object_kinds=(2,),
    background=Array.of(np.ones((SIDE, SIDE)), "uint16"),
    active=(0, 0, SIDE, SIDE),
    player=PlayerSpec(weights=(0, 1, 0), size=(5, 5), area=(0, 0, SIDE, SIDE)),
)


def picture(player, *objects):
    drawn = np.zeros((SIDE, SIDE, 3), np.uint8)
    for x, y in objects:
        drawn[y - 1 : y + 2, x - 1 : x + 2] = SCENE.palette[2]
    drawn[player[1] - 2 : player[1] + 3, player[0] - 2 : player[0] + 3] = SCENE.palette[1]
    return drawn
