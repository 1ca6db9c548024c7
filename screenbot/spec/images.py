"""The array type of images, their encoding, and the description of an image observation."""

import io
import warnings
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from pydantic import Field

from screenbot.spec.base import Model
from screenbot.spec.colour import to_srgb

Pixels = NDArray[Any]
"""Bytes in rows and columns, with a third axis of red, green and blue where there is colour."""

MAX_OBSERVED_SIDE = 512
_Side = Annotated[int, Field(ge=8, le=MAX_OBSERVED_SIDE)]
MAX_IMAGE_PIXELS = 80_000_000


class ImageSpec(Model):
    """A small image of the whole game."""

    size: tuple[_Side, _Side]
    """Its width and height."""
    colour: bool = True


def decode(data: bytes) -> Pixels:
    """Decode an image file's bytes to upright sRGB pixels. Raise ValueError if they are not a valid image."""
    too_large = f"it has more than {MAX_IMAGE_PIXELS:,} pixels. Crop it or scale it down"
    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow warns of large images and of odd metadata.
            image = Image.open(io.BytesIO(data))
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise ValueError(too_large)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I;16"):  # Converting would clip the levels, not scale them.
                return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
            return to_srgb(np.asarray(image.convert("RGB")), image.info.get("icc_profile"))
    except Image.DecompressionBombError:
        raise ValueError(too_large) from None
    except (OSError, SyntaxError) as error:
        raise ValueError("it is damaged or is not an image") from error


def encode_png(pixels: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()
