"""The base model and field types of every schema, and the derivation of seeds."""

import hashlib
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

MAX_PIXELS = 8192
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
ValueName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*\.[a-z0-9_]+$")]
ImageName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*\.png$")]
Coordinate = Annotated[int, Field(ge=0, le=MAX_PIXELS)]
Length = Annotated[int, Field(ge=1, le=MAX_PIXELS)]
Level = Annotated[int, Field(ge=0, le=255)]
Share = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
DecideSeconds = Annotated[float, Field(ge=0.005, le=10)]
Weight = Annotated[float, Field(ge=-1e12, le=1e12)]
Point = tuple[Coordinate, Coordinate]
Size = tuple[Length, Length]
Box = tuple[Coordinate, Coordinate, Length, Length]
Colour = tuple[Level, Level, Level]


class Model(BaseModel):
    """An immutable model that refuses unknown fields, so that a typo is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


def _distinct_ends(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] == ends[1]:
        raise ValueError("the two ends of a range must differ")
    return ends


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("the smaller number comes first")
    return ends


Range = Annotated[tuple[float, float], AfterValidator(_distinct_ends)]
Bounds = Annotated[tuple[float, float], AfterValidator(_ordered)]


def derive_seed(*parts: int | str) -> int:
    """Return a 32-bit seed that depends on every part and is the same in every process."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest())
