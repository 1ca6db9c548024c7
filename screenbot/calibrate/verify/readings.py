"""Check that keys have an effect, sensors vary, the score is read and stepped games repeat."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from screenbot.calibrate.patches import changed
from screenbot.calibrate.verify.finding import Finding, Verdict
from screenbot.calibrate.verify.trials import FIRST_SEED, Trial, Trials
from screenbot.policies.network import scaled
from screenbot.spec.calibration import Calibration
from screenbot.spec.network import Input
from screenbot.spec.protocols import Mask, Values
from screenbot.vision.masks import grown

_KEY_SECONDS = 2
# A click may have to meet a target that comes and goes.
_AIMING_SECONDS = 5
_FURTHER_GAMES, _FURTHER_SECONDS = 3, 8
_MOST_NOISE_SHARE = 0.5
_REPEAT_SECONDS = 5
# A button has an effect if it changes a game this many times more than chance does.
_ABOVE_CHANCE = 2
_LEAST_SCORE_SHARE = 0.6


def check_repeats(trials: Trials) -> Finding:
    seeds = FIRST_SEED, FIRST_SEED + 1, FIRST_SEED
    first, _, again = (trials.play(trials.random_keys(seed), seed, _REPEAT_SECONDS) for seed in seeds)
    if first.steps == again.steps:
        return Finding("repeats", "ok", f"one seed gave the same {len(first.steps)} looks twice")
    pairs = enumerate(zip(first.steps, again.steps, strict=False), start=1)
    number, unlike = next(
        ((number, set(one.items()) ^ set(other.items())) for number, (one, other) in pairs if one != other),
        (min(len(first.steps), len(again.steps)), {("the ending", 0.0)}),
    )
    detail = (
        f"one seed gave two games, apart from look {number} on in {min(unlike)[0]}. The page has a clock or "
        "chance that cannot be stepped, so training works but cannot be repeated"
    )
    return Finding("repeats", "warning", detail)


def check_keys(trials: Trials) -> Iterator[Finding]:
    """Compare a game in which one button is tapped with the same game without it."""
    calibration, player = trials.calibration, trials.calibration.player
    seconds = _AIMING_SECONDS if calibration.pointer and calibration.actions else _KEY_SECONDS
    untested = Finding(
        "keys",
        "warning",
        "they were not tested, as games do not repeat here. Name a value that they move",
        "player",
    )
    if trials.stage.realtime and not player:
        yield untested
        return
    alone, again = (trials.play(trials.no_keys(), FIRST_SEED, seconds) for _ in range(2))
    noise = grown(_difference(alone, again), 2)
    is_exact = not trials.stage.realtime and noise.mean() < _MOST_NOISE_SHARE
    if not (is_exact or player):
        yield untested
        return

    def shows(trial: Trial, baseline: Trial) -> bool:
        return is_exact and bool((_difference(baseline, trial) & ~noise).any())

    chance = _ABOVE_CHANCE * _distance(alone, again, player)
    tapped = {name: trials.play(trials.tapping(name), FIRST_SEED, seconds) for name in calibration.actions}
    moving = [name for name, trial in tapped.items() if _distance(alone, trial, player) > chance]
    showing = [name for name, trial in tapped.items() if shows(trial, alone)]
    idle = [name for name in tapped if name not in moving + showing]
    # A snake that heads right ignores Left and Right at first, and a runner in the air cannot jump.
    for seed in range(FIRST_SEED, FIRST_SEED + _FURTHER_GAMES) if is_exact and idle else ():
        baseline = trials.play(trials.in_turns(showing, None), seed, _FURTHER_SECONDS) if idle else alone
        idle = [
            name
            for name in idle
            if not shows(trials.play(trials.in_turns(showing, name), seed, _FURTHER_SECONDS), baseline)
        ]
    verdict: Verdict = "warning" if len(idle) < len(tapped) else "failed"
    for name in idle:
        seen = "the picture" if is_exact else player
        yield Finding(
            "keys", verdict, f"{name} did not change {seen} in a game's first seconds", f"buttons.{name}"
        )
    if not tapped and not shows(trials.play(trials.random_keys(FIRST_SEED), FIRST_SEED, seconds), alone):
        yield Finding("keys", "failed", "the pointer did not change the picture", "pointer")
    elif player and showing and not moving:
        yield Finding("keys", "warning", f"they change the picture, but not {player}", "player")
    elif not idle:
        yield Finding(
            "keys",
            "ok",
            f"each of {', '.join(tapped)} has an effect" if tapped else "the pointer has an effect",
        )


def _difference(one: Trial, other: Trial) -> Mask:
    """Return the pixels in which two short trials differ at any step."""
    return np.asarray(
        np.logical_or.reduce([changed(*pair) for pair in zip(one.pictures, other.pictures, strict=False)])
    )


def trained_inputs(calibration: Calibration) -> tuple[str, tuple[Input, ...]]:
    """Return the name and the inputs of the observation that training uses by default."""
    name = calibration.training.observation or next(iter(calibration.observations), "")
    return name, calibration.observations.get(name, ())


def check_sensors(calibration: Calibration, steps: Sequence[Values]) -> Iterator[Finding]:
    trained_on, inputs = trained_inputs(calibration)
    if not inputs:
        yield Finding("sensors", "ok", "there is no observation, so it is played blind")
        return
    by_sensor: dict[str, list[Input]] = {}
    for each in inputs:
        by_sensor.setdefault(each.value.partition(".")[0], []).append(each)
    # One value of a working sensor may stay constant until later in a game.
    silent = [own[0] for own in by_sensor.values() if not any(_informs(each, steps) for each in own)]
    faults = [_input_fault(calibration, trained_on, each, steps) for each in silent]
    varying = dict.fromkeys(each.value for each in inputs if _informs(each, steps))
    yield from faults or [Finding("sensors", "ok", f"{', '.join(varying)} varied")]


def check_score(calibration: Calibration, steps: Sequence[Values]) -> Finding:
    if not (score := calibration.score):
        return Finding("score", "ok", "it is the seconds survived")
    field, share = _source(calibration, score, steps), fmean(score in step for step in steps)
    if not (seen := _seen(score, steps)):
        if calibration.score_starts_hidden:
            return Finding("score", "warning", "it never showed, as random keys scored nothing", field)
        return Finding("score", "failed", f"{score} was never read", field)
    if share < _LEAST_SCORE_SHARE and not calibration.score_starts_hidden:
        return Finding("score", "warning", f"{score} was read on only {share:.0%} of looks", field)
    if len(seen) == 1:
        detail = f"it stayed {min(seen):g}. Unless random keys cannot score, it is misread"
        return Finding("score", "warning", detail, field)
    return Finding("score", "ok", f"from {min(seen):g} to {max(seen):g}, read on {share:.0%} of looks")


def _informs(given: Input, steps: Sequence[Values]) -> bool:
    """Return whether the input changes after it is scaled for a network."""
    first = scaled([given], steps[0])
    return any(scaled([given], step) != first for step in steps)


def _input_fault(
    calibration: Calibration, observation: str, given: Input, steps: Sequence[Values]
) -> Finding:
    field = _source(calibration, given.value, steps)
    if not (seen := _seen(given.value, steps)):
        return Finding("sensors", "failed", f"{given.value} was never read", field)
    if len(seen) == 1:
        return Finding("sensors", "warning", f"{given.value} stayed {min(seen):g}", field)
    low, high = given.range
    detail = (
        f"{given.value} ran from {min(seen):g} to {max(seen):g}, all outside its range of {low:g} to {high:g}"
    )
    return Finding("sensors", "warning", detail, f"observations.{observation}")


def _seen(value: str, steps: Sequence[Values]) -> set[float]:
    return {step[value] for step in steps if value in step}


def _source(calibration: Calibration, value: str, steps: Sequence[Values]) -> str:
    """Return the field of the value's sensor, or of an earlier sensor that never gave it an input."""
    name = value.partition(".")[0]
    lacking = (need for need in calibration.sensors[name].needs if not _seen(need, steps))
    return _source(calibration, need, steps) if (need := next(lacking, None)) else f"sensors.{name}"


def _distance(one: Trial, other: Trial, value: str | None) -> float:
    """Return the mean difference in a value between two trials, step by step."""
    pairs = zip(one.steps, other.steps, strict=False)
    return fmean([abs(a[value] - b[value]) for a, b in pairs if value and value in a and value in b] or [0])
