"""Solid things along the rows of a mask."""

from typing import NamedTuple

import cv2
import numpy as np

from screenbot.spec.protocols import Mask
from screenbot.vision.masks import runs

_SOLID = np.ones((2, 2), np.uint8)
_LIMBS = np.ones((5, 7), np.uint8)
_LEAST_SOLID_CELLS = 3


class Hit(NamedTuple):
    """A thing's extent in cells; `far` and `bottom` are exclusive."""

    near: int
    far: int
    top: int
    bottom: int


def scan(mask: Mask, join: int, sky: int = 0) -> list[Hit]:
    """The solid things in a mask, from left to right. Outlines and specks are not solid.

    What lies wholly within the top `sky` rows is left out.
    A mask under three rows high is a single ray, on which anything counts.
    """
    cells = np.ascontiguousarray(mask).view(np.uint8)
    if len(cells) < 3:
        return [Hit(near, far, 0, len(cells)) for near, far in runs(mask.max(axis=0), join)]
    cores = cv2.erode(cells, _SOLID, borderValue=(0,))
    if cores[:sky].any():
        labels = cv2.connectedComponents(cells)[1]
        cores[~np.isin(labels, labels[sky:])] = 0
    if not cv2.countNonZero(cores):
        return []
    things = cv2.bitwise_and(cells, cv2.dilate(cores, _LIMBS))
    hits = []
    for near, far in runs(things.max(axis=0) > 0, join):
        if np.count_nonzero(cores[:, near:far]) >= _LEAST_SOLID_CELLS:
            _, top, _, height = cv2.boundingRect(things[:, near:far])
            hits.append(Hit(near, far, top, top + height))
    return hits
