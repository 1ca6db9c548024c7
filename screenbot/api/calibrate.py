"""The `calibrate --auto` command explores a page and writes its calibration."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from screenbot.calibrate.auto.explorer import exploring
from screenbot.calibrate.auto.findings import Findings, NoGameError, explore
from screenbot.calibrate.auto.picture import annotated, key_frames
from screenbot.calibrate.auto.writer import Writer
from screenbot.calibrate.draft import Draft, Table
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.session import VIEWPORT
from screenbot.sensors.reader import Reader
from screenbot.spec.errors import BadInputError, NotFoundError
from screenbot.spec.images import Pixels, encode_png
from screenbot.spec.inputs import MOUSE, key_name
from screenbot.spec.system import command_line
from screenbot.stages.launch import make_launch
from screenbot.stages.network.folder import one_visit
from screenbot.stages.sources import is_url
from screenbot.stages.stepped.stage import NotSteppableError
from screenbot.store import bundled
from screenbot.store.failures import save_failure, see_picture
from screenbot.store.games import CALIBRATION_FILE, remember_source, source_key

log = logging.getLogger(__name__)

_EXPLORATION = "exploration"
_PICTURE = f"{_EXPLORATION}/found.png"
_PARTS = ("uncover", "region", "start", "controls", "score", "ending", "restart")


@dataclass(frozen=True)
class CalibrateResult:
    name: str
    folder: Path
    picture: Path
    found: dict[str, str]
    """A phrase for each of the region, start, controls, score, ending and restart, and for what uncovers
    the game if anything must."""
    doubts: dict[str, str]
    """A sentence for each of those parts that may be wrong."""


@one_visit()
def calibrate(
    name: str,
    source: str | Path,
    *,
    viewport: tuple[int, int] | None = None,
    buttons: Sequence[str] = (),
    browser: str | Path | None = None,
    online: bool = False,
) -> CalibrateResult:
    """Calibrate a game from its address alone, and write `./calibration/NAME`.

    Args:
        name: A name that no calibration in `./calibration` has yet.
        source: The game's address or file.
        viewport: The width and height at which to show its page.
        buttons: The keys to test as controls, and `"mouse"`. By default, they are searched for.
        browser: The path of Chrome, Chromium or Edge.
        online: Let the page send to the network.

    Raises:
        BadInputError: An argument is wrong, or the calibration exists.
        NotFoundError: The page shows no game that can be learned. The message names a picture of it.
    """
    hint, folder = [_button(each) for each in buttons], Folder(name, from_scratch=True)
    launch = make_launch({"source": source, "browser": browser, "online": online}, "stepped", muted=True)
    if not launch.source:
        raise BadInputError(f"Say where {name} is: --source URL or FILE.")
    by_hand = f"`{command_line(['screenbot', 'calibrate', name, '--source', launch.source])}`"
    try:
        with exploring(name, viewport or VIEWPORT, launch) as explorer:
            findings = explore(explorer, hint)
            uncover = explorer.uncover
    except NotSteppableError as error:
        raise NotFoundError(
            f"The page cannot be explored, as {error.cause}. Mark it with {by_hand}."
        ) from None
    except NoGameError as error:
        tried = f"None of {', '.join(hint)}" if hint else "No key and no click"
        seen = "the page, though something on it moves" if error.moves else "the page, which shows no game"
        advice = (
            f"Check the address and --viewport, name the controls with --buttons, or mark it with {by_hand}."
        )
        _fail(name, {"page": error.picture}, f"{tried} has an effect on {seen}.{error.problems}", advice)
    draft = Draft(folder.start)
    draft.put("source", source_table(launch.source))
    if uncover:
        draft.put("source.uncover", uncover)
    writer = Writer(draft, findings)
    if uncover:
        writer.summary.found["uncover"] = "press " + ", then ".join(f'"{words}"' for words in uncover)
    if not (writer.score or findings.end.is_found):
        advice = f"If it shows a score, try a larger --viewport, or box the score with {by_hand}."
        _fail(name, key_frames(findings), "No score and no ending were found, so there is no aim.", advice)
    Reader(draft.game())
    result = _save(folder, draft, findings, writer)
    if not is_url(launch.source):
        remember_source(Path(launch.source))
    if (bundled.CALIBRATIONS / name / CALIBRATION_FILE).exists():
        log.info("In this folder, %s now means the new calibration and not the bundled game.", name)
    return result


def source_table(source: str) -> Table:
    """Return the fields by which a calibration names a complete source."""
    return {"url": source} if is_url(source) else {"remembered": source_key(Path(source))}


def _button(spelling: str) -> str:
    try:
        return MOUSE if spelling.lower() in (MOUSE, "click") else key_name(spelling)
    except ValueError as error:
        raise BadInputError(f"--buttons: {error}, or {MOUSE}.") from None


def _fail(name: str, frames: dict[str, Pixels], cause: str, advice: str) -> NoReturn:
    picture = save_failure(name, "calibrate", annotated(frames, {}, [cause]))
    raise NotFoundError(f"{cause} {advice}{see_picture(picture)}") from None


def _save(folder: Folder, draft: Draft, findings: Findings, writer: Writer) -> CalibrateResult:
    """Save the calibration, with the key frames and the boxes from which a person can correct it."""
    frames, summary = key_frames(findings), writer.summary
    found = {part: summary.found[part] for part in _PARTS if part in summary.found}
    marks = {phase: {"region": writer.region} for phase in frames}
    if writer.score:
        marks["playing"]["score"] = writer.score.box
    for phase, sign in (("ready", findings.ready), ("over", findings.end.sign)):
        if sign and phase in marks:
            marks[phase]["sign"] = sign.area
    folder.save(draft)
    lines = [*(f"{part}: {phrase}" for part, phrase in found.items()), *summary.doubts.values()]
    folder.write(_PICTURE, encode_png(annotated(frames, marks, lines)))
    for phase, frame in frames.items():
        folder.write(f"{_EXPLORATION}/{phase}.png", encode_png(frame))
    record = {"found": found, "doubts": summary.doubts, "boxes": marks}
    folder.write(f"{_EXPLORATION}/found.json", f"{json.dumps(record, indent=2)}\n".encode())
    return CalibrateResult(folder.start.name, folder.path, folder.path / _PICTURE, found, summary.doubts)
