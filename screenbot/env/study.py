"""Collects the play from which a model is fitted: random games, and a person's recorded ones."""

import contextlib
import hashlib
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path

from screenbot.env.episode import Limits
from screenbot.env.replay import recorded_rollout
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.base import Box
from screenbot.spec.calibration import Calibration, Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.geometry import Area
from screenbot.spec.policies import PolicySpec, RandomSpec
from screenbot.spec.rollout import Rollout
from screenbot.store.files import read_model, write_model
from screenbot.store.genomes import random_genome
from screenbot.store.recordings import Recording
from screenbot.world.objects.fit import Vision, fit_vision
from screenbot.world.objects.pointing import Mouse
from screenbot.world.objects.scenery import fit_scenery

Film = Callable[[PolicySpec], list[Rollout]]
"""Lets a policy play a little, and returns that play."""

DECIDE_SECONDS = 1 / 30
_DYING_STEPS = 45
_LEAST_STEERING_KEYS = 2


class Amount(NamedTuple):
    """How much play to film."""

    steps: int
    games: int
    """The most games that those may take."""
    seconds: float
    """The time limit of one game."""
    live_share: float = 1
    """The most of a live run's minutes that it may take. Starting a game can take longer than playing it."""

    def taken_from(self, games: Iterable[Rollout | None]) -> list[Rollout]:
        """Return the first games, until there are enough steps. No more are asked for."""
        rollouts, steps = [], 0
        for rollout in filter(None, games):
            rollouts.append(rollout)
            # The last moments of a lost game tell little, so where games are short, more steps are needed.
            dying_steps = min(len(rollout) // 3, _DYING_STEPS) if rollout.terminated else 0
            steps += len(rollout) - dying_steps
            if steps >= self.steps:
                break
        return rollouts


STUDY = Amount(steps=2400, games=60, seconds=15, live_share=0.25)
OWN_PLAY = Amount(steps=1200, games=8, seconds=40, live_share=0.1)

_PIXELS, _FINE_PIXELS = 60_000, 160_000
_MOST_SCORE_SHARE = 0.05
_DIGITS_REACH = 0.7
"""Two digits reach this many times the box's height to each side."""
_MOST_RECORDED_STEPS = 3600


def study_area(calibration: Calibration, is_fine: bool = False) -> Area:
    """Return the whole game, thinned to a size that can be read at every step."""
    step = math.ceil(math.sqrt(math.prod(calibration.size) / (_FINE_PIXELS if is_fine else _PIXELS)))
    return Area(0, 0, *calibration.size, step, step, colour=True, exact=True)


def mouse_of(calibration: Calibration, area: Area) -> Mouse:
    return Mouse(area.step_x, calibration.actions.index(calibration.click) if calibration.click else None)


def score_cells(calibration: Calibration, area: Area) -> Box | None:
    """Return the cells of the score's box. Of one that play must pass through, return the digits' part."""
    sensor = calibration.sensors.get((calibration.score or "").partition(".")[0])
    box, most_pixels = getattr(sensor, "area", None), _MOST_SCORE_SHARE * math.prod(calibration.size)
    if box and box[2] * box[3] > most_pixels and (middle := getattr(sensor, "x", None)):
        reach = min(_DIGITS_REACH * box[3], most_pixels / box[3] / 2, middle)
        box = round(middle - reach), box[1], int(2 * reach), box[3]
    if not box or box[2] * box[3] > most_pixels:
        return None
    left, top = (math.ceil(side / area.step_x) for side in box[:2])
    right = min(math.ceil((box[0] + box[2]) / area.step_x), area.columns)
    bottom = min(math.ceil((box[1] + box[3]) / area.step_y), area.rows)
    return (left, top, right - left, bottom - top) if right > left and bottom > top else None


def random_players(calibration: Calibration) -> list[RandomSpec]:
    """Return three styles in turn: single taps, long presses, and bursts of taps.

    Where keys and the pointer may both steer, each would hide what the other does. So every other game is
    played with the keys alone.
    """
    styles = (
        RandomSpec(hold_seconds=(0.05, 0.1), rest_seconds=(0.25, 0.6), repeat_chance=0.5),
        RandomSpec(hold_seconds=(0.1, 0.9), rest_seconds=(0.03, 0.6)),
        RandomSpec(hold_seconds=(0.05, 0.1), rest_seconds=(0.05, 0.25), repeat_chance=0.75),
    )
    players = [each.model_copy(update={"decide_seconds": DECIDE_SECONDS}) for each in styles]
    players = list(itertools.islice(itertools.cycle(players), STUDY.games))
    keys = tuple(name for name in calibration.actions if name != calibration.click)
    if calibration.pointer and len(keys) >= _LEAST_STEERING_KEYS:
        players[1::2] = [
            each.model_copy(update={"only": keys, "moves_pointer": False}) for each in players[1::2]
        ]
    return players


def sweeping_player(actions: Sequence[str]) -> RandomSpec:
    """Return a player that taps one of some actions many times in a row, and so reaches the walls."""
    return RandomSpec(
        hold_seconds=(0.05, 0.07),
        rest_seconds=(0.05, 0.07),
        only=tuple(actions),
        repeat_chance=0.9,
        decide_seconds=DECIDE_SECONDS,
    )


def shown_rollouts(game: Game, recordings: Sequence[Recording], area: Area) -> list[Rollout]:
    """Return the first minutes of a person's play."""
    rollouts, steps_left = [], _MOST_RECORDED_STEPS
    for episode in (each for recording in recordings for each in recording.episodes):
        if steps_left > 0 and (rollout := recorded_rollout(game, episode, area, steps_left)):
            rollouts.append(rollout)
            steps_left -= len(rollout)
    return rollouts


def studied_vision(runner: EpisodeRunner) -> Vision:
    """Return how to read a game's objects. That is fitted once for a calibration, and kept in the cache.

    Several processes may ask at once, as in a vector environment, and all get the same answer.
    """
    game, area = runner.game, study_area(runner.game.calibration)
    described = game.calibration.model_dump_json(include={"size", "source", "steps", "buttons"})
    key = hashlib.sha256(f"{version('screenbot')} {described} {runner.launch.source}".encode()).hexdigest()[
        :32
    ]
    path = user_cache_path("screenbot", ensure_exists=True) / "objects" / f"{key}.json"
    with FileLock(path.with_suffix(".lock")):
        with contextlib.suppress(BadInputError):
            return read_model(Vision, path)

        def film(seed: int, player: PolicySpec) -> Rollout | None:
            genome = random_genome(game).model_copy(update={"controller": player})
            runner.play_through(genome, seed, Limits(STUDY.seconds))
            return runner.rollout

        runner.filmed_area = area
        rollouts = STUDY.taken_from(itertools.starmap(film, enumerate(random_players(game.calibration))))
        runner.filmed_area = None
        scenery = fit_scenery(rollouts, score_cells(game.calibration, area))
        vision = fit_vision(scenery, rollouts, mouse_of(game.calibration, area), DECIDE_SECONDS)
        write_model(path, vision)
        return vision
