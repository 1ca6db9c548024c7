"""Every kind of sensor that a calibration can use."""

from typing import Annotated

from pydantic import Field

from screenbot.spec.sensors.blobs import BlobsSpec
from screenbot.spec.sensors.crossing import CrossingSpec
from screenbot.spec.sensors.derived import CountSpec, OffsetSpec, TrackSpec
from screenbot.spec.sensors.digits import DigitsSpec
from screenbot.spec.sensors.gaps import GapsSpec
from screenbot.spec.sensors.pose import PoseSpec
from screenbot.spec.sensors.probe import ProbeSpec
from screenbot.spec.sensors.rays import BeamSpec, RaySpec
from screenbot.spec.sensors.still import StillSpec

SensorSpec = Annotated[
    ProbeSpec
    | StillSpec
    | DigitsSpec
    | RaySpec
    | BeamSpec
    | BlobsSpec
    | GapsSpec
    | PoseSpec
    | TrackSpec
    | OffsetSpec
    | CountSpec
    | CrossingSpec,
    Field(discriminator="kind"),
]
