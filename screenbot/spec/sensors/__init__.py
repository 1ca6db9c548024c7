"""Every kind of sensor that a calibration can use."""

from typing import Annotated

from pydantic import Field

from screenbot.spec.sensors.derived import CountSpec, CrossingSpec, OffsetSpec, TrackSpec, WithinSpec
from screenbot.spec.sensors.objects import BeamSpec, BlobsSpec, GapsSpec, PoseSpec, RaySpec
from screenbot.spec.sensors.state import DigitsSpec, NumberSpec, ProbeSpec, StillSpec

SensorSpec = Annotated[
    ProbeSpec
    | StillSpec
    | NumberSpec
    | DigitsSpec
    | RaySpec
    | BeamSpec
    | BlobsSpec
    | GapsSpec
    | PoseSpec
    | TrackSpec
    | OffsetSpec
    | WithinSpec
    | CountSpec
    | CrossingSpec,
    Field(discriminator="kind"),
]
