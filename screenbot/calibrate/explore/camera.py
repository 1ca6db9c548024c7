"""Plays scripts and adds what they show to the footage, so that any frame can be reached again."""

from screenbot.calibrate.explore.explorer import Explorer, Reach, Script, idle, ticks
from screenbot.calibrate.footage import Footage
from screenbot.spec.inputs import InputState


class Camera:
    def __init__(self, explorer: Explorer, footage: Footage) -> None:
        self.explorer, self.footage = explorer, footage
        self.frame = 0
        """The last frame that was recorded."""
        self.has_page_ended = False
        """Whether the page has shown an alert or reloaded itself in the present take."""
        self._moments: dict[int, tuple[Reach, list[InputState], int]] = {}
        self._is_displaced = False

    @property
    def seconds(self) -> float:
        """The game time of the present take."""
        return len(self._script) / ticks(1)

    def begin(self, reach: Reach, *, is_from_start: bool = True) -> None:
        reach()
        self._reach, self._script, self._is_displaced = reach, list[InputState](), False
        self._began = self.footage.begin_take(is_from_start=is_from_start)
        self.look(idle(0.1))
        self.has_page_ended = False  # A page may greet a new game with an alert.

    def go_on(self, reach: Reach) -> None:
        """Go on with the last take, at whose end the stage is. `reach` brings it there again."""
        self._reach, self._script, self._is_displaced = reach, [], False
        self._began = self.footage.log.times[-1]
        self.look(idle(0.1))

    def look(self, script: Script) -> int:
        """Play a script, and record the frame that follows it."""
        if self._is_displaced:
            self._is_displaced = False
            self.reach_of(self.frame)()
        self.explorer.hold(*script[:-1])
        picture = self.explorer.look(script[-1])
        self._script += script
        self.has_page_ended |= self.explorer.page_ended
        self.frame = self.footage.add(self._began + self.seconds, picture)
        self._moments[self.frame] = self._reach, self._script, len(self._script)
        return self.frame

    def has_recorded(self, frame: int) -> bool:
        return frame in self._moments

    def reach_of(self, frame: int) -> Reach:
        reach, script, length = self._moments[frame]
        return self.explorer.following(reach, tuple(script[:length]))

    def has_effect(self, frame: int, script: Script) -> bool:
        """Return whether a script changes what follows a frame. The present take can still go on."""
        self._is_displaced = True
        return self.explorer.first_effect(self.reach_of(frame), script, range(2, len(script), 4)) is not None
