"""One sitting with `screenbot calibrate`: the frame_log, the marks on it, and the folder that they go to."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from screenbot.calibrate import region
from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.builder import CalibrationBuilder
from screenbot.calibrate.capture import HEADLESS_FLAGS, CaptureThread, FrameSource, PageSource, ScreenSource
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.finders import add_finders
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.frame_log import Clip, FrameLog, spread
from screenbot.sensors.reader import Reader, Reading
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import View
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Overlay
from screenbot.stages.browser.process import start_browser
from screenbot.stages.live.launchers import open_desktop
from screenbot.stages.sources import game_address, is_url
from screenbot.store.games import remember_source, source_key

VIEWPORT = (1024, 720)
_WARM_UP_SECONDS = 0.6


@contextlib.contextmanager
def calibrating(
    name: str, launch: Launch, base: str | None = None, viewport: tuple[int, int] | None = None
) -> Iterator["Session"]:
    folder = Folder(name, base)
    game = Draft(folder.start).game()
    with contextlib.ExitStack() as stack:
        if launch.stage == "screen":
            open_desktop(game.page, launch, stack)
            yield stack.enter_context(contextlib.closing(Session(folder, ScreenSource(), None)))
            return
        if folder.start.is_new and not launch.source:
            raise BadInputError(
                f"Say where {name} is: --source URL or FILE, or --stage screen if it is open."
            )
        address = game_address(game.page, launch.source, stack)
        browser = stack.enter_context(start_browser(launch, HEADLESS_FLAGS, {}))
        camera = PageSource(browser, address, viewport or folder.start.viewport or VIEWPORT)
        yield stack.enter_context(contextlib.closing(Session(folder, camera, launch.source)))


class Session:
    """Not for two threads at once, but for `take` and `camera`."""

    def __init__(self, folder: Folder, camera: FrameSource, source: str | None) -> None:
        self.folder, self.camera, self._source = folder, camera, source
        self.frame_log, self.marks = FrameLog(), Annotations()
        self.take: CaptureThread | None = None
        self.outcome: CalibrationBuilder | None = None
        self.problems: dict[str, str] = {}
        """What stands in the way of saving, by the step that it concerns."""
        self.is_saved = False
        self._clip: Clip | None = None
        self._found: View | None = None
        self._work_out()

    @property
    def is_page(self) -> bool:
        return isinstance(self.camera, PageSource)

    def record(self) -> None:
        self.take = self.take or CaptureThread(self.camera, self.frame_log)

    def stop(self) -> None:
        if not (take := self.take):
            return
        self.close()
        self._clip, start = None, self.folder.start
        if self.frame_log and not start.is_new:
            self._found = self._found or region.found_view(self.frame_log, Draft(start).game())
        self._work_out()
        if take.problem:
            raise BadInputError(take.problem)

    def close(self) -> None:
        if self.take:
            self.take.stop()
        self.take = None

    def mark(self, marks: Annotations) -> None:
        if self.take or not self.frame_log or max(marks.frames, default=0) >= len(self.frame_log):
            raise BadInputError("Only what has been recorded can be marked. Stop the recording first.")
        if marks.region and marks.region != self.marks.region:
            marks = marks.model_copy(update={"region": region.snapped(marks.region, self.frame_log)})
        self.marks = marks
        self._work_out()

    def read(self, index: int) -> tuple[Reading, list[Overlay]] | None:
        """What the sensors make of a frame, having seen those just before it."""
        if not self.outcome or self.take:
            return None
        reader = Reader(self.outcome.draft.game())
        look = reader.plan_everything()
        for each in self.frame_log.near(index, _WARM_UP_SECONDS, 0):
            reading = reader.read(self.outcome.clip.frame(each, look.areas), look)
        return reading, reader.overlays(shortfall=self.outcome.clip.view.shortfall)

    def save(self) -> None:
        if self.take or self.problems or not (outcome := self.outcome):
            raise BadInputError(next(iter(self.problems.values()), "Stop the recording first."))
        draft, clip = outcome.draft, outcome.clip
        draft.notes["save"].clear()
        marked = [i for frames in self.marks.phases.values() for i in spread(frames, 2)]
        if draft.start.is_new or (not self._found and not self.is_saved):
            add_finders(draft, clip, marked or [outcome.timeline.index("playing")])
        if self._source and not is_url(self._source):
            remember_source(Path(self._source))
        self.folder.save(draft)
        self.is_saved = True
        if marked:
            self.folder.save_fixtures(draft, clip, marked)

    def _work_out(self) -> None:
        self.outcome, self.is_saved = None, False
        if not self.frame_log:
            self.problems = {"play": "Record a game first."}
            return
        draft = Draft(self.folder.start)
        try:
            view = self._view(draft)
            if not self._clip or self._clip.view != view:
                self._clip = Clip(self.frame_log, view)
            self._add_source(draft, view)
            draft.game()
        except BadInputError as error:
            self.problems = {"region": str(error)}
            return
        self.outcome = CalibrationBuilder(draft, self._clip, self.marks)
        self.problems = self.outcome.problems

    def _view(self, draft: Draft) -> View:
        if draft.start.is_new:
            if not (box := self.marks.region or region.proposed_region(self.frame_log)):
                raise BadInputError("Drag out the game's region.")
            if self.frame_log.scrolled:
                draft.notes["region"].append("The page scrolled. Run again with a larger --viewport.")
            elif region.is_cut_off(self.frame_log):
                draft.notes["region"].append(
                    "The game may not fit. If so, run again with a larger --viewport."
                )
            view = region.view_of(box, None)
            draft.put("size", view.size)
            return view
        if self._found:
            return self._found
        if not self.marks.region:
            raise BadInputError("The calibration does not find the game. Drag out its region.")
        return region.view_of(self.marks.region, draft.game().calibration.size)

    def _add_source(self, draft: Draft, view: View) -> None:
        if not self.is_page:
            if draft.start.is_new:
                draft.put("source.hint", "Open it, and use --stage screen.")
            return
        source: Table = dict(draft.own.get("source", {}))
        if self._source:
            source = {key: value for key, value in source.items() if key not in ("url", "remembered")}
            named = is_url(self._source)
            source |= {"url": self._source} if named else {"remembered": source_key(Path(self._source))}
        if draft.start.is_new or "at" in source:
            at = (max(0, round(view.left)), max(0, round(view.top))) if view.scale == 1 else None
            source |= {"viewport": self.frame_log.size, "at": at}
        if source:
            draft.put("source", source)
