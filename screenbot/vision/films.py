"""Encoding timed frames as a GIF or as an MP4 file."""

import io
from fractions import Fraction
from typing import Literal

import numpy as np
from PIL import Image

FilmKind = Literal["gif", "mp4"]

_LAST_FRAME_MS = 1000


class Gif:
    def __init__(self) -> None:
        self._frames: list[Image.Image] = []
        self.times: list[float] = []

    def add(self, time: float, frame: Image.Image) -> None:
        self._frames.append(frame.quantize(method=Image.Quantize.FASTOCTREE))
        self.times.append(time)

    def finish(self) -> bytes:
        # A GIF counts in hundredths of a second, and browsers slow down any frame shorter than two.
        durations = (10 * np.maximum(np.diff(np.rint(100 * np.array(self.times))), 2)).tolist()
        buffer, (first, *rest) = io.BytesIO(), self._frames
        first.save(
            buffer, "GIF", save_all=True, append_images=rest, duration=[*durations, _LAST_FRAME_MS], loop=0
        )
        return buffer.getvalue()


class Mp4:
    """H.264 in the colour format that every browser plays."""

    def __init__(self) -> None:
        import av  # It is slow to import.

        self._buffer, self.times = io.BytesIO(), list[float]()
        self._container = av.open(self._buffer, "w", format="mp4")
        self._stream = self._container.add_stream("h264", rate=30, options={"preset": "veryfast"})
        self._codec = self._stream.codec_context
        self._codec.pix_fmt, self._codec.time_base = "yuv420p", Fraction(1, 1000)

    def add(self, time: float, frame: Image.Image) -> None:
        import av

        # That colour format needs even sides.
        even = frame.crop((0, 0, frame.width + frame.width % 2, frame.height + frame.height % 2))
        if not self.times:
            self._codec.width, self._codec.height = even.size
        self.times.append(time)
        picture = av.VideoFrame.from_ndarray(np.asarray(even), format="rgb24")
        picture.pts = round(1000 * (time - self.times[0]))
        self._container.mux(self._stream.encode(picture))

    def finish(self) -> bytes:
        self._container.mux(self._stream.encode())
        self._container.close()
        return self._buffer.getvalue()
