"""Takes a page or a desktop window through recording, inference and the checks, to the best calibration."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from screenbot.calibrate.draft import Start, Table
from screenbot.calibrate.explore.explorer import Explorer, exploring, idle
from screenbot.calibrate.explore.search import explore
from screenbot.calibrate.inference import Goal
from screenbot.calibrate.picture import annotated
from screenbot.calibrate.proposal import Proposal, best_proposal
from screenbot.calibrate.show.fit import infer_from
from screenbot.calibrate.show.inputs import shown_controls
from screenbot.calibrate.show.showing import Showing, record_showing
from screenbot.calibrate.words import TextReader
from screenbot.desktop.connection import is_wayland
from screenbot.desktop.focus import FocusGuard
from screenbot.desktop.listener import STOP_KEY
from screenbot.env.human import launch_for_person
from screenbot.env.stage_choice import UNATTENDED_STAGE
from screenbot.spec.errors import NotFoundError
from screenbot.spec.images import Pixels
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec, Source
from screenbot.stages.live.launchers import live_stage
from screenbot.stages.stepped.stage import NotSteppableError
from screenbot.store.failures import save_failure, see_picture

log = logging.getLogger(__name__)

# Exploring stops after the first of these times and checking after the second, so all is done in 3 minutes.
_EXPLORING_SECONDS, _CHECKING_SECONDS = 105, 150
_LIVE_CHECKING_SECONDS = 45
_PATIENCE_SECONDS = 20
_SHOW_IT = "Or play it for a minute yourself, with --show."


class NotExploredError(NotFoundError):
    """Exploring has found no calibration, though a person might show the game."""


class Calibrator:
    def __init__(self, start: Start, goal: Goal | None) -> None:
        self._start, self._goal = start, goal
        self.showing = Showing()
        """What a person has played so far."""

    def from_page(
        self, launch: Launch, source: Table, viewport: tuple[int, int], hint: Sequence[str], *, show: bool
    ) -> Proposal:
        if not show:
            try:
                return self._usable(self._explored(launch, source, viewport, hint, None), _SHOW_IT)
            except NotSteppableError as error:
                raise NotExploredError(
                    f"The page cannot be explored, as {error.cause}. Play it yourself, with --show."
                ) from None
        visible = launch_for_person(
            {"source": launch.source, "browser": launch.browser, "online": launch.online}
        )
        page = PageSpec.whole_window(self._start.name, viewport)
        with contextlib.suppress(NotSteppableError), exploring(page.name, viewport, launch) as explorer:
            page = replace(
                page,
                source=page.source.model_copy(update={"uncover": explorer.uncover}),
                focus=explorer.focus,
            )

        def infer(showing: Showing) -> Proposal:
            with contextlib.suppress(NotSteppableError, NotExploredError):
                return self._explored(launch, source, viewport, hint, showing)
            uncover = {"uncover": page.source.uncover} if page.source.uncover else {}
            return self._shown(
                showing, source | uncover, launch.model_copy(update={"stage": UNATTENDED_STAGE})
            )

        return self._until_shown(page, visible, infer)

    def from_window(self, title: str) -> Proposal:
        launch = launch_for_person({"stage": "screen"})
        if is_wayland():
            raise NotFoundError("Wayland lets no program read another's window. Use an X11 session.")
        with contextlib.closing(FocusGuard({})) as windows:
            _, _, width, height = windows.window_titled(title).box
        page = PageSpec(self._start.name, (width, height), Source(window=title), reloadable=False)
        return self._until_shown(
            page, launch, lambda showing: self._shown(showing, {"window": title}, launch)
        )

    def _until_shown(self, page: PageSpec, launch: Launch, infer: Callable[[Showing], Proposal]) -> Proposal:
        """Record a person, and let them add to it for as long as something is missing and they play on."""
        showing, proposal, patience = self.showing, None, math.inf
        log.info("Play for a minute: score some points, lose, and start again. Then press %s.", STOP_KEY)
        while True:
            with live_stage(page, launch) as stage:
                has_played = record_showing(stage, showing, patience)
            if not has_played and patience == _PATIENCE_SECONDS:
                break
            missing, patience = (
                "No key, click or move of the mouse was seen. Play the game",
                _PATIENCE_SECONDS,
            )
            if shown_controls(showing, showing.presses, ()).exist:
                if (proposal := infer(showing)).fit.endings.exist:
                    break
                missing = "No ending was seen. Play until you lose, wait a moment, and start again"
            log.warning("%s, and then press %s. Left alone, it goes on in %d s.", missing, STOP_KEY, patience)
        if not proposal:
            raise NotFoundError(
                "No input was seen in the game's window. Run this again, click the game, and play."
            )
        return self._usable(proposal, "Show it again, and play until you have scored and lost.")

    def _shown(self, showing: Showing, source: Table, launch: Launch) -> Proposal:
        log.info("Looking for the start, the score and the ending in your play.")
        inference = infer_from(showing, TextReader())
        give_up_at = time.monotonic() + _LIVE_CHECKING_SECONDS
        return best_proposal(inference, self._start, source, launch, self._goal, give_up_at)

    def _explored(
        self,
        launch: Launch,
        source: Table,
        viewport: tuple[int, int],
        hint: Sequence[str],
        showing: Showing | None,
    ) -> Proposal:
        began, proposals = time.monotonic(), list[Proposal]()
        with exploring(self._start.name, viewport, launch) as explorer:
            source = source | ({"uncover": explorer.uncover} if explorer.uncover else {})
            for inference in explore(explorer, hint, began + _EXPLORING_SECONDS, showing):
                proposal = best_proposal(
                    inference, self._start, source, launch, self._goal, began + _CHECKING_SECONDS
                )
                proposals.append(proposal)
                if proposal.is_convincing:
                    break
            if not proposals:
                self._fail_with_no_game(explorer, hint)
        return max(proposals, key=lambda each: each.merit)

    def _usable(self, proposal: Proposal, advice: str) -> Proposal:
        frames = proposal.writer.key_frames
        if not proposal.has_an_aim:
            cause = "No score and no ending were found, so there is no aim."
            self._fail(frames, cause, f"If it shows a score, see that all of the game is in sight. {advice}")
        if "starts" in proposal.failed:
            self._fail(frames, f"No start was found that works. {proposal.doubts['start']}", advice)
        return proposal

    def _fail_with_no_game(self, explorer: Explorer, hint: Sequence[str]) -> NoReturn:
        first, last = explorer.watch(explorer.after(0, idle(1)), (), (0, 15))
        tried = f"None of {', '.join(hint)}" if hint else "No key and no click"
        seen = "which shows no game" if (first == last).all() else "though something on it moves"
        advice = f"Check the address and --viewport, or name the controls with --buttons. {_SHOW_IT}"
        self._fail({"page": last}, f"{tried} has an effect on the page, {seen}.{explorer.problems()}", advice)

    def _fail(self, frames: Mapping[Any, Pixels], cause: str, advice: str) -> NoReturn:
        picture = save_failure(self._start.name, "calibrate", annotated(frames, {}, [cause]))
        raise NotExploredError(f"{cause} {advice}{see_picture(picture)}") from None
