import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from screenbot.spec.images import decode, encode_png


@pytest.mark.parametrize("side", [9_500, 30_000])
def test_a_huge_image_is_called_too_large_and_not_damaged(side):
    png = encode_png(np.zeros((1, 1), np.uint8))
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(ValueError, match="more than 80,000,000 pixels"):
        decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_sixteen_bit_greys_are_scaled():
    Image.fromarray(np.full((1, 1), 83 * 257, np.uint16)).save(buffer := io.BytesIO(), "PNG")
    assert decode(buffer.getvalue()).tolist() == [[[83, 83, 83]]]
