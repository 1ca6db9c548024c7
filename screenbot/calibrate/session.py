"""One session of `screenbot calibrate`: its recorded frames, their annotations and the output folder."""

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
        frame_source = PageSource(browser, address, viewport or folder.start.viewport or VIEWPORT)
        yield stack.enter_context(contextlib.closing(Session(folder, frame_source, launch.source)))


class Session:
    """A session is not thread-safe, except for its `capture` and `frame_source` attributes."""

    def __init__(self, folder: Folder, frame_source: FrameSource, source: str | None) -> None:
        self.folder, self.frame_source, self._source = folder, frame_source, source
        self.frame_log, self.annotations = FrameLog(), Annotations()
        self.capture: CaptureThread | None = None
        self.builder: CalibrationBuilder | None = None
        self.problems: dict[str, str] = {}
        """These problems prevent saving. Each is keyed by the step that it concerns."""
        self.is_saved = False
        self._clip: Clip | None = None
        self._found: View | None = None
        self._rebuild()

    @property
    def is_page(self) -> bool:
        return isinstance(self.frame_source, PageSource)

    def record(self) -> None:
        self.capture = self.capture or CaptureThread(self.frame_source, self.frame_log)

    def stop(self) -> None:
        if not (capture := self.capture):
            return
        self.close()
        self._clip, start = None, self.folder.start
        if self.frame_log and not start.is_new:
            self._found = self._found or region.found_view(self.frame_log, Draft(start).game())
        self._rebuild()
        if capture.problem:
            raise BadInputError(capture.problem)

    def close(self) -> None:
        if self.capture:
            self.capture.stop()
        self.capture = None

    def annotate(self, annotations: Annotations) -> None:
        if self.capture or not self.frame_log or max(annotations.frames, default=0) >= len(self.frame_log):
            raise BadInputError("Only what has been recorded can be marked. Stop the recording first.")
        if annotations.region and annotations.region != self.annotations.region:
            annotations = annotations.model_copy(
                update={"region": region.snapped(annotations.region, self.frame_log)}
            )
        self.annotations = annotations
        self._rebuild()

    def read(self, index: int) -> tuple[Reading, list[Overlay]] | None:
        """Return a frame's reading and overlays. Earlier frames are read first, as sensors keep state."""
        if not self.builder or self.capture:
            return None
        reader = Reader(self.builder.draft.game())
        plan = reader.plan_everything()
        for each in self.frame_log.near(index, _WARM_UP_SECONDS, 0):
            reading = reader.read(self.builder.clip.frame(each, plan.areas), plan)
        return reading, reader.overlays(shortfall=self.builder.clip.view.shortfall)

    def save(self) -> None:
        if self.capture or self.problems or not (builder := self.builder):
            raise BadInputError(next(iter(self.problems.values()), "Stop the recording first."))
        draft, clip = builder.draft, builder.clip
        draft.notes["save"].clear()
        marked = [i for frames in self.annotations.phases.values() for i in spread(frames, 2)]
        if draft.start.is_new or (not self._found and not self.is_saved):
            add_finders(draft, clip, marked or [builder.timeline.index("playing")])
        if self._source and not is_url(self._source):
            remember_source(Path(self._source))
        self.folder.save(draft)
        self.is_saved = True
        if marked:
            self.folder.save_fixtures(draft, clip, marked)

    def _rebuild(self) -> None:
        self.builder, self.is_saved = None, False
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
        self.builder = CalibrationBuilder(draft, self._clip, self.annotations)
        self.problems = self.builder.problems

    def _view(self, draft: Draft) -> View:
        if draft.start.is_new:
            if not (box := self.annotations.region or region.proposed_region(self.frame_log)):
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
        if not self.annotations.region:
            raise BadInputError("The calibration does not find the game. Drag out its region.")
        return region.view_of(self.annotations.region, draft.game().calibration.size)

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
