"""A value followed over time."""

from collections import deque


class Track:
    """Measures velocity over a window of time, and carries a value on while it is hidden."""

    def __init__(self, window: float, hold: float, leap: float | None = None) -> None:
        self._window, self._hold, self._leap = window, hold, leap
        self._seen: deque[tuple[float, float]] = deque()

    def update(self, time: float, value: float | None) -> dict[str, float]:
        seen = self._seen
        if seen and value is None and time - seen[-1][0] > self._hold:
            seen.clear()
        if value is not None:
            if seen and self._leap and abs(value - seen[-1][1]) > self._leap:
                seen.clear()
            seen.append((time, value))
            # The oldest look that stays is the one nearest to a window ago.
            while len(seen) > 2 and time - (seen[0][0] + seen[1][0]) / 2 > self._window:
                seen.popleft()
        if not seen:
            return {}
        (first_time, first), (last_time, last) = seen[0], seen[-1]
        velocity = (last - first) / (last_time - first_time) if last_time > first_time else 0.0
        return {"value": last + velocity * (time - last_time), "velocity": velocity, "before": first}
