"""Opens the stage that a launch names."""

import contextlib
from collections.abc import Iterator

from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import Stage
from screenbot.stages.browser.find import check_browser_has
from screenbot.stages.live.launchers import live_stage
from screenbot.stages.seated import SeatedStage, find_seat
from screenbot.stages.stepped.opening import stepped_stage


@contextlib.contextmanager
def open_stage(page: PageSpec, launch: Launch) -> Iterator[Stage]:
    """Open a page on the launch's stage and seat, and close the stage when the block ends."""
    if launch.stage != "screen":
        check_browser_has(page, launch)
    seat = None if launch.seat is None else find_seat(page, launch.seat)
    opened: contextlib.AbstractContextManager[Stage] = (
        live_stage(page, launch) if launch.realtime else stepped_stage(page, launch)
    )
    with opened as stage:
        yield SeatedStage(stage, page, seat) if seat else stage
