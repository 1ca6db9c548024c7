"""Explores a page from its load to a lost game, and collects what a calibration needs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from screenbot.calibrate.auto import region
from screenbot.calibrate.auto.controls import Controls, find_controls
from screenbot.calibrate.auto.endings import (
    End,
    ReadySigns,
    find_end,
    find_restart,
    find_spare_key,
    play_frames,
)
from screenbot.calibrate.auto.explorer import Control, Explorer, idle, ticks
from screenbot.calibrate.auto.games import Played, RandomPlayer
from screenbot.calibrate.auto.score import Candidate, find_scores, read_value
from screenbot.calibrate.auto.signs import Sign
from screenbot.calibrate.auto.start import SEED, Start, find_start
from screenbot.calibrate.auto.words import Recogniser
from screenbot.calibrate.frame_log import FrameLog, Rectangle
from screenbot.spec.images import Pixels
from screenbot.spec.protocols import PageProblems

log = logging.getLogger(__name__)

# The second attempt is for a page that is slow to load, or that takes an unusual key.
_ATTEMPTS = ((1.5, False), (10, True))
_STILL_SECONDS = 4
_LONGEST_PAUSE_SECONDS = 12


@dataclass(frozen=True)
class Findings:
    """What exploring has shown. Boxes and points are in the window's pixels."""

    start: Start
    controls: Controls
    ready: Sign | None
    end: End
    restart: Control | None
    spare_key: str | None
    may_restart: bool
    """A control may restart a lost game before its ending is seen."""
    field: Rectangle
    page: Rectangle
    scores: list[Candidate]
    games: list[Played]
    frame_log: FrameLog
    play: list[int]
    """The frames of the log that show play."""
    first_frame: int
    """The frame of the log that shows the page before it is started."""

    @property
    def key_frames(self) -> dict[str, int]:
        """A frame of the log for each phase that was seen."""
        frames = {"ready": self.first_frame} if self.start.steps else {}
        second_game = self.frame_log.segment_of(self.games[1].first_frame)
        busiest = [index for index in self.play if index in second_game] or [0]
        frames["playing"] = busiest[len(busiest) // 2]
        sign = self.end.sign
        for game in self.games:
            if sign.is_on(game.pictures[-1]) if sign else game.ending not in (None, "page"):
                return frames | {"over": game.first_frame + len(game.pictures) - 1}
        return frames


class NoGameError(Exception):
    """No input has an effect on the page."""

    def __init__(self, picture: Pixels, moves: bool, problems: PageProblems) -> None:
        super().__init__()
        self.picture, self.moves, self.problems = picture, moves, problems


def explore(explorer: Explorer, hint: Sequence[str] = ()) -> Findings:
    recogniser = Recogniser()
    log.info("Looking for the start and the controls.")
    explorer.ignore_noise(SEED, (2, 15, 25, 40))
    start, controls = _find_way_in(explorer, recogniser, hint)
    explorer.begin(SEED, start.script + idle(controls.countdown + 0.3))
    explorer.stage.check_clock()
    log.info("Playing at random, to see the score and the ending.")
    ready_signs = ReadySigns(explorer, start, controls)
    findings = _observe(explorer, recogniser, start, controls, ready_signs)
    if _standstill_is_a_pause(explorer, recogniser, findings):
        findings = _observe(explorer, recogniser, start, controls, ready_signs, _LONGEST_PAUSE_SECONDS)
    elif _start_screen_is_a_pause(explorer, recogniser, findings):
        step = start.steps[-1]
        if isinstance(step, str):
            controls = replace(controls, keys=list(dict.fromkeys([*controls.keys, step])))
        elif not controls.clicks:
            controls = replace(controls, clicks=True, click_at=step)
        findings = _observe(explorer, recogniser, start, controls, None)
    log.debug(
        "Explored with %d loads, %d looks, %d ticks, %d searches for text and %d readings.",
        *(explorer.loads, explorer.looks, explorer.ticks, recogniser.searches, recogniser.readings),
    )
    return findings


def _start_screen_is_a_pause(explorer: Explorer, recogniser: Recogniser, findings: Findings) -> bool:
    """Return whether play goes on with its score from the start screen, as after "Press Space to serve"."""
    if not (findings.scores and findings.scores[0].rises and findings.end.returns):
        return False
    score, start = findings.scores[0], findings.start
    for game in (each for each in findings.games if each.ending == "start"):
        if last := read_value(recogniser, score, game.pictures[-1], findings.page):
            after = start.script[ticks(start.wait) :] + idle(findings.controls.countdown)
            pictures = explorer.trial(game.seed, game.before + tuple(game.script) + after, (), (3, 8))
            return all(read_value(recogniser, score, each, findings.page) == last for each in pictures)
    return False


def _standstill_is_a_pause(explorer: Explorer, recogniser: Recogniser, findings: Findings) -> bool:
    """Return whether a game that stood still goes on by itself with its score, as between two waves."""
    if not (findings.scores and findings.scores[0].rises and findings.end.still_seconds) or findings.end.sign:
        return False
    score, looks = findings.scores[0], range(10, ticks(_LONGEST_PAUSE_SECONDS - _STILL_SECONDS), 10)
    for game in sorted(findings.games, key=lambda each: len(each.script)):
        if game.ending == "still" and (
            last := read_value(recogniser, score, game.pictures[-1], findings.page)
        ):
            later = explorer.trial(game.seed, game.before + tuple(game.script), (), looks)
            moving = [after for before, after in pairwise(later) if explorer.differ(before, after)][:2]
            values = [read_value(recogniser, score, each, findings.page) or 0 for each in moving]
            return len(values) == 2 and min(values) >= last
    return False


def _observe(
    explorer: Explorer,
    recogniser: Recogniser,
    start: Start,
    controls: Controls,
    ready_signs: ReadySigns | None,
    still_seconds: float = _STILL_SECONDS,
) -> Findings:
    """Play at random, and find the ending, the restart, the playing field and the score."""
    explorer.begin(SEED, idle(start.wait))
    first_picture = explorer.look(colour=True)
    ready = ready_signs.best() if ready_signs else None
    player = RandomPlayer(explorer, recogniser, start, controls, ready, still_seconds)
    games = player.play_games()
    ready = ready_signs.best(games) if ready_signs else None
    for game in games:
        if game.ending == "start" and not (ready and ready.is_on(game.pictures[-1])):
            game.ending = "inert"  # It only shares something with the start screen, such as a logo.
    end = find_end(explorer, recogniser, player, games)
    restart = find_restart(explorer, start, end, games)
    starting = [key for key in controls.keys if key in (*start.steps, restart)]
    spare_key = find_spare_key(explorer, starting, end.sign or ready, games)

    activity = region.activity(explorer, games)
    field = region.playing_field(explorer, player.layout, activity)
    page = region.own_page(explorer, player.layout, field)
    in_play = [play_frames(explorer, game, [sign for sign in (ready, end.sign) if sign]) for game in games]
    pairs = list(zip(games, in_play, strict=True))
    timelines = [[(game.looks[index], game.pictures[index]) for index in each] for game, each in pairs]
    scores = find_scores(recogniser, timelines, page, field)
    # The score and the signs change too, but may lie far from the field.
    aside = [*(each.box for each in scores[:1]), *(sign.area for sign in (ready, end.sign) if sign)]
    field = region.playing_field(explorer, player.layout, region.without(activity, aside))
    play = [game.first_frame + index for game, each in pairs for index in each]
    player.frame_log.segments.append(len(player.frame_log))
    player.frame_log.add(player.frame_log.times[-1] + 1, first_picture)
    return Findings(
        start=start,
        controls=controls,
        ready=ready and ready.kept_within(field),
        end=replace(end, sign=end.sign and end.sign.kept_within(field)),
        restart=restart,
        spare_key=spare_key,
        may_restart=player.may_restart,
        field=field,
        page=page,
        scores=scores,
        games=games,
        frame_log=player.frame_log,
        play=play,
        first_frame=len(player.frame_log) - 1,
    )


def _find_way_in(explorer: Explorer, recogniser: Recogniser, hint: Sequence[str]) -> tuple[Start, Controls]:
    for wait, thorough in _ATTEMPTS:
        start = find_start(explorer, recogniser, wait, thorough=thorough)
        controls = find_controls(explorer, recogniser, start, hint, thorough=thorough)
        if controls.exist:
            return start, controls
    explorer.begin(SEED, start.script + idle(0.5))
    picture = explorer.look(colour=True)
    first, *later = start.screens[0].pictures
    moves = any(explorer.differ(first, each) for each in later)
    raise NoGameError(picture, moves, explorer.stage.problems())
