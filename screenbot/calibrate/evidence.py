"""Read what a saved calibration's folder shows of its game: the automatic findings, and key frames."""

import contextlib
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np
from pydantic import ConfigDict, Field

from screenbot.calibrate.annotations import Annotations
from screenbot.calibrate.draft import Draft
from screenbot.calibrate.folder import Folder
from screenbot.calibrate.frame_log import FrameLog
from screenbot.spec.base import Model
from screenbot.spec.errors import BadInputError
from screenbot.spec.images import Pixels
from screenbot.spec.steps import Phase
from screenbot.store.files import read_image, read_model
from screenbot.vision.locate import locate

log = logging.getLogger(__name__)

STEP_OF_PART = {
    "region": "region",
    "ending": "phases",
    "score": "score",
    "controls": "keys",
    "start": "keys",
    "restart": "keys",
}
"""This is the step of the page at which each part that was found is corrected."""
_FOUND = "exploration/found.json"
_GREY = 60


class Found(Model):
    """What the automatic calibration said of each part, and its doubts."""

    model_config = ConfigDict(extra="allow")

    found: dict[str, str] = Field({})
    doubts: dict[str, str] = Field({})

    def uncorrected(self, marks: Annotations) -> "Found":
        """Return a copy without the parts that the user has marked."""
        corrected = {
            "region": marks.region,
            "ending": any(marks.phases.values()) or marks.ends_at_zero is not None,
            "score": marks.score or marks.scores,
            "controls": marks.actions is not None or marks.pointer is not None,
            "start": marks.start is not None,
            "restart": marks.restart is not None,
        }
        found, doubts = (
            {part: text for part, text in table.items() if part in corrected and not corrected[part]}
            for table in (self.found, self.doubts)
        )
        return self.model_copy(update={"found": found, "doubts": doubts})


def is_automatic(folder: Path) -> bool:
    """Return whether a calibration was made by exploring or from a showing."""
    return (folder / _FOUND).is_file()


def read_found(folder: Folder) -> Found:
    with _optional():
        if (folder.path / _FOUND).exists():
            return read_model(Found, folder.path / _FOUND)
    return Found()


def settle_found(folder: Folder, marks: Annotations) -> None:
    """Take the parts that the user has marked out of the automatic findings."""
    before = read_found(folder)
    if (found := before.uncorrected(marks)) != before:
        folder.write(_FOUND, f"{json.dumps(found.model_dump(), indent=2)}\n".encode())


def key_frames(folder: Folder, viewport: tuple[int, int]) -> FrameLog:
    """Return a picture of the window in each phase of which the folder has one."""
    pictures: dict[Phase, Pixels] = {}
    if folder.start.viewport == viewport:
        for phase in get_args(Phase):
            with _optional():
                picture = _key_frame(folder, phase, viewport)
                if picture is not None and picture.shape[1::-1] == viewport:
                    pictures[phase] = picture
    return FrameLog.of_key_frames(pictures)


def _key_frame(folder: Folder, phase: Phase, viewport: tuple[int, int]) -> Pixels | None:
    if (path := folder.path / f"exploration/{phase}.png").exists():
        return read_image(path)
    game = Draft(folder.start).game()
    if not (
        (path := folder.path / f"fixtures/{phase}-1.png").exists() and (at := game.calibration.source.at)
    ):
        return None
    # A fixture shows only the game and a margin, so it is put back at its place in an empty window.
    if not (view := locate(game.page, fixture := read_image(path))):
        return None
    left, top = at[0] - round(view.left), at[1] - round(view.top)
    window = np.full((viewport[1], viewport[0], 3), _GREY, np.uint8)
    shown, place = fixture[max(0, -top) :, max(0, -left) :], window[max(0, top) :, max(0, left) :]
    place[: len(shown), : shown.shape[1]] = shown[: len(place), : place.shape[1]]
    return window if abs(view.scale - 1) < 0.01 else None


@contextlib.contextmanager
def _optional() -> Iterator[None]:
    try:
        yield
    except BadInputError as error:
        log.warning("%s The page opens without it.", error)
