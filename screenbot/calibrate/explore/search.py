"""Explores a page, from its load to lost games, by each way in that it finds."""

import itertools
import logging
import math
from collections.abc import Iterator, Sequence

from screenbot.calibrate.controls import Controls
from screenbot.calibrate.explore.controls import find_controls
from screenbot.calibrate.explore.explorer import SEED, Explorer, OutOfTimeError, idle
from screenbot.calibrate.explore.games import GameSeries
from screenbot.calibrate.explore.start import StartSearch, script_of
from screenbot.calibrate.footage import Footage
from screenbot.calibrate.inference import Inference
from screenbot.calibrate.show.fit import add_showing
from screenbot.calibrate.show.inputs import shown_controls, shown_start
from screenbot.calibrate.show.showing import Showing
from screenbot.calibrate.start import Start
from screenbot.calibrate.words import TextReader
from screenbot.spec.inputs import MOUSE
from screenbot.stages.stepped.stage import SteppedStage

log = logging.getLogger(__name__)

_FIRST_PRESSES = 3


def explore(
    explorer: Explorer, hint: Sequence[str], give_up_at: float, showing: Showing | None = None
) -> Iterator[Inference]:
    """Yield what is inferred from play after each start, the likeliest first."""
    reader = TextReader()
    log.info("Looking for the start and the controls.")
    explorer.ignore_noise(explorer.after(SEED, ()))
    shown, first = Start(), 0
    if showing:
        shown, _, first = shown_start(showing, reader)
        controls = shown_controls(showing, showing.presses, shown.controls)
        hint = hint or [*controls.keys, *([MOUSE] if controls.moves or controls.clicks else [])]
    presses = [each.control for each in showing.presses[:_FIRST_PRESSES]] if showing else []
    search = StartSearch(explorer, reader, hint, list(dict.fromkeys([*shown.controls, *presses])))
    ways_in = itertools.chain(
        _in_time(explorer, search.ways_in(), give_up_at), _as_shown(explorer, shown, hint)
    )
    for start, controls in ways_in:
        log.debug("Started by %s, with %s.", start.controls, controls)
        explorer.after(SEED, script_of(start.steps) + idle(controls.countdown + 0.3))()
        assert isinstance(explorer.stage, SteppedStage)
        explorer.stage.check_clock()
        log.info("Playing at random, to see the score and the ending.")
        inference = Inference(Footage(), reader, start, controls)
        series = GameSeries(explorer, inference, give_up_at)
        series.play()
        if showing:
            add_showing(inference, showing, first, is_from_start=False)
        series.finish()
        log.debug(
            "Explored with %d loads, %d looks, %d searches for text and %d readings.",
            *(explorer.loads, explorer.looks, reader.searches, reader.readings),
        )
        yield inference


def _in_time(
    explorer: Explorer, ways_in: Iterator[tuple[Start, Controls]], give_up_at: float
) -> Iterator[tuple[Start, Controls]]:
    while True:
        explorer.deadline = give_up_at
        try:
            way_in = next(ways_in)
        except (StopIteration, OutOfTimeError):
            return
        finally:
            explorer.deadline = math.inf
        yield way_in


def _as_shown(explorer: Explorer, start: Start, hint: Sequence[str]) -> Iterator[tuple[Start, Controls]]:
    """Yield a person's own start, which may pass screens that the search takes for dead ends."""
    if start.steps:
        controls = find_controls(explorer, SEED, script_of(start.steps), 0, start.controls, start.texts, hint)
        if controls.exist:
            yield start, controls
