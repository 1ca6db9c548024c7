"""The `learn` command calibrates a game from its address, and then trains on it."""

import contextlib
import itertools
import logging
import re
import time
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from urllib.parse import unquote, urlsplit

from screenbot.api.calibrate import CalibrateResult, calibrate, source_table
from screenbot.calibrate.inference import Goal
from screenbot.spec.errors import BadInputError, require_positive
from screenbot.spec.launch import LaunchOptions
from screenbot.stages.launch import make_launch
from screenbot.store.games import CALIBRATION_FILE, USER_CALIBRATIONS, game_folders, load_game
from screenbot.store.listing import is_unused
from screenbot.store.runs import Run, find_runs

log = logging.getLogger(__name__)

DEMO = "demo"
"""The source that stands for the page which comes with screenbot, and which has no calibration."""
_VAGUE_NAMES = ("index", "game", "games", "play", "main", "dist", "build", "public", "www", "src", "html")
_LEAST_MINUTES = 0.05
_FINISHED_SHARE = 0.9


class Preparation:
    """Checks the arguments of `learn`, and calibrates the game unless an earlier `learn` of it has."""

    def __init__(
        self,
        source: str | None,
        name: str | None,
        launch: LaunchOptions,
        *,
        window: str | None = None,
        is_new: bool = False,
        minutes: float | None = None,
        workers: int | None = None,
        out: Path | None = None,
    ) -> None:
        """With `is_new`, a name is chosen that no calibration has, even one of the same game."""
        self._began, self._minutes = time.monotonic(), minutes
        require_positive(minutes=minutes, workers=workers)
        if out and not is_unused(out):
            raise BadInputError(f"{out} is not empty. Choose another, or go on with it by `train --resume`.")
        if source == DEMO and not Path(source).exists():
            source = str(resources.files("screenbot") / "pages" / f"{DEMO}.html")
        self._launch = make_launch({**launch, "source": source}, "stepped")
        self._source, self._window = self._launch.source, window
        if not (self._source or window):
            raise BadInputError("Say where the game is: a web address, a file, or --window TITLE.")
        self._is_new = is_new
        self.name = name or self._free_name()

    @property
    def is_calibrated(self) -> bool:
        return self._is_calibrated_as(self.name)

    def calibrate(
        self,
        viewport: tuple[int, int] | None,
        buttons: Sequence[str],
        *,
        goal: Goal | None = None,
        show: bool = False,
    ) -> CalibrateResult | None:
        """Return what was found, or None if the game has a calibration already."""
        if self.is_calibrated:
            self._check_calibration(viewport, buttons, goal, show=show)
            return None
        launch, began = self._launch, time.monotonic()
        try:
            result = calibrate(
                self.name,
                self._source,
                viewport=viewport,
                buttons=buttons,
                goal=goal,
                show=show,
                window=self._window,
                browser=launch.browser,
                online=launch.online,
            )
        finally:
            if show:
                self.add_time(time.monotonic() - began)
        self.name = result.name
        return result

    def unfinished_run(self) -> Path | None:
        """Return the game's latest run, if it was stopped before its time was up."""
        for run in find_runs(self.name)[-1:]:
            with contextlib.suppress(BadInputError):
                minutes, checkpoint = run.settings().minutes, run.checkpoint()
                if checkpoint and (not minutes or checkpoint.wall_seconds < _FINISHED_SHARE * 60 * minutes):
                    return run.folder
        return None

    def add_time(self, seconds: float) -> None:
        """Leave out of the budget the time that a person took."""
        self._began += seconds

    def minutes_left(self, resumed: Path | None = None) -> float | None:
        """Return the budget of the run, which for a `resumed` one includes what it has spent."""
        if self._minutes is None:
            return None
        checkpoint = Run(resumed).checkpoint() if resumed else None
        left = max(self._minutes - (time.monotonic() - self._began) / 60, _LEAST_MINUTES)
        return round(left + (checkpoint.wall_seconds / 60 if checkpoint else 0), 2)

    def _check_calibration(
        self, viewport: tuple[int, int] | None, buttons: Sequence[str], goal: Goal | None, *, show: bool
    ) -> None:
        folder, calibration = USER_CALIBRATIONS / self.name, load_game(self.name).calibration
        own_goal = "low" if calibration.training.fitness.get("score", 0) < 0 else "high"
        is_other = viewport not in (None, calibration.source.viewport) or not set(buttons) <= set(
            calibration.buttons
        )
        if is_other or goal not in (None, own_goal):
            raise BadInputError(
                f"{folder} has another viewport, buttons or goal. Delete it, or choose another --name."
            )
        if show:
            raise BadInputError(f"{folder} exists. Leave out --show to use it, or choose another --name.")
        log.info("Using %s, which was made from this source. Delete it to calibrate again.", folder)

    def _is_calibrated_as(self, name: str) -> bool:
        if not (USER_CALIBRATIONS / name / CALIBRATION_FILE).is_file():
            return False
        own = load_game(USER_CALIBRATIONS / name).calibration.source.model_dump()
        wanted = source_table(self._source) if self._source else {"window": self._window}
        return wanted.items() <= own.items()

    def _free_name(self) -> str:
        stem = name_for(self._source or re.sub(r"\W+", "-", self._window or ""))
        taken = {name.lower() for name in game_folders()}
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(
            name
            for name in names
            if (self._is_calibrated_as(name) and not self._is_new)
            or (name not in taken and is_unused(USER_CALIBRATIONS / name))
        )


def name_for(source: str) -> str:
    """Return a game's name from the last telling part of its address."""
    address = urlsplit(source.replace("\\", "/"))
    parts = [*reversed(unquote(address.path).split("/")), (address.hostname or "").removeprefix("www.")]
    names = (re.sub(r"[^a-z0-9]+", "-", part.lower().partition(".")[0]).strip("-")[:40] for part in parts)
    is_numeric_host = re.fullmatch(r"[\d.]+|localhost", parts[-1])
    usable = list(names)[: -1 if is_numeric_host else None]
    return next((name for name in usable if name and name not in _VAGUE_NAMES), "game")
