"""Plays back pictures of a game as a stage that ignores input."""

from collections.abc import Collection, Iterable

from screenbot.spec.errors import StageLostError
from screenbot.spec.geometry import Area, View
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import InputState
from screenbot.spec.protocols import Frame
from screenbot.vision.images import sample


class RecordedStage:
    """Each step shows the next picture, at the time at which it was taken."""

    def __init__(self, pictures: Iterable[tuple[float, Pixels]], view: View, realtime: bool = True) -> None:
        self.realtime = realtime
        """Whether the pictures were taken in real time."""
        self._pictures = iter(pictures)
        self._time = 0.0
        self.view = view

    def reset(self, seed: int) -> bool:
        return True

    def reload(self) -> bool:
        return False

    def find(self) -> bool:
        return True

    def step(self, inputs: InputState, seconds: float, areas: Collection[Area]) -> Frame:
        if not (seconds or areas):  # This step only releases the keys, so it uses no picture.
            return Frame(self._time, {})
        if (shown := next(self._pictures, None)) is None:
            raise StageLostError("The recording has ended.")
        self._time, picture = shown
        pixels = {area: sample(picture, self.view, area) for area in areas}
        return Frame(self._time, pixels, self.view.width, mirrored=self.view.mirrored)
