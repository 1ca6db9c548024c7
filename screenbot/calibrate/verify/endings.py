"""Checks that a game which is called over is over, that it restarts, and that its score then begins anew."""

import itertools
from collections.abc import Iterator

from screenbot.calibrate.verify import phases
from screenbot.calibrate.verify.finding import Finding
from screenbot.calibrate.verify.trials import Trial, Trials
from screenbot.spec.protocols import NO_ACTION, Action
from screenbot.spec.steps import Press

_TRYING_SECONDS = 4
_READING_SECONDS = 1.5


def check_ending(trials: Trials, last: Trial) -> Iterator[Finding]:
    """Yield the findings on the ending of the most recent trial, which the stage must still show."""
    over, is_left = _check_over(trials, last)
    yield over
    if over.verdict == "failed":
        return
    if is_left:
        yield Finding("restarts", "ok", "by itself, or by a control")
    else:
        restart = phases.check_restart(trials)
        yield restart
        if restart.verdict != "ok" or trials.has_reloaded:
            return
    if last.has_scored and (score := _next_score(trials)) is not None:
        if _is_kept(last, score):
            detail = f"it was still {score:g} after a restart, as a high score would be"
            yield Finding("resets", "failed", detail, "score")
        else:
            yield Finding("resets", "ok", f"from {last.score:g} to {score:g}, after a restart with no reload")


def _check_over(trials: Trials, last: Trial) -> tuple[Finding, bool]:
    """Use the controls on an ending. Return the finding, and whether a new game has begun meanwhile."""
    episode, calibration = trials.episode, trials.calibration
    if episode.frame.ended or episode.reading.phase not in ("over", "won"):
        return Finding("over", "ok", "the game leaves its ending by itself"), False
    field = phases.rule_field(calibration, episode.reading)
    restarting = {
        step.press
        for step in (*calibration.steps.restart, *calibration.steps.start)
        if isinstance(step, Press)
    }
    # What restarts the game is left for the next check.
    buttons = (
        {name for name in calibration.actions if isinstance(calibration.buttons[name], str)}
        - restarting
        - {"mouse"}
    )
    actions = (Action(each.buttons & buttons, each.pointer) for each in trials.random_keys(0))
    readings = list(trials.watch(actions, _TRYING_SECONDS))
    scores = [each.score for each in readings if each.score is not None]
    # A blinking sign is off for less than a second.
    has_left = all(each.phase == "playing" for each in readings[-trials.steps_in(1.2) :])
    if has_left and last.has_scored and scores and _is_kept(last, scores[-1]):
        detail = f"play went on from {scores[-1]:g} after what was taken for its ending"
        return Finding("over", "failed", detail, field), True
    if not has_left and last.score is not None and len({each for each in scores if each > last.score}) > 1:
        detail = f"the score rose from {last.score:g} to {max(scores):g} after what was taken for its ending"
        return Finding("over", "failed", detail, field), False
    return Finding("over", "ok", "no control continues it"), has_left


def _next_score(trials: Trials) -> float | None:
    readings = trials.watch(itertools.repeat(NO_ACTION), _READING_SECONDS)
    return min(
        (each.score for each in readings if each.score is not None and each.phase == "playing"), default=None
    )


def _is_kept(last: Trial, score: float) -> bool:
    return last.score is not None and score >= last.score
