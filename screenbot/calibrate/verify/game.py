"""Check that a calibration works, from finding its game to restarting it."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

from screenbot.calibrate.explore.explorer import STEADY_DELAY_MS
from screenbot.calibrate.patches import changed
from screenbot.calibrate.verify import phases, readings
from screenbot.calibrate.verify.endings import check_ending
from screenbot.calibrate.verify.finding import Finding
from screenbot.calibrate.verify.score import check_score
from screenbot.calibrate.verify.trials import FIRST_SEED, Trial, Trials
from screenbot.env.episode import Episode, Limits
from screenbot.spec.calibration import Game
from screenbot.spec.errors import EpisodeInterruptedError, StageLostError
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import Action, Needs, Stage
from screenbot.stages.factory import open_stage
from screenbot.stages.stepped.stage import SteppedStage
from screenbot.store.failures import save_failure

log = logging.getLogger(__name__)

_LONGEST_SECONDS = 60
# Sensors are checked over this many seconds of random play.
_ENOUGH_SECONDS = 20
_USUAL_GAMES = 4
_MOST_GAMES = 8
_TIMED_SECONDS = 5
_PICTURED_SECONDS = 1


def check_game(
    game: Game,
    launch: Launch,
    seconds: float | None = None,
    give_up_at: float = math.inf,
    after_start: Callable[[Stage], Generator[Finding, None, Game]] | None = None,
) -> Iterator[Finding]:
    """Yield each check's finding. A game lasts `seconds` at most, and is cut short after `give_up_at`."""
    with open_stage(replace(game.page, delay_ms=STEADY_DELAY_MS, lag_ms=0), launch) as stage:
        trials = Trials(game, stage, give_up_at)
        if isinstance(stage, SteppedStage):
            at_first = phases.search_window(game, stage)
            start = _with_picture(trials, phases.check_start(trials))
            found = phases.check_finders(game, stage, at_first, is_playing=start.verdict == "ok")
            if found.verdict == "failed":
                found = replace(found, picture=save_failure(game.name, "doctor-found", stage.screenshot()))
            stage.check_clock()
            yield found
        else:
            yield phases.found_at(stage.view)
            start = _with_picture(trials, phases.check_start(trials))
        yield start
        if start.verdict != "ok":
            return
        if after_start:
            game = yield from after_start(stage)
            trials = Trials(game, stage, give_up_at)
        try:
            yield from _check_play(trials, seconds or _LONGEST_SECONDS)
        except EpisodeInterruptedError as cause:
            detail = f"only some of the time: {cause}"
            yield _with_picture(trials, Finding("starts", "failed", detail, "steps"))
        except StageLostError as cause:
            yield Finding("plays", "failed", str(cause).removesuffix("."))


def _with_picture(trials: Trials, finding: Finding) -> Finding:
    """Add to a failure the picture of the game as it is now."""
    if finding.verdict != "failed" or finding.picture:
        return finding
    return replace(finding, picture=trials.episode.save_failure(f"doctor-{finding.check}"))


def _with_picture_of_play(trials: Trials, finding: Finding) -> Finding:
    """Add to a failure a picture from early in a new game, where the sensors have something to read."""
    if finding.verdict == "failed" and not finding.picture:
        with contextlib.suppress(EpisodeInterruptedError):
            trials.play(trials.random_keys(1), 1, _PICTURED_SECONDS)
    return _with_picture(trials, finding)


def _check_play(trials: Trials, longest: float) -> Iterator[Finding]:
    log.debug("Trying each button.")
    yield from (_with_picture_of_play(trials, each) for each in readings.check_keys(trials))
    log.debug("Playing random input until the game ends, for at most %g s.", longest)
    games, endings = _play_games(trials, longest)
    steps = [step for trial in trials.played for step in trial.steps]
    yield from (
        _with_picture_of_play(trials, each) for each in readings.check_sensors(trials.calibration, steps)
    )
    yield _with_picture_of_play(trials, check_score(trials, games))
    yield from endings
    troubled = next((each for each in trials.played if each.trouble), None)
    if troubled and endings[0].verdict != "failed":
        detail = f"{troubled.trouble} after {troubled.seconds:.1f} s of a game, which training would lose"
        yield Finding("plays", "failed", detail, "phases", troubled.picture)
    if isinstance(trials.stage, SteppedStage):
        yield readings.check_repeats(trials)
    yield _check_speed(trials)


