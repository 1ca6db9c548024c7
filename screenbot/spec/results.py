"""The result of an episode."""

from typing import Literal

from screenbot.spec.base import Model

End = Literal["over", "won", "limit", "stuck", "lost"]


class Costs(Model):
    """Where an episode's real time went. The rest went to the sensors and the policy."""

    starting: float
    """The seconds spent in loading the page and starting the game."""
    stepping: float
    """The seconds spent in running the game and capturing its frames."""


class EpisodeRecord(Model):
    """What happened in one episode. Fitness is worked out from this alone."""

    seed: int
    score: float | None
    """The number that the game showed at the end, or None if it could not be read or the game was lost."""
    end: End
    """`over` or `won` as the game said, `limit` when time ran out, `stuck` on a screen that it did not
    leave, `lost` when the game vanished."""
    game_seconds: float
    wall_seconds: float
    measures: dict[str, float]
    """`score`, `seconds`, `won` (1 or 0) and the calibration's own measures. A missing score is left out."""
    symptoms: tuple[str, ...] = ()
    """Evidence of a fault outside the policy, as keys for `learning.warnings`."""
    costs: Costs | None = None
    """Workers add it, so that training can say what makes it slow."""
