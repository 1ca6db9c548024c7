"""Matrices within a genome, with limits on their size."""

import base64
import binascii
import math
import zlib
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from screenbot.spec.base import Length, Model

if TYPE_CHECKING:  # The picker reads genomes without numpy.
    from numpy.typing import NDArray

MAX_ARRAY_VALUES = 2_000_000
_NUMPY_TYPES = {"uint16": "<u2", "float16": "<f2"}


class Array(Model):
    """A matrix, as little-endian bytes that were compressed by zlib and encoded in base64."""

    shape: tuple[Length, Length]
    type: Literal["uint16", "float16"]
    data: Annotated[str, Field(max_length=4 * MAX_ARRAY_VALUES, repr=False)]

    @classmethod
    def of(cls, matrix: "NDArray[Any]", type: Literal["uint16", "float16"]) -> "Array":
        data = zlib.compress(matrix.astype(_NUMPY_TYPES[type]).tobytes(), 1)
        return cls(shape=(len(matrix), matrix.shape[1]), type=type, data=base64.b64encode(data).decode())

    def decode(self) -> "NDArray[Any]":
        import numpy as np

        return np.frombuffer(self._bytes(), _NUMPY_TYPES[self.type]).reshape(self.shape)

    def _bytes(self) -> bytes:
        size = math.prod(self.shape) * 2
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(self.data), size + 1)
        except (binascii.Error, zlib.error):
            raise ValueError("its data is damaged") from None
        if len(data) != size:
            raise ValueError("its data does not match its shape, {}x{}".format(*self.shape))
        return data

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if math.prod(self.shape) > MAX_ARRAY_VALUES:
            raise ValueError(f"it has more than {MAX_ARRAY_VALUES:,} values")
        data = self._bytes()
        # The high byte of an infinity or a NaN has all five exponent bits set.
        if self.type == "float16" and any(byte & 0x7C == 0x7C for byte in set(data[1::2])):
            raise ValueError("it holds a value that is not a finite number")
        return self
