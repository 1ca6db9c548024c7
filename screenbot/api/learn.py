"""The `learn` command calibrates a game from its address, and then trains on it."""

import contextlib
import itertools
import logging
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from screenbot.api.calibrate import CalibrateResult, calibrate, source_table
from screenbot.api.train import train
from screenbot.calibrate.inference import Goal
from screenbot.learning.run import TrainResult
from screenbot.spec.errors import BadInputError, require_positive
from screenbot.spec.launch import LaunchOptions, StageName
from screenbot.stages.launch import make_launch
from screenbot.stages.network.folder import one_visit
from screenbot.store import bundled
from screenbot.store.games import CALIBRATION_FILE, USER_CALIBRATIONS, game_folders, load_game
from screenbot.store.listing import is_unused
from screenbot.store.runs import Run, find_runs

log = logging.getLogger(__name__)

DEMO = "demo"
"""The source that stands for the page which comes with screenbot, and which has no calibration."""
_VAGUE_NAMES = ("index", "game", "games", "play", "main", "dist", "build", "public", "www", "src", "html")
_LEAST_MINUTES = 0.05
_FINISHED_SHARE = 0.9


@one_visit()
def learn(
    source: str | Path | None = None,
    *,
    name: str | None = None,
    minutes: float | None = None,
    show: bool = False,
    window: str | None = None,
    viewport: tuple[int, int] | None = None,
    buttons: Sequence[str] = (),
    goal: Goal | None = None,
    seed: int | None = None,
    workers: int | None = None,
    out: str | Path | None = None,
    on_generation: Callable[[TrainResult], None] | None = None,
    stage: StageName | None = None,
    browser: str | Path | None = None,
    online: bool = False,
) -> TrainResult:
    """Calibrate a new game into `./calibration`, unless that was done before, and learn it.

        result = screenbot.learn("game/index.html", minutes=5)
        if result.verdict == "learned":
            screenbot.play(result.game, genome=result.champion)

    Args:
        source: The game's address or file. `"demo"` is a game that comes with screenbot.
        name: The game's name. By default, from its address.
        minutes: The time for calibrating and training. Without it, training runs until interrupted.
        show: A person plays first, until they press F8.
        window: Words from the title of a desktop window, in place of `source`. It needs `show`.
        viewport: The width and height at which to show the page.
        buttons: The keys to test as controls, and `"mouse"`. By default, they are searched for.
        goal: `"high"` or `"low"`: which way the score is better. By default, the game tells.
        seed: Makes a stepped run repeatable. By default it is random.
        workers: How many games to play at once. By default one a core, or one on a live stage.
        out: The run's folder. By default, a new one under `runs/GAME`.
        on_generation: Called with each generation's result.
        stage: Where to train. The default is stepped if the page allows it.
        browser: The path of Chrome, Chromium or Edge.
        online: Let the page send to the network.

    Returns:
        The result of the last generation.

    Raises:
        BadInputError: An argument or a file is wrong.
        NotFoundError: The browser is missing, or no game is shown that can be learned.
    """
    launch, folder = LaunchOptions(stage=stage, browser=browser, online=online), Path(out) if out else None
    game = Preparation(
        None if source is None else str(source),
        name,
        launch,
        window=window,
        is_new=show,
        minutes=minutes,
        workers=workers,
        out=folder,
    )
    found = game.calibrate(viewport, buttons, goal=goal, show=show)
    for doubt in found.doubts.values() if found else ():
        log.warning("%s", doubt)
    return train(
        game.name,
        **game.training_arguments(found, folder, seed),
        workers=workers,
        on_generation=on_generation,
        **launch,
    )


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
            source = str(bundled.DEMO_PAGE)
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

    def training_arguments(
        self, found: CalibrateResult | None, out: Path | None, seed: int | None
    ) -> dict[str, Any]:
        """Return the arguments with which `train` follows the calibration."""
        # A run that was stopped is gone on with, as a new one would take its place as the latest.
        unfinished = None if found or out or seed is not None else self._unfinished_run()
        if unfinished:
            log.info(
                "Going on with %s, which was stopped early. `screenbot train %s` starts anew.",
                unfinished,
                self.name,
            )
        is_shown = (
            found and found.demonstration and load_game(self.name).calibration.training.learner == "model"
        )
        return {
            "minutes": self.minutes_left(unfinished),
            "out": unfinished or out,
            "resume": unfinished is not None,
            "seed": seed,
            "recordings": [found.demonstration] if found and is_shown else [],
        }

    def _unfinished_run(self) -> Path | None:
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
