"""Finds the signs of the start screen and of the ending, and the input that restarts a lost game."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from screenbot.calibrate.auto import boxes, signs, words
from screenbot.calibrate.auto.controls import Controls
from screenbot.calibrate.auto.explorer import Control, Explorer, Script, idle, random_play, tap, ticks
from screenbot.calibrate.auto.games import HELD_SECONDS, Played, RandomPlayer
from screenbot.calibrate.auto.signs import Sign
from screenbot.calibrate.auto.start import SEED, Start
from screenbot.calibrate.auto.words import Recogniser, Text
from screenbot.spec.images import Pixels
from screenbot.spec.inputs import InputState

RESTART_SECONDS = 1.5
"""Many games ignore input for a moment after they end."""
_MOST_TESTED = 3
_SELDOM_USED_KEYS = ("j", "u", "8")


class ReadySigns:
    """The possible signs of the screen from which a game is started."""

    def __init__(self, explorer: Explorer, start: Start, controls: Controls) -> None:
        self._signs: list[Sign] = []
        if not start.steps:
            return
        screen = start.screens[0]
        self._showings = [screen.pictures, explorer.trial(SEED + 1, idle(start.wait), (), (0, 4, 9, 14))]
        keys = tuple(islice(random_play([k for k in controls.keys if k not in start.steps], 0), ticks(3)))
        self._opening = explorer.trial(SEED, start.script, keys, (4, 7, 10, 15, 20, 29))
        self._signs = signs.candidates(
            self._showings, screen.picture, screen.texts, words.STARTING, self._opening[1:4]
        )

    def best(self, games: Sequence[Played] = ()) -> Sign | None:
        if not self._signs:
            return None
        play = [self._opening, *(game.unbroken for game in games)]
        return next(iter(signs.ranked(self._signs, self._showings, play)), None)


@dataclass(frozen=True)
class End:
    sign: Sign | None = None
    returns: bool = False
    """A lost game goes back to the start screen."""
    still_seconds: float | None = None
    """With no sign, a game is over once its picture has stood still for this long."""
    texts: list[Text] = field(default_factory=list)
    by_page: bool = False
    """The page ends a game by an alert or a reload, which every stage notices by itself."""

    @property
    def is_found(self) -> bool:
        return bool(self.sign or self.returns or self.still_seconds or self.by_page)


def find_end(
    explorer: Explorer, recogniser: Recogniser, player: RandomPlayer, games: Sequence[Played]
) -> End:
    returns = any(game.ending == "start" for game in games)
    ended = [game for game in games if game.ending not in (None, "start", "page")]
    if not ended:
        return End(returns=returns, by_page=any(game.ending == "page" for game in games))
    # A game may stop in more than one way, so those that a text ended are preferred.
    ended = [game for game in ended if game.ending == "banner"] or ended
    showings = [game.last(HELD_SECONDS) for game in ended]
    picture = ended[0].pictures[-1]
    texts = recogniser.find(picture)
    openings = [each for game in games for each in game.pictures[:4]]
    found = signs.candidates(showings, picture, texts, words.ENDING, openings)
    play = [
        game.unbroken if not game.may_restart_until else game.pictures[:2] + game.unbroken for game in games
    ]
    shortest = min(ended, key=lambda game: len(game.script))
    still = None
    if player.runs_by_itself and all(game.ending == "still" for game in ended):
        still = min(
            max(_longest_pause(explorer, game) for game in games) + HELD_SECONDS, player.still_seconds
        )
    for sign in signs.ranked(found, showings, play)[:_MOST_TESTED]:
        # Games that simply stop may share a picture by chance, such as an enemy at the bottom.
        if still and not sign.text:
            continue
        # Something that is merely late, such as the last life, comes while the controls still act.
        if sign.is_telling or not player.has_effect(shortest, onset(shortest, sign)):
            return End(sign, returns, None if sign.is_telling else still, texts)
    return End(None, returns, still, texts)


def onset(game: Played, sign: Sign) -> int:
    """Return the tick from which a sign stays on."""
    pairs = zip(game.looks, game.pictures, strict=True)
    off = max((tick for tick, picture in pairs if not sign.is_on(picture)), default=-1)
    return next((tick for tick in game.looks if tick > off), game.looks[-1]) + 1


def play_frames(explorer: Explorer, game: Played, shown: Sequence[Sign]) -> list[int]:
    """Return which of a game's pictures show play, and none of the signs."""
    count = len(game.pictures)
    while game.ending == "still" and count > 1 and not explorer.differ(*game.pictures[count - 2 : count]):
        count -= 1
    return [index for index in range(count) if not any(sign.is_on(game.pictures[index]) for sign in shown)]


