"""Puts a showing into the footage, and infers a game from it: alone, or beside the explorer's own games."""

from screenbot.calibrate.footage import Footage
from screenbot.calibrate.frame_log import spread
from screenbot.calibrate.inference import Inference
from screenbot.calibrate.show.inputs import shown_controls, shown_start
from screenbot.calibrate.show.showing import Press, Showing
from screenbot.calibrate.show.stops import StopFinder
from screenbot.calibrate.words import TextReader

_KEPT_SECONDS = 0.19
_SEARCHED_FRAMES = 4


def infer_from(showing: Showing, reader: TextReader) -> Inference:
    """Infer a game from a showing alone, in which all of the window is the game."""
    start, signs, first = shown_start(showing, reader)
    controls = shown_controls(showing, showing.presses, start.controls)
    inference = Inference(Footage(), reader, start, controls)
    inference.start_signs, inference.likely_restart = signs, next(iter(start.controls), None)
    inference.field = inference.page = (0, 0, *showing.log.size)
    in_play = add_showing(inference, showing, first, is_from_start=True)
    footage = inference.footage
    moves = [footage.has_moved(frame - 1, frame) for frame in footage.unstopped if frame]
    inference.runs_by_itself = sum(moves) > 0.9 * len(moves)
    starters = [*start.controls, *(stop.left_by for stop in footage.stops if stop.left_by)]
    if (played := shown_controls(showing, in_play, starters)).exist:
        inference.controls = played
    return inference


def add_showing(inference: Inference, showing: Showing, first: int, *, is_from_start: bool) -> list[Press]:
    """Add a showing from one frame on, with its stops and numbers. Return the presses made in play."""
    footage, log, in_play = inference.footage, showing.log, []
    footage.page_endings += showing.page_endings
    for segment in (log.segment_of(each) for each in dict.fromkeys(log.segments) if each < len(log)):
        frames = range(max(first, segment.start), segment.stop)
        if not frames:
            continue
        shift = footage.begin_take(is_from_start=is_from_start and first in frames) - log.times[frames[0]]
        for frame in frames:
            if frame == frames[0] or log.times[frame] + shift - footage.log.times[-1] >= _KEPT_SECONDS:
                footage.add(log.times[frame] + shift, log.picture(frame))
        take = footage.takes[-1].frames
        presses = [Press(each.time + shift, each.control) for each in showing.presses]
        presses = [
            each for each in presses if footage.log.times[take[0]] <= each.time <= footage.log.times[take[-1]]
        ]
        finder = StopFinder(footage, take, presses, inference.reader)
        # Numbers are searched for in play, and their resets then point to further stops.
        finder.add_stops([*inference.start_signs, *inference.endings(inference.score()).signs], None)
        played = [frame for frame in footage.unstopped if frame in take]
        inference.search_numbers(spread(played, _SEARCHED_FRAMES + 1)[1:])
        finder.add_stops((), inference.score())
        unstopped = set(footage.unstopped)
        in_play += [each for each in presses if footage.log.shown_at(each.time) in unstopped]
    return in_play
