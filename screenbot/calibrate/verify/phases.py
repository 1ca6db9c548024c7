"""Check that a game is found, starts, ends and restarts."""

import contextlib
from collections.abc import Collection
from dataclasses import replace

from screenbot.calibrate.patches import changed
from screenbot.calibrate.verify.finding import Finding
from screenbot.calibrate.verify.trials import Trial, Trials
from screenbot.env.episode import Episode
from screenbot.env.reset import GameResetter
from screenbot.sensors.reader import Reader, Reading
from screenbot.spec.calibration import Calibration, Game, PhaseRule
from screenbot.spec.errors import EpisodeInterruptedError
from screenbot.spec.geometry import View
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.protocols import NO_ACTION, Action, Frame
from screenbot.spec.sensors.state import ProbeSpec
from screenbot.spec.steps import Phase
from screenbot.stages.seated import StageWrapper
from screenbot.stages.stepped.stage import SEARCH_WAITS, SteppedStage
from screenbot.vision.images import sample
from screenbot.vision.locate import locate

_LOAD_SECONDS = 2
_STILL_SECONDS = 3
_KEY_SECONDS = 0.2
_SHORTEST_SECONDS = 0.3


def search_window(game: Game, stage: SteppedStage) -> View | None:
    """Return where the finders locate a newly loaded game. The stepped stage may not need them itself."""
    if not game.calibration.find:
        return None
    for seconds in SEARCH_WAITS:
        stage.step(NO_INPUT, seconds, ())
        if view := locate(game.page, stage.screenshot()):
            return view
    return None


def found_at(view: View) -> Finding:
    return Finding("found", "ok", "at {}, {}, {}x{}".format(*view.region))


def check_finders(game: Game, stage: SteppedStage, at_first: View | None, is_playing: bool) -> Finding:
    """Check that a live stage would find the game that the stepped stage shows."""
    if not game.calibration.find:  # The browsers that we open show it where `source.at` says.
        return found_at(stage.view)
    picture, view = stage.screenshot(), at_first
    if view and view.provisional and is_playing:
        view = locate(game.page, picture)
    if not view or (view.provisional and is_playing):
        when = "once it has started" if at_first else "in a picture of its page"
        return Finding("found", "failed", f"no finder sees it {when}, so it cannot be played live", "find")
    reader = Reader(game)
    plan = reader.plan(phase=True)
    frame = Frame(0, {area: sample(picture, view, area) for area in plan.areas})
    if is_playing and reader.read(frame, plan).phase != "playing":
        detail = f"{found_at(view).detail}, but the game in play is not recognised there"
        return Finding("found", "failed", detail, "find")
    return found_at(view)


def check_start(trials: Trials, check: str = "starts") -> Finding:
    # With no press a bird may fall at once, and with every press a snake may hit a wall.
    tries = enumerate((NO_ACTION, Action(frozenset(trials.calibration.actions))))
    try:
        is_too_late = all(_is_lost_at_once(trials, seed, action) for seed, action in tries)
    except EpisodeInterruptedError:
        return replace(_why_no_start(trials), check=check)
    if is_too_late:
        detail = f"each game is over within {_SHORTEST_SECONDS:g} s, so its start waits too long"
        return Finding(check, "failed", detail, "steps.start")
    return Finding(check, "ok", "the phase becomes playing")


def _is_lost_at_once(trials: Trials, seed: int, action: Action) -> bool:
    episode = trials.episode
    episode.reset(seed)
    if trials.stage.realtime:  # A busy machine may be late for a short game.
        return False
    while not episode.end and episode.time < _SHORTEST_SECONDS:
        episode.step(action)
    return episode.end == "over"


def _why_no_start(trials: Trials) -> Finding:
    calibration = trials.calibration
    trials.stage.reload()
    if not (reading := trials.read_phase(_LOAD_SECONDS)).phase:
        has_ready = any(rule.phase == "ready" for rule in calibration.phases)
        wanted: Phase = "ready" if has_ready else "playing"
        return _unmatched("starts", "no phase matches the loaded page", calibration, reading, [wanted])
    # Treating every unknown phase as play shows whether the steps work, and what the probes then read.
    lenient = calibration.model_copy(update={"phases": (*calibration.phases, PhaseRule(phase="playing"))})
    with contextlib.suppress(EpisodeInterruptedError):
        Episode(replace(trials.game, calibration=lenient), trials.stage).reset(seed=0)
    if (reading := trials.read_phase()).phase == "ready":
        return Finding(
            "starts",
            "failed",
            "it stays ready after its steps: they fail, or its probe never goes off",
            "steps.start",
        )
    if reading.phase in ("waiting", "over", "won"):
        detail = f"a new game is taken for {reading.phase}"
        return Finding("starts", "failed", detail, rule_field(calibration, reading))
    return _unmatched("starts", "playing does not match after its steps", calibration, reading, ["playing"])


