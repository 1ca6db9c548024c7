"""Onlookers of an episode, such as the dashboard and the recorder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from screenbot.game.reader import Reading
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area, View
from screenbot.spec.protocols import Action, Frame, Mark
from screenbot.spec.results import EpisodeRecord


@dataclass(frozen=True)
class Moment:
    """One look at the game, and what was decided on it."""

    time: float
    """Game seconds since the episode began."""
    frame: Frame
    reading: Reading
    score: float
    """The last score that could be read."""
    action: Action
    marks: Callable[[], Sequence[Mark]]
    """What the sensors found and the controller plans. It holds only until `see` returns."""


class Watcher:
    """Called inside the loop, between a look and its keys, so it must hand any real work on."""

    def meet(self, genome: Genome) -> None:
        """This genome plays next. In training, its `trained` says which candidate it is."""

    def begin(self, seed: int) -> None:
        """An episode is about to start. If it is spoiled, `begin` comes again with no `finish` before it."""

    def areas(self) -> tuple[Area, ...]:
        """What the next frame should hold beside the sensors' areas."""
        return ()

    def glimpse(self, frame: Frame, view: View) -> None:
        """Take every frame before it is read, even one on which nothing will be decided."""

    def see(self, moment: Moment) -> None:
        """Take one look, the last of an episode included."""

    def finish(self, record: EpisodeRecord) -> None:
        """The episode has ended."""