def _longest_pause(explorer: Explorer, game: Played) -> float:
    """Return the longest time for which the picture stood still, and then moved again."""
    longest, since = 0, game.looks[0]
    for (before, tick), pictures in zip(pairwise(game.looks), pairwise(game.pictures), strict=True):
        if explorer.differ(*pictures):
            longest, since = max(longest, before - since), tick
    return longest / ticks(1)


def find_restart(explorer: Explorer, start: Start, end: End, games: Sequence[Played]) -> Control | None:
    """Return the input that leaves the ending, if one is found. Otherwise the page has to be reloaded."""
    sign = end.sign
    ended = [game for game in games if sign and sign.is_on(game.pictures[-1])]
    if not (sign and ended):
        return None
    game = min(ended, key=lambda each: len(each.script))
    before = game.before + tuple(game.script[: onset(game, sign)]) + idle(RESTART_SECONDS)
    explorer.begin(game.seed, before)
    layout = explorer.layout()
    buttons = [t for t in end.texts if t.says(words.AGAIN) and not t.says(words.LEAVING)]
    clicks = [point for text in buttons if layout.may_click(point := boxes.centre(text.box))]
    keys = [*words.named_keys(end.texts), "space", "enter", "r"]

    def after(seconds: float) -> Pixels:
        for state in idle(seconds):
            explorer.hold(state)
        return explorer.look()

    if not sign.is_on(after(0)):
        return None
    for control in dict.fromkeys([*start.steps[-1:], *keys, *clicks]):
        for state in tap(control):
            explorer.hold(state)
        if not sign.is_on(after(0.6)):
            # The banner may have gone by itself meanwhile, so the control is tried again on its own.
            alone, without = (explorer.trial(game.seed, before, s, (8,))[0] for s in (tap(control), ()))
            return control if not sign.is_on(alone) and sign.is_on(without) else None
    return None


def find_spare_key(
    explorer: Explorer, keys: Sequence[str], sign: Sign | None, games: Sequence[Played]
) -> str | None:
    """Return a key with no effect, if one of `keys` restarts a game in the moment that its sign appears."""
    ended = [game for game in games if sign and sign.is_on(game.pictures[-1])]
    if not (keys and sign and ended):
        return None
    game = min(ended, key=lambda each: len(each.script))
    seen = onset(game, sign)
    unseen = max((tick + 1 for tick in game.looks if tick + 1 < seen), default=0)
    before, between = game.before + tuple(game.script[:unseen]), tuple(game.script[unseen:seen])
    pictures = explorer.trial(game.seed, before, between, range(len(between)))
    before += between[: 1 + next((i for i, each in enumerate(pictures) if sign.is_on(each)), len(between))]
    if all(any(map(sign.is_on, explorer.trial(game.seed, before, tap(key), (3, 6)))) for key in keys):
        return None
    for spare in _SELDOM_USED_KEYS:
        if explorer.first_effect(game.seed, game.before, tap(spare), (3,)) is None:
            return None if any(_needs_repeats(explorer, game, key, spare) for key in keys) else spare
    return None


def _needs_repeats(explorer: Explorer, game: Played, key: str, spare: str) -> bool:
    """Return whether holding a key goes on acting only by its repeats, as with some games' rapid fire."""
    repeating = (InputState.holding(key),) * ticks(2)
    steady = (repeating[0], InputState.holding(key, spare), *repeating[2:])

    def goes_on_acting(script: Script) -> bool:
        return explorer.first_effect(game.seed, game.before, script, (9, 14, 19), steady[:5]) is not None

    return goes_on_acting(repeating) and not goes_on_acting(steady)
