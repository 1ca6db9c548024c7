"""The `calibrate --auto` command explores a page and writes its calibration."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from screenbot.calibrate.calibrator import Calibrator
from screenbot.calibrate.draft import Table
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.inference import Goal
from screenbot.calibrate.picture import annotated
from screenbot.calibrate.proposal import Proposal
from screenbot.calibrate.session import VIEWPORT
from screenbot.calibrate.show.demonstration import save_demonstration
from screenbot.calibrate.verify.finding import Finding
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import encode_png
from screenbot.spec.inputs import MOUSE, key_name
from screenbot.stages.launch import make_launch
from screenbot.stages.network.folder import one_visit
from screenbot.stages.sources import is_url
from screenbot.store import bundled
from screenbot.store.files import timestamp
from screenbot.store.games import CALIBRATION_FILE, load_game, remember_source, source_key
from screenbot.store.recordings import RECORDINGS

log = logging.getLogger(__name__)

_EXPLORATION = "exploration"
_PICTURE = f"{_EXPLORATION}/found.png"


@dataclass(frozen=True)
class CalibrateResult:
    name: str
    folder: Path
    picture: Path
    found: dict[str, str]
    """A phrase for each part that has passed its checks: the region, start, controls, score, goal, ending and
    restart, and what uncovers the game or resumes it if anything must."""
    doubts: dict[str, str]
    """A sentence for each other part, which says what is used for it and why that may be wrong."""
    checks: list[Finding]
    verified: bool
    """Whether no part is in doubt."""
    demonstration: Path | None = None
    """The recording of the games that a person showed."""


@one_visit()
def calibrate(
    name: str,
    source: str | Path | None = None,
    *,
    viewport: tuple[int, int] | None = None,
    buttons: Sequence[str] = (),
    goal: Goal | None = None,
    show: bool = False,
    window: str | None = None,
    browser: str | Path | None = None,
    online: bool = False,
) -> CalibrateResult:
    """Calibrate a game from its address or from a person's play, and write `./calibration/NAME`.

    Args:
        name: A name that no calibration in `./calibration` has yet.
        source: The game's address or file.
        viewport: The width and height at which to show its page.
        buttons: The keys to test as controls, and `"mouse"`. By default, they are searched for.
        goal: `"high"` or `"low"`: which way the score is better. By default, the game tells.
        show: A person plays first, until they press F8.
        window: Words from the title of a desktop window, in place of `source`. It needs `show`.
        browser: The path of Chrome, Chromium or Edge.
        online: Let the page send to the network.

    Raises:
        BadInputError: An argument is wrong, or the calibration exists.
        NotFoundError: No game is shown that can be learned. The message names a picture of it.
    """
    hint, folder = [_button(each) for each in buttons], Folder(name, from_scratch=True)
    check_window(window, show=show, for_a_page=bool(source or viewport or buttons))
    launch = make_launch({"source": source, "browser": browser, "online": online}, "stepped", muted=True)
    if not (launch.source or window):
        raise BadInputError(f"Say where {name} is: --source URL or FILE, or --window TITLE.")
    folder.check_writable()
    calibrator = Calibrator(folder.start, goal)
    if window:
        best = calibrator.from_window(window)
    else:
        assert launch.source
        best = calibrator.from_page(
            launch, source_table(launch.source), viewport or VIEWPORT, hint, show=show
        )
    result = _save(folder, best)
    if show:
        recording = RECORDINGS / result.name / timestamp()
        if save_demonstration(calibrator.showing, load_game(result.folder), best.writer.region, recording):
            result = replace(result, demonstration=recording)
    if launch.source and not is_url(launch.source):
        remember_source(Path(launch.source))
    if (bundled.CALIBRATIONS / name / CALIBRATION_FILE).exists():
        log.info("In this folder, %s now means the new calibration and not the bundled game.", name)
    return result


def check_window(window: str | None, *, show: bool, for_a_page: bool) -> None:
    if window is not None and not window.strip():
        raise BadInputError("--window takes some words of the window's title.")
    if window and not show:
        raise BadInputError("--window needs --show, as a desktop window is never explored.")
    if window and for_a_page:
        raise BadInputError(
            "--window is for a game that is already open, so it takes no address, --viewport or --buttons."
        )


def source_table(source: str) -> Table:
    """Return the fields by which a calibration names a complete source."""
    return {"url": source} if is_url(source) else {"remembered": source_key(Path(source))}


def _button(spelling: str) -> str:
    try:
        return MOUSE if spelling.lower() in (MOUSE, "click") else key_name(spelling)
    except ValueError as error:
        raise BadInputError(f"--buttons: {error}, or {MOUSE}.") from None


def _save(folder: Folder, proposal: Proposal) -> CalibrateResult:
    """Save the calibration, with the key frames and the boxes from which a person can correct it."""
    writer, found, doubts = proposal.writer, proposal.found, proposal.doubts
    if uncover := proposal.draft.get("source.uncover"):
        found = {"uncover": "press " + ", then ".join(f'"{words}"' for words in uncover)} | found
    if not proposal.draft.get("source.window"):
        writer.add_finders()
    frames = {str(phase): frame for phase, frame in writer.key_frames.items()}
    marks = {phase: {"region": writer.region} for phase in frames}
    if writer.score_box:
        marks["playing"]["score"] = writer.score_box
    for phase, area in writer.signs.items():
        marks[phase]["sign"] = area
    lines = [*(f"{part}: {phrase}" for part, phrase in found.items()), *doubts.values()]
    record = {"found": found, "doubts": doubts, "boxes": marks}
    files = {f"{_EXPLORATION}/{phase}.png": encode_png(frame) for phase, frame in frames.items()}
    files[_PICTURE] = encode_png(annotated(frames, marks, lines))
    files[f"{_EXPLORATION}/found.json"] = f"{json.dumps(record, indent=2)}\n".encode()
    folder.create(proposal.draft, files)
    return CalibrateResult(
        folder.path.name, folder.path, folder.path / _PICTURE, found, doubts, proposal.checks, not doubts
    )
