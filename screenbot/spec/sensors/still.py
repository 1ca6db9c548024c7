"""The sensor that notices a game that has stopped."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.sensors.base import ReaderBase


class StillSpec(ReaderBase):
    """For how many `seconds` no pixel of an area has changed. It is `on` once that reaches `after`, so a
    phase can list it as a probe, for a game that ends by merely stopping. It takes no notice of `mask`."""

    kind: Literal["still"]
    after: Annotated[float, Field(gt=0, le=3600)] = 2
    """In seconds."""

    @property
    def fields(self) -> tuple[str, ...]:
        return ("seconds", "on")
