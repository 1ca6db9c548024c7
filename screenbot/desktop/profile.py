"""Reads a display's colour profile."""

import sys

from screenbot.spec.inputs import Pixel


def display_profiles(point: Pixel) -> list[bytes | None]:
    """Return the ICC profiles that a window's pixels may be in at a point, with the likelier first.

    None is sRGB. macOS converts most windows to the display's profile. Windows converts none, but a user's
    browser does that itself; one that we start is told not to.
    """
    if sys.platform == "darwin":
        import Quartz  # It comes with pynput.

        error, displays, count = Quartz.CGGetDisplaysWithPoint(point, 1, None, None)
        display = displays[0] if count and not error else Quartz.CGMainDisplayID()
        profile = Quartz.CGColorSpaceCopyICCData(Quartz.CGDisplayCopyColorSpace(display))
        return [bytes(profile), None] if profile else [None]
    if sys.platform == "win32":
        from PIL import ImageCms

        try:
            primary = ImageCms.get_display_profile()
        except OSError:  # The profile's file is missing or damaged.
            return [None]
        return [None, primary.tobytes()] if primary else [None]
    return [None]
