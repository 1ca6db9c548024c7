"""The `blobs` sensor, which finds connected shapes in an area."""

import math
from collections import Counter, deque
from collections.abc import Callable, Sequence

from screenbot.sensors.base import FOUND_COLOUR, AreaSensor, Context
from screenbot.spec.protocols import Frame, Mask, Overlay, Values
from screenbot.spec.sensors.objects import BLOB_FIELDS, BlobsSpec
from screenbot.vision.masks import Blob, find_blobs, grown

_ORDERS: dict[str, Callable[[Blob], float]] = {
    "size": lambda blob: -blob.size,
    "left": lambda blob: blob.left,
    "right": lambda blob: -blob.right,
    "top": lambda blob: blob.top,
    "bottom": lambda blob: -blob.bottom,
}
_STEADY_MEMORY = 40
_STEADY_PIXELS = 6


class Blobs(AreaSensor):
    def __init__(self, spec: BlobsSpec, context: Context) -> None:
        super().__init__(spec, context)
        self._spec = spec
        self._names = [[field + suffix for field in BLOB_FIELDS] for suffix in spec.suffixes]
        self.reset()

    def reset(self) -> None:
        self._kept: list[Blob] = []
        self._before: Mask | None = None
        self._last_new_blobs: list[Blob] = []
        self._recent_lefts: deque[int] = deque(maxlen=_STEADY_MEMORY)

    def read(self, frame: Frame, values: Values) -> dict[str, float]:
        spec = self._spec
        blobs = self._shapes(self.mask(frame))
        blobs = self._steady(blobs) if spec.order == "steady" else sorted(blobs, key=self._order(values))
        self._kept = blobs[: spec.keep]
        found: dict[str, float] = {"number": len(blobs)}
        for names, blob in zip(self._names, self._kept, strict=False):
            found.update(zip(names, blob, strict=False))
        return found

    def _shapes(self, mask: Mask) -> list[Blob]:
        spec = self._spec
        mask = grown(mask, spec.grow) if spec.grow else mask
        if not spec.fresh:
            return find_blobs(mask, self.area, spec.smallest, spec.largest)
        added, self._before = mask if self._before is None else mask & ~self._before, mask
        self._last_new_blobs = (
            find_blobs(added, self.area, spec.smallest, spec.largest) or self._last_new_blobs
        )
        return self._last_new_blobs

    def _order(self, values: Values) -> Callable[[Blob], float]:
        point = [values[name] for name in self._spec.needs if name in values]
        if len(point) == 2:
            return lambda blob: math.dist(blob[:2], point)
        return _ORDERS.get(self._spec.order, _ORDERS["size"])

    def _steady(self, blobs: list[Blob]) -> list[Blob]:
        if not blobs:
            return []
        self._recent_lefts.extend(sorted(blob.left for blob in blobs))
        usual = Counter(self._recent_lefts).most_common(1)[0][0]
        near = (blob for blob in blobs if abs(blob.left - usual) <= _STEADY_PIXELS)
        return sorted(near, key=lambda blob: abs(blob.left - usual))

    def overlays(self) -> Sequence[Overlay]:
        return [Overlay("box", [(b.left, b.top), (b.right, b.bottom)], FOUND_COLOUR) for b in self._kept]
