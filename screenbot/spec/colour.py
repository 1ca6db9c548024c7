"""Converts pixels from an ICC colour profile to sRGB, in which every calibration names its colours."""

import functools
import io
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

# The red, green and blue of Display P3 in XYZ, adapted to the white of ICC profiles.
_P3_PRIMARIES = {
    b"rXYZ": (0.51512, 0.24120, -0.00105),
    b"gXYZ": (0.29198, 0.69225, 0.04189),
    b"bXYZ": (0.15710, 0.06657, 0.78407),
}
_TAG_TABLE = 132
_TEST_COLOURS = np.indices((6, 6, 6), np.uint8).reshape(3, 36, 6).transpose(1, 2, 0) * np.uint8(51)


def to_srgb(pixels: NDArray[Any], profile: bytes | None) -> NDArray[Any]:
    """Convert RGB pixels. They stay as they are if the profile is None, unreadable or sRGB itself."""
    transform = _transform(profile) if profile else None
    return np.array(transform.apply(Image.fromarray(pixels))) if transform else pixels


@functools.cache
def display_p3() -> bytes:
    """Return the profile of a Mac's own display, which is sRGB's with other primaries."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, primary in _P3_PRIMARIES.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag, _TAG_TABLE) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(each * 65536) for each in primary))
    return bytes(profile)


@functools.lru_cache(maxsize=8)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            "RGB",
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
        )
    except (OSError, ImageCms.PyCMSError):
        return None
    # Versions of the sRGB profile differ by rounding, and converting between them would only add noise.
    converted = np.asarray(transform.apply(Image.fromarray(_TEST_COLOURS)), int)
    return transform if np.abs(converted - _TEST_COLOURS).max() > 2 else None
