"""The sensor that reads a body's pose."""

from typing import Literal

from screenbot.spec.base import Length, Level, Name, Seconds
from screenbot.spec.sensors.base import ReaderBase

LEGS = ("rear", "front")


class PoseSpec(ReaderBase):
    """A two-legged figure that faces right, before scenery of level stripes. `mask` picks its torso.
    Gives the torso's `angle`, in degrees forward from upright, and its `height` above the area's floor.
    For the `front` and the `rear` leg it gives `front_knee_x`, `front_knee_height`, `front_foot_x` and so on,
    where x counts forward from the hip."""

    kind: Literal["pose"]
    feet: Name
    """The mask that picks the shoes."""
    hip: Length
    """From the middle of the torso to the hip."""
    thigh: Length
    shin: Length
    """From the knee to the middle of the shoe."""
    shoe: Length
    """A shoe's length."""
    contrast: Level = 24
    """The least difference from the scenery that counts as the figure."""
    hold: Seconds = 1
    """For how many seconds a hidden part is taken to be where it was."""

    @property
    def fields(self) -> tuple[str, ...]:
        joints = (f"{leg}_{joint}" for leg in LEGS for joint in ("knee", "foot"))
        return ("angle", "height", *(f"{joint}_{axis}" for joint in joints for axis in ("x", "height")))