def check_end(trials: Trials, last: Trial) -> Finding:
    """Check that the game's ending was detected. `last` must be the most recent trial."""
    calibration, when = trials.calibration, f"after {last.seconds:.1f} s"
    if last.has_ended:
        return Finding("ends", "ok", f"{last.end} {when}")
    reading = trials.read_phase()
    steps = max(2, round(_STILL_SECONDS / calibration.timing.decide_seconds))
    if reading.phase is None:
        what = f"no phase matches {when}"
    elif last.trouble:
        what = f"{last.trouble} {when}, with no ending seen"
    elif last.stands_still(steps):
        what = f"the picture stands still {when}, with no ending seen"
    else:
        detail = f"not seen to within {last.seconds:.0f} s. If it did end, its phases missed that"
        return Finding("ends", "warning", f"{detail}; if not, give a longer --seconds", "phases")
    return _unmatched("ends", what, calibration, reading, ["over", "won"])


def check_restart(trials: Trials) -> Finding:
    """Check that the restart steps lead to a new game. A game must have just ended."""
    is_on_ending, ending = trials.episode.reading.phase in ("over", "won"), trials.overview()
    restart = _take_restart(trials)
    is_vouched = restart.verdict != "ok" or trials.has_reloaded or not is_on_ending
    if is_vouched or changed(ending, trials.overview(_KEY_SECONDS)).any():
        return restart
    return Finding(
        "restarts", "failed", "its steps leave the picture of the ending as it is", "steps.restart"
    )


def _take_restart(trials: Trials) -> Finding:
    calibration = trials.calibration
    has_left = trials.episode.reading.phase in ("ready", "playing")
    trials.has_reloaded = bool(trials.episode.frame.ended) or not (has_left or calibration.steps.restart)
    if trials.episode.frame.ended:
        return check_start(trials, "restarts")
    # A key that was on its way may have started the next game.
    if "playing" in (trials.episode.reading.phase, trials.read_phase(_KEY_SECONDS).phase):
        return Finding("restarts", "ok", "by itself, or by a control")
    if trials.has_reloaded:
        if calibration.timing.reloadable:
            return Finding("restarts", "ok", "by reloading the page, as there are no steps for it")
        detail = "with no steps for it and no page to reload, the game must restart by itself"
        return Finding("restarts", "warning", detail, "steps.restart")
    try:
        GameResetter(trials.game, _NeverReloaded(trials.stage), trials.episode.reader).new_game(seed=0)
    except EpisodeInterruptedError:
        detail = f"its steps lead to {trials.read_phase().phase or 'no known phase'}, and not to a new game"
        return Finding("restarts", "failed", detail, "steps.start" if has_left else "steps.restart")
    return Finding("restarts", "ok", "as it starts" if has_left else "by its steps")


class _NeverReloaded(StageWrapper):
    """Wraps a stage so that only the game's own steps can restart it."""

    def reset(self, seed: int) -> bool:
        return False

    def reload(self) -> bool:
        raise EpisodeInterruptedError("it needs a reload")


def rule_field(calibration: Calibration, reading: Reading) -> str:
    """Return the field of the first active probe of the phase that was read."""
    probes = (probe for rule in calibration.phases if rule.phase == reading.phase for probe in rule.probes)
    return next((f"sensors.{probe}" for probe in probes if reading.values.get(f"{probe}.on")), "phases")


def _unmatched(
    check: str, what: str, calibration: Calibration, reading: Reading, wanted: Collection[Phase]
) -> Finding:
    """Return a failure that names the probes which keep the wanted phases from matching."""
    complaints = {}
    for rule in calibration.phases:
        for name in rule.probes if rule.phase in wanted else ():
            if isinstance(probe := calibration.sensors[name], ProbeSpec) and not reading.values[f"{name}.on"]:
                level, (low, high) = reading.values[f"{name}.level"], probe.between
                complaints[f"sensors.{name}"] = (
                    f"{rule.phase} needs {name} at {low:g} to {high:g}, and it is at {level:.2f}"
                )
    return Finding(check, "failed", "; ".join([what, *complaints.values()]), next(iter(complaints), "phases"))
