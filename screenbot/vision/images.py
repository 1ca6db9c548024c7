"""Pictures to and from bytes, and the areas cut from them."""

import io

import cv2
import numpy as np
from PIL import Image

from screenbot.spec.geometry import Area, View
from screenbot.spec.protocols import Pixels

MAX_IMAGE_PIXELS = 80_000_000


def decode(data: bytes) -> Pixels:
    """RGB pixels from an image file's bytes. Raises ValueError for anything else."""
    try:
        image = Image.open(io.BytesIO(data))
        if image.width * image.height > MAX_IMAGE_PIXELS:
            raise ValueError(f"it has more than {MAX_IMAGE_PIXELS:,} pixels")
        return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError("it is damaged or is not an image") from error


def encode_png(pixels: Pixels) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def sample(picture: Pixels, view: View, area: Area) -> Pixels:
    """An area of the game, in game pixels, from an RGB picture or a screen grab (which is BGRA)."""
    # Pixel centres lie half a pixel in, on both sides of the mapping.
    x, y = view.to_screen(area.left_when(view.shortfall) + 0.5, area.top + 0.5)
    to_picture = np.array([[view.scale * area.step_x, 0, x - 0.5], [0, view.scale * area.step_y, y - 0.5]])
    pixels = cv2.warpAffine(
        picture,
        to_picture,
        (area.columns, area.rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if pixels.shape[2] == 4:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB)
    return pixels if area.colour else grey(pixels)


def whole(size: tuple[int, int]) -> Area:
    """The area that is all of a game, in colour."""
    return Area(0, 0, *size, colour=True)
