"""Check that a calibration works, from finding its game to restarting it."""

import contextlib
import logging
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from screenbot.doctor import phases, readings
from screenbot.doctor.finding import Finding
from screenbot.doctor.glyphs import check_glyphs
from screenbot.doctor.score import check_score
from screenbot.doctor.trials import Trials
from screenbot.env.episode import Episode, Limits
from screenbot.env.stage_choice import UNATTENDED_STAGE
from screenbot.spec.errors import EpisodeInterruptedError, StageLostError, require_positive
from screenbot.spec.launch import Launch, LaunchOptions
from screenbot.spec.protocols import Needs
from screenbot.stages.factory import open_stage
from screenbot.stages.launch import make_launch
from screenbot.stages.stepped.stage import NotSteppableError, SteppedStage, UnseenError
from screenbot.store.failures import save_failure
from screenbot.store.games import find_game, load_game

log = logging.getLogger(__name__)

_LONGEST_SECONDS = 60
# Sensors are checked over this many seconds of random play.
_ENOUGH_SECONDS = 20
_USUAL_GAMES = 4
_MOST_GAMES = 8
_TIMED_SECONDS = 5
_PICTURED_SECONDS = 1
_SETTLING_SECONDS = 1


def check_game(
    game: str | Path,
    options: LaunchOptions,
    seconds: float | None = None,
) -> Iterator[Finding]:
    """Yield each check's finding. The default stage is stepped, or live if the page cannot be stepped."""
    require_positive(seconds=seconds)
    longest = seconds or _LONGEST_SECONDS
    launch = make_launch(options, "stepped", muted=True)
    try:
        yield from _check_on(game, launch, longest)
    except UnseenError as error:
        yield Finding("found", "failed", f"{error.cause}. Check --source too", "find")
    except NotSteppableError as error:
        if options.get("stage"):
            yield Finding("stepping", "failed", f"{error.cause}. Use --stage {UNATTENDED_STAGE}")
            return
        yield Finding("stepping", "warning", f"{error.cause}, so it trains live. Trying it live")
        yield from _check_on(game, launch.model_copy(update={"stage": UNATTENDED_STAGE}), longest)


def _check_on(reference: str | Path, launch: Launch, longest: float) -> Iterator[Finding]:
    game = load_game(reference)
    log.info("Opening %s on the %s stage.", game.name, launch.stage)
    with open_stage(game.page, launch) as stage:
        trials = Trials(game, stage)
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
        if launch.stage == "screen":
            yield from check_glyphs(game, find_game(reference), stage)
            trials = Trials(load_game(reference), stage)  # This loads any newly learnt glyphs.
        try:
            yield from _check_play(trials, longest)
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
    log.info("Trying each button.")
    yield from (_with_picture_of_play(trials, each) for each in readings.check_keys(trials))
    log.info("Playing random input until the game ends, for at most %g s.", longest)
    endings = _play_to_an_end(trials, longest)
    played = trials.played[-1].seconds
    for seed in range(2, _MOST_GAMES + 1):
        is_short = seed <= _USUAL_GAMES and played < min(_ENOUGH_SECONDS, longest)
        if is_short or _has_unread_sensor(trials):
            log.info("Playing game %d, to check the sensors.", seed)
            played += trials.play(trials.random_keys(seed), seed, min(_ENOUGH_SECONDS, longest)).seconds
    steps = [step for trial in trials.played for step in trial.steps]
    yield from (
        _with_picture_of_play(trials, each) for each in readings.check_sensors(trials.calibration, steps)
    )
    log.info("Checking the score.")
    yield _with_picture_of_play(trials, check_score(trials, steps))
    yield from endings
    troubled = next((each for each in trials.played if each.trouble), None)
    if troubled and endings[0].verdict != "failed":
        detail = f"{troubled.trouble} after {troubled.seconds:.1f} s of a game, which training would lose"
        yield Finding("plays", "failed", detail, "phases", troubled.picture)
    if isinstance(trials.stage, SteppedStage):
        log.info("Playing one seed twice.")
        yield readings.check_repeats(trials)
    yield _check_speed(trials)


def _has_unread_sensor(trials: Trials) -> bool:
    """Return whether a sensor has seen nothing yet. Random input may have lost before it could."""
    steps = [step for trial in trials.played for step in trial.steps]
    return any(each.verdict == "failed" for each in readings.check_sensors(trials.calibration, steps))


def _play_to_an_end(trials: Trials, longest: float) -> list[Finding]:
    """Check the ending and the restart. Some games end only with keys pressed, and some only without."""
    end = _with_picture(trials, phases.check_end(trials, trials.play(trials.random_keys(1), 1, longest)))
    if end.verdict == "warning":
        idle = trials.play(trials.no_keys(), 1, longest)
        # A game of turns waits for a move, so its still picture is not a missed ending.
        settled = idle.pictures[round(_SETTLING_SECONDS / trials.calibration.timing.decide_seconds) :]
        if idle.has_ended or len(set(settled)) > 1:
            end = _with_picture(trials, phases.check_end(trials, idle))
    return [end, _with_picture(trials, phases.check_restart(trials))] if end.verdict == "ok" else [end]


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
