"""Check that keys have an effect, sensors vary, the score is read and stepped games repeat."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from screenbot.doctor.finding import Finding, Verdict
from screenbot.doctor.trials import Trial, Trials
from screenbot.policies.network import scaled
from screenbot.spec.calibration import Calibration
from screenbot.spec.network import Input
from screenbot.spec.protocols import Values

_KEY_SECONDS = 2
# A click may have to meet a target that comes and goes.
_AIMING_SECONDS = 8
_REPEAT_SECONDS = 10
# A button has an effect if it changes a game this many times more than chance does.
_ABOVE_CHANCE = 2
_LEAST_SCORE_SHARE = 0.6


def check_repeats(trials: Trials) -> Finding:
    first, _, again = (trials.play(trials.random_keys(seed), seed, _REPEAT_SECONDS) for seed in (1, 2, 1))
    if first.steps == again.steps:
        return Finding("repeats", "ok", f"one seed gave the same {len(first.steps)} looks twice")
    pairs = enumerate(zip(first.steps, again.steps, strict=False), start=1)
    number, changed = next(
        ((number, set(one.items()) ^ set(other.items())) for number, (one, other) in pairs if one != other),
        (min(len(first.steps), len(again.steps)), {("the ending", 0.0)}),
    )
    detail = (
        f"one seed gave two games, apart from look {number} on in {min(changed)[0]}. The page has a clock or "
        "chance that cannot be stepped, so training works but cannot be repeated"
    )
    return Finding("repeats", "warning", detail)


def check_keys(trials: Trials) -> Iterator[Finding]:
    """Compare a game in which one button is tapped with the same game without input."""
    calibration, player = trials.calibration, trials.calibration.player
    seconds = _AIMING_SECONDS if calibration.pointer else _KEY_SECONDS
    alone, again = (trials.play(trials.no_keys(), 0, seconds) for _ in range(2))
    is_exact = alone.pictures == again.pictures
    if not (is_exact or player):
        yield Finding(
            "keys", "warning", "no two games are alike, so it takes a value that they move", "player"
        )
        return
    chance = _ABOVE_CHANCE * _distance(alone, again, player)
    tapped = {name: trials.play(trials.tapping(name), 0, seconds) for name in calibration.actions}
    moving = [name for name, trial in tapped.items() if _distance(alone, trial, player) > chance]
    showing = [name for name, trial in tapped.items() if is_exact and trial.pictures != alone.pictures]
    idle = [name for name in tapped if name not in moving + showing]
    # One button may well do nothing so early in a game, but not all of them.
    verdict: Verdict = "warning" if moving or showing else "failed"
    for name in idle:
        seen = "the picture" if is_exact else player
        detail = f"{name} did not change {seen} in a game's first {seconds} s"
        yield Finding("keys", verdict, detail, f"buttons.{name}")
    if player and showing and not moving:
        yield Finding("keys", "warning", f"they change the picture, but not {player}", "player")
    elif not idle:
        yield Finding("keys", "ok", f"each of {', '.join(tapped)} has an effect")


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
        return Finding("score", "failed", f"{score} was never read", field)
    if share < _LEAST_SCORE_SHARE:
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
