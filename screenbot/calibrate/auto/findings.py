"""Explores a page from its load to a lost game, and collects what a calibration needs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from screenbot.calibrate.auto import region
from screenbot.calibrate.auto.controls import Controls, find_controls
from screenbot.calibrate.auto.endings import End, ReadySigns, find_end, find_restart, play_frames
from screenbot.calibrate.auto.explorer import Control, Explorer, idle
from screenbot.calibrate.auto.games import Played, RandomPlayer
from screenbot.calibrate.auto.score import Candidate, find_scores
from screenbot.calibrate.auto.signs import Sign
from screenbot.calibrate.auto.start import SEED, Start, find_start
from screenbot.calibrate.auto.words import Recogniser
from screenbot.calibrate.frame_log import FrameLog, Rectangle
from screenbot.spec.images import Pixels

log = logging.getLogger(__name__)

# The second attempt is for a page that is slow to load, or that takes an unusual key.
_ATTEMPTS = ((1.5, False), (10, True))


@dataclass(frozen=True)
class Findings:
    """What exploring has shown. Boxes and points are in the window's pixels."""

    start: Start
    controls: Controls
    ready: Sign | None
    end: End
    restart: Control | None
    may_restart: bool
    """A control may restart a lost game before its ending is seen."""
    field: Rectangle
    page: Rectangle
    scores: list[Candidate]
    games: list[Played]
    frame_log: FrameLog
    play: list[int]
    """The frames of the log that show play."""
    first_picture: Pixels


class NoGameError(Exception):
    """No input has an effect on the page."""

    def __init__(self, picture: Pixels, moves: bool) -> None:
        super().__init__()
        self.picture, self.moves = picture, moves


def explore(explorer: Explorer, hint: Sequence[str] = ()) -> Findings:
    recogniser = Recogniser()
    log.info("Looking for the start and the controls.")
    explorer.ignore_noise(SEED, (2, 15, 25, 40))
    start, controls = _find_way_in(explorer, recogniser, hint)
    explorer.begin(SEED, idle(start.wait))
    first_picture = explorer.look(colour=True)
    explorer.begin(SEED, start.script + idle(controls.countdown + 0.3))
    explorer.stage.check_clock()

    log.info("Playing at random, to see the score and the ending.")
    ready_signs = ReadySigns(explorer, start, controls)
    player = RandomPlayer(explorer, recogniser, start, controls, ready_signs.best())
    games = player.play_games()
    ready = ready_signs.best(games)
    for game in games:
        if game.ending == "start" and not (ready and ready.is_on(game.pictures[-1])):
            game.ending = "inert"  # It only shares something with the start screen, such as a logo.
    end = find_end(explorer, recogniser, player, games)
    restart = find_restart(explorer, start, end, games)

    field = region.playing_field(explorer, controls.layout, region.activity(explorer, games))
    page = region.own_page(explorer, controls.layout, field)
    in_play = [play_frames(explorer, game, [sign for sign in (ready, end.sign) if sign]) for game in games]
    pairs = list(zip(games, in_play, strict=True))
    timelines = [[(game.looks[index], game.pictures[index]) for index in each] for game, each in pairs]
    scores = find_scores(recogniser, timelines, page, field)
    play = [game.first_frame + index for game, each in pairs for index in each]
    log.debug(
        "Explored with %d loads, %d looks, %d ticks, %d searches for text and %d readings.",
        *(explorer.loads, explorer.looks, explorer.ticks, recogniser.searches, recogniser.readings),
    )
    return Findings(
        start=start,
        controls=controls,
        ready=ready,
        end=end,
        restart=restart,
        may_restart=player.may_restart,
        field=field,
        page=page,
        scores=scores,
        games=games,
        frame_log=player.frame_log,
        play=play,
        first_picture=first_picture,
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
    raise NoGameError(picture, any(explorer.differ(first, each) for each in later))
