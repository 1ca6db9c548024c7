"""One session of `screenbot calibrate`: its recorded frames, their annotations and the output folder."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

from screenbot.calibrate import evidence, marking, region
from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.builder import CalibrationBuilder
from screenbot.calibrate.capture import CaptureThread, FrameSource, PageSource, ScreenSource
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.edits import change_region, forget_replaced_clicks
from screenbot.calibrate.finders import add_finders
from screenbot.calibrate.fixtures import save_fixtures
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.frame_log import Clip, FrameLog, spread
from screenbot.sensors.reader import Reader, Reading
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import View
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Overlay
from screenbot.stages.live.launchers import open_desktop
from screenbot.stages.sources import game_address, is_url
from screenbot.store.games import remember_source, source_key

log = logging.getLogger(__name__)

VIEWPORT = (1024, 720)
_WARM_UP_SECONDS = 0.6
_ADDRESS = ("url", "remembered")


@contextlib.contextmanager
def calibrating(
    name: str, launch: Launch, base: str | None = None, viewport: tuple[int, int] | None = None
) -> Iterator["Session"]:
    folder, is_page = Folder(name, base), launch.stage != "screen"
    if not folder.saved and not base and (bundled := folder.start.own.get("extends")):
        if launch.source or not is_page:
            raise BadInputError(
                f"{bundled} is the name of a bundled game. Choose another for a new game, "
                f"or add --from {bundled} to change that one."
            )
        log.info("This changes the bundled game %s. For a new game, choose another name.", bundled)
    game = Draft(folder.start).game()
    with contextlib.ExitStack() as stack:
        frame_source: FrameSource
        if is_page:
            if folder.start.is_new and not launch.source:
                raise BadInputError(
                    f"Say where {name} is: --source URL or FILE, or --stage screen if it is open."
                )
            address = game_address(game.page, launch, stack)
            size = viewport or folder.start.viewport or VIEWPORT
            frame_source = PageSource(launch, address, size, game.page.source.uncover)
        else:
            open_desktop(game.page, launch, stack)
            frame_source = ScreenSource()
        session = stack.enter_context(contextlib.closing(Session(folder, frame_source, launch.source)))
        if isinstance(frame_source, PageSource) and not session.frame_log and is_url(launch.source or ""):
            frame_source.check()
        yield session


class Session:
    """A session is not thread-safe, except for its `capture` and `frame_source` attributes."""

    def __init__(self, folder: Folder, frame_source: FrameSource, source: str | None) -> None:
        self.folder, self.frame_source, self._source = folder, frame_source, source
        self.capture: CaptureThread | None = None
        self.builder: CalibrationBuilder | None = None
        self.problems: dict[str, str] = {}
        """These problems prevent saving. Each is keyed by the step that it concerns."""
        self.revision = 0
        """This counts the changes of the annotations."""
        self.frame_log, self.annotations, self.is_saved = FrameLog(), Annotations(), False
        self._open()

    @property
    def is_page(self) -> bool:
        return isinstance(self.frame_source, PageSource)

    def record(self) -> None:
        self.capture = self.capture or CaptureThread(self.frame_source, self.frame_log)

    def stop(self) -> None:
        if not (capture := self.capture):
            return
        try:
            self.close()
        finally:
            self._locate()
            self._rebuild()
        if capture.problem:
            raise BadInputError(capture.problem)

    def close(self) -> None:
        if not self.capture:
            return
        self.capture.stop()
        self.capture, self._has_kept_frames = None, False
        self.is_saved &= not self.folder.start.is_new  # The keys and steps come from the recording.
        self._keep()

    def annotate(self, annotations: Annotations) -> None:
        needed = max(annotations.frames, default=0 if annotations.region else -1)
        if self.capture or needed >= len(self.frame_log):
            raise BadInputError("Only what has been recorded can be marked. Stop the recording first.")
        if annotations.region and annotations.region != self.annotations.region:
            annotations = annotations.model_copy(
                update={"region": region.snapped(annotations.region, self.frame_log)}
            )
        earlier, earlier_clip = self.annotations, self._clip
        self.annotations = annotations.with_weights_renamed(earlier)
        self._rebuild()
        try:
            self._keep_clicks_in_place(earlier_clip)
        except BadInputError:
            self.annotations = earlier
            self._rebuild()
            raise
        self.is_saved = False
        self.revision += 1
        self._keep()

    def _keep_clicks_in_place(self, before: Clip | None) -> None:
        """Leave typed clicks where they are on the page, unless a saved game has moved with them."""
        if not before or not (clip := self._clip):
            return
        saved_size = self._found.size if self._found else clip.size
        if not self.folder.start.is_new and before.size == clip.size == saved_size:
            return
        moved = self.annotations.with_clicks_moved(*clip.to_game(before.view.region[:2]))
        if moved != self.annotations:
            self.annotations = moved
            self._rebuild()

    def discard(self) -> None:
        """Delete the recordings and annotations, and go back to the calibration as it is saved."""
        if self.capture:
            raise BadInputError("Stop the recording first.")
        self.folder.reopen()
        marking.forget(self.folder)
        self.revision += 1
        self._open()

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
        if not self.capture:
            self._rebuild()  # The folder may have gained files, whose names must be left to them.
        if self.capture or self.problems or not (builder := self.builder):
            raise BadInputError(next(iter(self.problems.values()), "Stop the recording first."))
        draft, clip = builder.draft, builder.clip
        marked = {i: phase for phase, frames in self.annotations.phases.items() for i in spread(frames, 2)}
        if draft.needs_finders:
            add_finders(draft, clip, list(marked) or spread(builder.playing, 1) or [0])
        if self._source and not is_url(self._source):
            remember_source(Path(self._source))
        self.folder.save(draft)
        self.is_saved = True
        self._keep()
        evidence.settle_found(self.folder, self.annotations)
        notes = save_fixtures(self.folder, clip, marked)
        draft.notes["save"] = draft.notes["save"] or notes

    def _open(self) -> None:
        """Go on from the kept recordings and annotations, if they still fit, or else from the key frames."""
        folder, source = self.folder, self.frame_source
        viewport = source.viewport if isinstance(source, PageSource) else None
        marks, frames = marking.kept_marks(folder), marking.kept_frames(folder)
        self.annotations, self.is_saved = Annotations(), bool(folder.saved)
        self.found = evidence.read_found(folder)
        if marks and (
            (marks.source is None) == self.is_page
            or (folder.start.is_new and marks.source != self._source_key)
            or (frames and viewport not in (None, frames.size))
        ):
            log.info("The kept recording is of another source or viewport. Marking anew will replace it.")
            marks = frames = None
        self._has_kept_frames = bool(frames)
        self.frame_log = frames or (evidence.key_frames(folder, viewport) if viewport else FrameLog())
        if marks and max(marks.annotations.frames, default=-1) < len(self.frame_log):
            # After an edit by hand the file is shown as it is, unless that would lose unsaved marks.
            is_wanted = marks.saved == folder.saved or not marks.is_saved
            if is_wanted and folder.go_back_to(marks.before, marks.saved):
                self.annotations, self.is_saved = marks.annotations, marks.is_saved
        self._locate()
        self._rebuild()
        if self.builder and self._source:
            self.is_saved &= self.builder.draft.own.get("source") == folder.saved.get("source")

    @property
    def _source_key(self) -> str | None:
        return source_key(Path(self._source or "")) if self.is_page else None

    def _keep(self) -> None:
        if not self._has_kept_frames:
            if self.frame_log:
                marking.keep_frames(self.folder, self.frame_log)
            else:
                marking.forget(self.folder)
            self._has_kept_frames = True
        marks = marking.Marks(
            source=self._source_key,
            before=self.folder.start.own,
            saved=self.folder.saved,
            is_saved=self.is_saved,
            annotations=self.annotations,
        )
        marking.keep_marks(self.folder, marks)

    def _locate(self) -> None:
        start = self.folder.start
        self._clip: Clip | None = None
        self._found = None if start.is_new else region.found_view(self.frame_log, Draft(start).game())

    def _rebuild(self) -> None:
        self.builder, self.problems = None, {}
        if not self.frame_log and self.folder.start.is_new:
            self.problems = {"play": "Record a game first."}
            return
        # If a new region is refused, the other steps go on in the one that was found.
        for box in (self.annotations.region, *([None] if self._found else [])):
            draft = Draft(self.folder.start, self.folder.foreign_files())
            try:
                view = self._view(draft, box)
                self._add_source(draft, view)
                draft.game()
            except BadInputError as error:
                self.problems.setdefault("region", str(error))
                continue
            if not self._clip or self._clip.view != view:
                self._clip = Clip(self.frame_log, view)
            self.builder = CalibrationBuilder(draft, self._clip, self.annotations)
            self.problems |= self.builder.problems
            return

    def _view(self, draft: Draft, box: tuple[int, int, int, int] | None) -> View:
        if draft.start.is_new:
            if not (box := box or region.proposed_region(self.frame_log)):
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
        size = draft.game().calibration.size
        if not (found := self._found):
            if not box:
                raise BadInputError("The calibration does not find the game. Drag out its region.")
            draft.needs_finders = True
            return region.view_of(box, size)
        if not box:
            return found
        view, corner = region.changed_view(found, box)
        if view.size != size:
            forget_replaced_clicks(draft, self.annotations)
            change_region(draft, corner, view.size)
        return view

    def _add_source(self, draft: Draft, view: View) -> None:
        if not self.is_page:
            if draft.start.is_new:
                draft.put("source.hint", "Open it, and use --stage screen.")
            elif view.size != Draft(draft.start).game().calibration.size:
                draft.own.get("source", {}).pop("at", None)  # The screen does not show the new one.
            return
        source: Table = dict(draft.own.get("source", {}))
        # Marking that goes on from an earlier command keeps the address that was saved then.
        address = {
            key: value for key, value in self.folder.saved.get("source", {}).items() if key in _ADDRESS
        }
        if given := self._source:
            address = {"url": given} if is_url(given) else {"remembered": source_key(Path(given))}
        if address:
            source = {key: value for key, value in source.items() if key not in _ADDRESS} | address
        if self.frame_log and (draft.start.is_new or "at" in source):
            at = (max(0, round(view.left)), max(0, round(view.top))) if view.scale == 1 else None
            source |= {"viewport": self.frame_log.size, "at": at}
        if source:
            draft.put("source", source)
