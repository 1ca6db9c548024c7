"""The `learn` command calibrates a game from its address, and then trains on it."""

import itertools
import logging
import re
import time
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from urllib.parse import unquote, urlsplit

from screenbot.api.calibrate import CalibrateResult, calibrate, source_table
from screenbot.spec.errors import BadInputError, require_positive
from screenbot.spec.launch import LaunchOptions
from screenbot.stages.launch import make_launch
from screenbot.store.games import CALIBRATION_FILE, USER_CALIBRATIONS, game_folders, load_game
from screenbot.store.listing import is_unused

log = logging.getLogger(__name__)

DEMO = "demo"
"""The source that stands for the page which comes with screenbot, and which has no calibration."""
_VAGUE_NAMES = ("index", "game", "games", "play", "main", "dist", "build", "public", "www", "src", "html")
_LEAST_MINUTES = 0.05


class Preparation:
    """Checks the arguments of `learn`, and calibrates the game unless an earlier `learn` of it has."""

    def __init__(
        self,
        source: str,
        name: str | None,
        launch: LaunchOptions,
        *,
        minutes: float | None = None,
        workers: int | None = None,
        out: Path | None = None,
    ) -> None:
        self._began, self._minutes = time.monotonic(), minutes
        require_positive(minutes=minutes, workers=workers)
        if out and not is_unused(out):
            raise BadInputError(f"{out} is not empty. Choose another, or go on with it by `train --resume`.")
        if source == DEMO and not Path(source).exists():
            source = str(resources.files("screenbot") / "pages" / f"{DEMO}.html")
        self._launch = make_launch({**launch, "source": source}, "stepped")
        if not self._launch.source:
            raise BadInputError("Say where the game is: a web address or a file.")
        self.source = self._launch.source
        self.name = name or self._free_name()

    def calibrate(self, viewport: tuple[int, int] | None, buttons: Sequence[str]) -> CalibrateResult | None:
        """Return what was found, or None if the game has a calibration already."""
        if not self._is_calibrated_as(self.name):
            browser, online = self._launch.browser, self._launch.online
            return calibrate(
                self.name, self.source, viewport=viewport, buttons=buttons, browser=browser, online=online
            )
        folder, calibration = USER_CALIBRATIONS / self.name, load_game(self.name).calibration
        if viewport not in (None, calibration.source.viewport) or not set(buttons) <= set(
            calibration.buttons
        ):
            raise BadInputError(
                f"{folder} has another viewport or other buttons. Delete it, or choose another --name."
            )
        log.info("Using %s, which was made from this source. Delete it to calibrate again.", folder)
        return None

    def add_time(self, seconds: float) -> None:
        """Leave out of the budget the time that a person spent on corrections."""
        self._began += seconds

    def minutes_left(self) -> float | None:
        if self._minutes is None:
            return None
        return round(max(self._minutes - (time.monotonic() - self._began) / 60, _LEAST_MINUTES), 2)

    def _is_calibrated_as(self, name: str) -> bool:
        if not (USER_CALIBRATIONS / name / CALIBRATION_FILE).is_file():
            return False
        own = load_game(USER_CALIBRATIONS / name).calibration.source.model_dump()
        return source_table(self.source).items() <= own.items()

    def _free_name(self) -> str:
        stem, taken = name_for(self.source), {name.lower() for name in game_folders()}
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(
            name
            for name in names
            if self._is_calibrated_as(name) or (name not in taken and is_unused(USER_CALIBRATIONS / name))
        )


def name_for(source: str) -> str:
    """Return a game's name from the last telling part of its address."""
    address = urlsplit(source.replace("\\", "/"))
    parts = [*reversed(unquote(address.path).split("/")), (address.hostname or "").removeprefix("www.")]
    names = (re.sub(r"[^a-z0-9]+", "-", part.lower().partition(".")[0]).strip("-")[:40] for part in parts)
    is_numeric_host = re.fullmatch(r"[\d.]+|localhost", parts[-1])
    usable = list(names)[: -1 if is_numeric_host else None]
    return next((name for name in usable if name and name not in _VAGUE_NAMES), "game")
