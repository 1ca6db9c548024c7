"""Plays games at random until they end, and keeps their pictures."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, repeat
from typing import Literal

from screenbot.calibrate.auto import words
from screenbot.calibrate.auto.controls import Controls, grid, moving_places, surface_of
from screenbot.calibrate.auto.explorer import Control, Explorer, Script, idle, random_play, ticks
from screenbot.calibrate.auto.signs import Sign, sign_of
from screenbot.calibrate.auto.start import SEED, Start
from screenbot.calibrate.auto.words import Recogniser
from screenbot.calibrate.frame_log import FrameLog
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import InputState, Pixel
from screenbot.vision.images import grey

Ending = Literal["start", "banner", "still", "inert", "page"]
"""The start screen came back, a text said so, the picture stood still, input no longer had an effect, or
the page showed an alert or reloaded itself."""

HELD_SECONDS = 1.5
"""A screen must last this long to count as an ending."""
_LONGEST_SECONDS = 150
_TOTAL_SECONDS = 300
_TEXT_SEARCH_SECONDS = (5, 15, 30, 50, 80, 115, 149)
_MOST_SEARCHES = 12
_IDLE_SECONDS = 20
# Each game's seed, and the seconds for which it first uses every control.
_PLANS = ((SEED, 0.6), (SEED, 25), (SEED + 1, 4), (SEED + 2, 8), (SEED + 3, 2))
# Until a time in a game, the seconds between its pictures.
_LOOK_SECONDS = ((1, 0.2), (10, 0.5), (50, 1), (_LONGEST_SECONDS, 2))


@dataclass
class Played:
    """One game, from the moment at which input has an effect."""

    seed: int
    before: Script
    script: list[InputState] = field(default_factory=list)
    looks: list[int] = field(default_factory=list)
    """The tick of `script` after which each picture was taken."""
    pictures: list[Pixels] = field(default_factory=list)
    """The window in grey."""
    first_frame: int = 0
    """Where in the frame log the same pictures begin, in colour."""
    may_restart_until: int = 0
    """Up to this tick the input included keys that might restart a lost game."""
    ending: Ending | None = None

    def last(self, seconds: float) -> list[Pixels]:
        """Return the pictures that span the last `seconds`, or none if the game was shorter."""
        earlier = [i for i, tick in enumerate(self.looks) if tick <= self.looks[-1] - ticks(seconds)]
        return self.pictures[earlier[-1] :] if earlier else []

    @property
    def unbroken(self) -> list[Pixels]:
        """The pictures since the game might last have been restarted."""
        pairs = zip(self.looks, self.pictures, strict=True)
        return [picture for tick, picture in pairs if tick >= self.may_restart_until]


class RandomPlayer:
    """Plays games that end with their ending in sight, though a control may restart a lost game.

    Each game begins with every control, and goes on with none, or with those that seem safe.
    """

    def __init__(
        self,
        explorer: Explorer,
        recogniser: Recogniser,
        start: Start,
        controls: Controls,
        ready: Sign | None,
        still_seconds: float,
    ) -> None:
        self.still_seconds = still_seconds
        """A game whose picture stands still for this long has ended."""
        self._explorer, self._recogniser, self._controls, self._ready = explorer, recogniser, controls, ready
        self._before = start.script + idle(controls.countdown)
        self.frame_log = FrameLog()
        self._all: list[Control] = [*controls.keys, *filter(None, [controls.click_at])]
        self._safe = [key for key in controls.keys if key not in (*start.steps, "space", "enter")]
        self.layout = controls.layout
        """The page's layout once play is under way, by when a canvas may have grown."""
        self._banners: list[Sign] = []
        self._searches = 0
        self._targets: list[Pixel] = []
        self.may_restart = self._safe != self._all or controls.clicks
        """Whether a control is one that usually restarts a lost game."""
        self.runs_by_itself = self._moves_after(()) or self._moves_after(
            tuple(islice(self._everything(0), 6))
        )
        """The picture changes with no input, unlike that of a game which waits for each move."""

    def _moves_after(self, script: Script) -> bool:
        first, *later = self._explorer.trial(SEED, self._before + script, (), (8, 15, 30))
        return any(self._explorer.differ(first, each) for each in later)

    def play_games(self) -> list[Played]:
        """Play a few games. The first two share a seed, so that they differ only by their input."""
        games: list[Played] = []
        idling = _IDLE_SECONDS if self.runs_by_itself else 0
        for number, (seed, eager) in enumerate(_PLANS):
            spent = sum(len(game.script) for game in games) / ticks(1)
            if number >= 3 and spent > _TOTAL_SECONDS / (2 if number == 3 else 5):
                break
            longest = min(_LONGEST_SECONDS, max(_TOTAL_SECONDS - spent, 45))
            # Once a game has gone back to the start screen, the others are only for the score.
            needs_ending = bool(self._banners) or all(game.ending not in ("start", "page") for game in games)
            if not needs_ending:
                longest = max(eager, 12)
            elif self.may_restart and not games:
                longest = _LONGEST_SECONDS / 2
            # If the first game did not end, it may have waited for a ball to be served.
            serves = games[0].ending is None if games else not self._safe
            game = Played(seed, self._before, may_restart_until=ticks(eager) if self.may_restart else 0)
            self._play(
                game, islice(self._inputs(number, eager, idling, serves), ticks(longest)), needs_ending
            )
            if needs_ending:
                self._review(game)
            if not games and (not game.ending or len(game.script) > ticks(eager + idling)):
                idling = 0
            games.append(game)
        return games

    def _everything(self, seed: int) -> Iterator[InputState]:
        if self._controls.pointer:
            return self._aiming(seed, clicks=self._controls.clicks)
        return random_play(self._all, seed)

    def _inputs(self, seed: int, eager: float, idling: float, serves: bool) -> Iterator[InputState]:
        everything = self._everything(seed)
        yield from islice(everything, ticks(eager))
        yield from idle(idling)
        if not self.may_restart:
            yield from everything
        safe = self._aiming(seed, clicks=False) if self._controls.moves else random_play(self._safe, seed)
        while True:
            if serves:
                yield from islice(everything, ticks(3))
            yield from islice(safe, ticks(15 if self._safe else 2 * self.still_seconds))

    def _aiming(self, seed: int, *, clicks: bool) -> Iterator[InputState]:
        chance, layout = random.Random(seed), self._controls.layout
        places = grid(surface_of(self._explorer, layout), layout, 9)
        for keys in random_play(self._controls.keys, seed):
            point = chance.choice(self._targets if self._targets and chance.random() < 0.7 else places)
            yield InputState(keys.keys, point, mouse_down=clicks)
            yield from repeat(InputState(keys.keys, point), 2 if clicks else 4)

    def _play(self, game: Played, inputs: Iterator[InputState], needs_ending: bool) -> None:
        explorer, log = self._explorer, self.frame_log
        explorer.begin(game.seed, game.before)
        game.first_frame, began = len(log), log.times[-1] + 1 if log.times else 0
        log.segments.append(len(log))
        searches = [ticks(seconds) for seconds in _TEXT_SEARCH_SECONDS if needs_ending]
        for tick, state in enumerate(inputs):
            calm = game.script[-ticks(3) :]
            # This is the last moment at which to see an ending that the next input would clear.
            if self._is_risky(state) and len(calm) == ticks(3) and not any(map(self._is_risky, calm)):
                self._search_for_banner(game, -1)
                if ending := self._ending(game):
                    game.ending = ending
                    return
            game.script.append(state)
            if tick % ticks(next(every for until, every in _LOOK_SECONDS if tick < ticks(until))):
                explorer.hold(state)
                continue
            picture = explorer.look(state, colour=True)
            if explorer.page_ended and len(game.looks) > 1:  # An earlier alert is a greeting.
                game.ending = "page"
                return
            log.add(began + tick / ticks(1), picture)
            game.looks.append(tick)
            game.pictures.append(grey(picture))
            if tick == ticks(3):
                self.layout = replace(explorer.layout(), boxes=self._controls.layout.boxes)
            if self._controls.pointer and len(game.pictures) > 1:
                self._targets = moving_places(game.pictures[-2], game.pictures[-1], self._controls.layout)
            if searches and tick >= searches[0]:
                del searches[0]
                self._search_for_banner(game, -1)
            if ending := self._ending(game):
                game.ending = ending
                return

    def _review(self, game: Played) -> None:
        """Check by other runs how a game has ended, where its pictures leave a doubt."""
        if game.ending == "start":
            # A banner may come first, and then the game need not be played on until the start screen.
            shown = (
                i for i, each in enumerate(game.pictures) if not (self._ready and self._ready.is_on(each))
            )
            last = max(shown, default=0)
            for index in (max(0, last - 1), max(0, last - 3), -1):
                self._search_for_banner(game, index)
        elif game.ending is None:
            self._search_for_banner(game, -1)
            game.ending = self._ending(game)
            if not game.ending and self.has_effect(game, len(game.script)) is False:
                game.ending = "inert"
        elif game.ending == "still" and self.may_restart and self.has_effect(game, len(game.script)):
            game.ending = None

    def _is_risky(self, state: InputState) -> bool:
        return state.mouse_down or not state.keys.issubset(self._safe)

    def _search_for_banner(self, game: Played, index: int) -> None:
        if self._banners or self._searches == _MOST_SEARCHES:
            return
        self._searches += 1
        picture = game.pictures[index]
        texts = [text for text in self._recogniser.find(picture) if text.says(words.ENDING)]
        signs = (sign_of(text, picture, words.ENDING) for text in texts)
        self._banners += [s for s in signs if s.template.std() and s.level(game.pictures[0]) < 0.5]

    def _ending(self, game: Played) -> Ending | None:
        # Play with every control goes on through a quick loss, as it is to show the score rising.
        if game.looks[-1] < game.may_restart_until and not self._controls.pointer:
            return None
        still = game.last(self.still_seconds)
        if is_still := bool(still) and not any(self._explorer.differ(still[-1], each) for each in still[:-1]):
            self._search_for_banner(game, -1)
        if held := game.last(HELD_SECONDS):
            if any(all(sign.level(each) > 0.6 for each in held) for sign in self._banners):
                return "banner"
            if self._ready and all(map(self._ready.is_on, held)):
                return "start"
        # A game that waits for each move is over only if every move has been tried.
        tried = {
            state for state in game.script[-ticks(self.still_seconds) :] if state.keys or state.mouse_down
        }
        has_tried = len(tried) >= len(self._all) and not self._controls.pointer
        return "still" if is_still and not self._banners and (self.runs_by_itself or has_tried) else None

    def has_effect(self, game: Played, tick: int) -> bool | None:
        """Return whether the safe controls still act from a tick on, or None if there are none."""
        if self._controls.moves:
            probe = tuple(islice(self._aiming(0, clicks=False), ticks(3)))
        elif self._safe:
            probe = tuple(InputState.holding(each) for each in self._safe for _ in range(3))
        else:
            return None
        before, looks = game.before + tuple(game.script[:tick]), range(2, len(probe), 3)
        runs = (self._explorer.trial(game.seed, before, script, looks) for script in (probe, ()))
        return self._explorer.first_difference(*runs) is not None
