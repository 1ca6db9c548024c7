"""Sensors at work: one class for each kind in `spec.sensors`."""

from collections.abc import Callable
from typing import Any

from screenbot.game.sensors.base import Context, Sensor
from screenbot.game.sensors.beam import Beam
from screenbot.game.sensors.blobs import Blobs
from screenbot.game.sensors.crossing import Crossing
from screenbot.game.sensors.derived import Count, Offset, Tracker
from screenbot.game.sensors.digits import Digits
from screenbot.game.sensors.gaps import Gaps
from screenbot.game.sensors.pose import Pose
from screenbot.game.sensors.probe import Probe
from screenbot.game.sensors.ray import Ray
from screenbot.game.sensors.still import Still

SENSORS: dict[str, Callable[[Any, Context], Sensor]] = {
    "probe": Probe,
    "still": Still,
    "digits": Digits,
    "ray": Ray,
    "beam": Beam,
    "blobs": Blobs,
    "gaps": Gaps,
    "pose": Pose,
    "track": Tracker,
    "offset": Offset,
    "count": Count,
    "crossing": Crossing,
}