def _play_games(trials: Trials, longest: float) -> tuple[list[Trial], list[Finding]]:
    """Play a few games to their ends. Return them, and for each check of an ending its worst finding."""
    games: list[Trial] = []
    findings: list[Finding] = []

    def play(actions: Iterator[Action], seed: int, seconds: float, *, must_move: bool = False) -> None:
        games.append(game := trials.play(actions, seed, seconds))
        # A game of turns waits for a move, so its still picture is not a missed ending.
        if game.has_ended or not (must_move and _is_at_rest(trials, game)):
            findings.append(_with_picture(trials, phases.check_end(trials, game)))
        if game.has_ended:
            findings.extend(_with_picture(trials, each) for each in check_ending(trials, game))

    play(trials.random_keys(FIRST_SEED), FIRST_SEED, longest)
    if findings[0].verdict == "warning" and time.monotonic() < trials.give_up_at:
        play(
            trials.no_keys(), FIRST_SEED, longest, must_move=True
        )  # Some games end only with no key pressed.
    # Live games take real time, so further ones are played only for what is missing.
    least_games = 1 if trials.stage.realtime and not trials.calibration.observations else _USUAL_GAMES
    for number in range(1, _MOST_GAMES):
        played = sum(game.seconds for game in games)
        is_short = number < least_games and played < min(_ENOUGH_SECONDS, longest)
        lacks_points = (
            number < _USUAL_GAMES and played < longest and not any(game.has_scored for game in games)
        )
        if time.monotonic() < trials.give_up_at and (is_short or lacks_points or _has_unread_sensor(trials)):
            play(trials.random_keys(FIRST_SEED + number), FIRST_SEED + number, min(_ENOUGH_SECONDS, longest))
    # One game that ends shows that an ending is seen, though others outlast their time.
    order = ("warning", "ok", "failed")
    worst: dict[str, Finding] = {}
    for each in findings:
        if each.check not in worst or order.index(each.verdict) > order.index(worst[each.check].verdict):
            worst[each.check] = each
    return games, [worst[check] for check in ("ends", "over", "restarts", "resets") if check in worst]


def _is_at_rest(trials: Trials, game: Trial) -> bool:
    """Return whether a game with no input ends as it began."""
    opening = trials.played[0].pictures if trials.played[0].seconds < game.seconds else game.pictures
    settled = opening[trials.steps_in(1) :][:1]
    return bool(settled and game.pictures) and not changed(settled[0], game.pictures[-1]).any()


def _has_unread_sensor(trials: Trials) -> bool:
    """Return whether a sensor has seen nothing yet. Random input may have lost before it could."""
    steps = [step for trial in trials.played for step in trial.steps]
    return any(each.verdict == "failed" for each in readings.check_sensors(trials.calibration, steps))


def _check_speed(trials: Trials) -> Finding:
    """Measure the speed of play with only the sensors that training reads."""
    stage, needs = trials.stage, Needs.of(readings.trained_inputs(trials.calibration)[1])
    episode, actions = Episode(trials.game, stage, needs), trials.random_keys(1)
    episode.reset(1, Limits(min(_TIMED_SECONDS, max(each.seconds for each in trials.played) / 2)))
    began, steps = time.perf_counter(), 0
    screenshots = stage.pixel_reader.screenshots if isinstance(stage, SteppedStage) else 0
    while not episode.end:
        episode.step(next(actions))
        steps += 1
    taken = time.perf_counter() - began
    if isinstance(stage, SteppedStage):
        by_screenshot = stage.pixel_reader.screenshots - screenshots > steps / 2
        why = ", as it takes a screenshot for each frame" * by_screenshot
        return Finding("speed", "ok", f"{episode.time / taken:.1f} times real time{why}")
    if "slow" in episode.record().symptoms:
        detail = f"only {steps / taken:.0f} frames a second. Close other programs, or decide less often"
        return Finding("speed", "warning", detail, "timing.decide_seconds")
    return Finding("speed", "ok", f"{steps / taken:.0f} frames a second")
