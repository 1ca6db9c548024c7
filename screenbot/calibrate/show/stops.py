"""Finds the stops in a person's play. Nobody examined them, so the presses that came must tell."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from screenbot.calibrate import words
from screenbot.calibrate.controls import ARROWS, WASD
from screenbot.calibrate.footage import Control, Footage, Stop
from screenbot.calibrate.readouts import Readout
from screenbot.calibrate.show.showing import Press
from screenbot.calibrate.signs import Sign, best_sign, new_texts, sign_of
from screenbot.calibrate.words import Text, TextReader

_MOST_READ = 10
_MOST_ONSETS = 5
_LEAST_NEW_EDGES = 150
_BLINK_SECONDS = 1.2
_LEAST_SECONDS = 0.7
_STILL_SECONDS = 1.5
# A screen fades for up to this long after the press that leaves it.
_LEAVING_SECONDS = 0.8
_LEAST_IGNORED_PRESSES = 3
_MOST_STOPPED_SHARE = 0.8


class StopFinder:
    def __init__(self, footage: Footage, take: range, presses: Sequence[Press], reader: TextReader) -> None:
        self._footage, self._take, self._presses, self._reader = footage, take, presses, reader

    def add_stops(self, known: Sequence[Sign], score: Readout | None) -> None:
        """Add each showing of the `known` signs, and of whatever is new where play may have stopped."""
        footage, openings = self._footage, self._footage.pictures(self._footage.openings, 6)
        for sign in known:
            self._add(self._runs_of(sign), None, sign)
        read = 0
        for frame in self._suspects(score):
            if read == _MOST_READ or any(frame in stop.frames for stop in footage.stops):
                continue
            read += 1
            texts = new_texts(self._reader.find(footage[frame]), footage[frame], openings)
            text = max(texts, key=lambda each: (each.says(words.ENDING), each.box[3]), default=None)
            first = footage.still_since(frame)
            if text:
                sign = sign_of(text, footage[frame], words.ENDING)
                self._add(self._runs_of(sign), texts, sign)
            elif footage.seconds(first, frame) >= _STILL_SECONDS:
                still = [each for each in self._take if each >= frame and not footage.has_moved(frame, each)]
                self._add([range(first, still[-1] + 1)], (), None)
            elif patch := best_sign([[footage[frame - 1], footage[frame]]], openings, (), words.ENDING):
                self._add(self._runs_of(patch), (), patch)
        footage.stops.sort(key=lambda stop: stop.key)

    def _suspects(self, score: Readout | None) -> Iterator[int]:
        """Yield the frames before resets, those on which much has just come to stay, and the last."""
        footage, take = self._footage, self._take
        yield from (reset.earlier for reset in (score.resets if score else ()) if reset.earlier in take[1:])
        counts = {
            frame: int(np.count_nonzero(footage.new_edges([frame, frame + 2], [frame - 2])))
            for frame in take[2:-2:2]
        }
        onsets = sorted(
            (frame for frame in counts if counts[frame] >= _LEAST_NEW_EDGES), key=counts.__getitem__
        )
        yield from (frame + 2 for frame in onsets[::-1][: 4 * _MOST_ONSETS])
        yield take[-1]

    def _runs_of(self, sign: Sign) -> list[range]:
        runs: list[range] = []
        for frame in (each for each in self._take if sign.is_on(self._footage[each])):
            is_blink = runs and self._footage.seconds(runs[-1][-1], frame) <= _BLINK_SECONDS / 2 + 0.2
            runs.append(range(runs.pop().start if is_blink else frame, frame + 1))
        return runs

    def _add(self, runs: Sequence[range], texts: Sequence[Text] | None, sign: Sign | None) -> None:
        footage = self._footage
        is_telling = bool(sign and sign.matches_keyword)
        if not is_telling and texts is not None and self._is_part_of_play(runs):
            return
        runs = [
            run
            for run in runs
            if is_telling or texts is None or footage.seconds(run[0], run[-1]) >= _LEAST_SECONDS
        ]
        way_out = self._way_out(runs)
        for run in runs:
            shown = [frame for frame in run if not sign or sign.is_on(footage[frame])]
            key, is_left = shown[len(shown) // 2], run[-1] < self._take[-1]
            if any(key in stop.frames for stop in footage.stops):
                continue
            if texts is None:  # The words of a known sign are those of its earlier stops.
                texts = next(
                    (stop.texts for stop in footage.stops if sign and sign.is_on(footage[stop.key])), ()
                )
            left_by = way_out if is_left and self._leaving(run) else None
            is_dead = len(self._ignored(run)) >= _LEAST_IGNORED_PRESSES and not footage.has_moved(
                key, shown[-1]
            )
            footage.stops.append(Stop(run, key, texts, is_left, left_by, is_dead))

    def _is_part_of_play(self, runs: Sequence[range]) -> bool:
        """Return whether something shows for most of the take, or right through another stop."""
        outlasts = any(
            run.start < stop.frames.start and stop.frames.stop < run.stop
            for run in runs
            for stop in self._footage.stops
            if stop.is_left
        )
        return outlasts or sum(map(len, runs)) > _MOST_STOPPED_SHARE * len(self._take)

    def _way_out(self, runs: Sequence[range]) -> Control | None:
        """Return the input that most often came just before a screen went, and least often did nothing."""
        votes: Counter[str | None] = Counter()
        clicks = []
        for run in runs:
            leaving = self._leaving(run) if run[-1] < self._take[-1] else []
            votes.update({each if isinstance(each, str) else None for each in leaving})
            votes.subtract(
                {each for each in self._ignored(run)[1:] if isinstance(each, str) and each not in leaving}
            )
            clicks += [each for each in leaving if not isinstance(each, str)]
        # The first move of the next game may come before the screen is seen to be gone.
        best = max(
            votes, key=lambda each: (votes[each], each not in (*ARROWS, *WASD), each or ""), default=None
        )
        if votes[best] < 1:
            return None
        return best or clicks[-1]

    def _leaving(self, run: range) -> list[Control]:
        times = self._footage.log.times
        last, gone = times[run[-1]], times[min(run.stop, self._take[-1])]
        return [each.control for each in self._presses[::-1] if last - _LEAVING_SECONDS <= each.time < gone]

    def _ignored(self, run: range) -> list[Control]:
        times = self._footage.log.times
        return [
            each.control
            for each in self._presses
            if times[run[0]] <= each.time < times[run[-1]] - _LEAVING_SECONDS
        ]
