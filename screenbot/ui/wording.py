"""Phrases that the dashboard and the report share."""


def duration(seconds: float) -> str:
    """Roughly, as in `45 s`, `12 min` or `3 h 05 min`."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours:,} h {minutes:02} min" if hours else f"{minutes} min"


def brief(value: float) -> str:
    """A number in about six characters."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{round(value, 3) + 0:.3g}"
