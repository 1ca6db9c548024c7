"""Shows sRGB pixels as a Mac's display does. It uses the standard's arithmetic, and not our profile."""

import numpy as np

_TO_P3 = np.array([[0.822462, 0.177538, 0], [0.033194, 0.966806, 0], [0.017083, 0.072397, 0.910520]], "f4")
_LEVELS = np.arange(256, dtype="f4") / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)


def in_display_p3(pixels):
    light = _LINEAR[pixels] @ _TO_P3.T
    levels = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * levels).round().astype(np.uint8)
