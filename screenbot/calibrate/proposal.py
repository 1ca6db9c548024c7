"""Writes a fit as a calibration and verifies it. A part that fails gives way to the next candidate."""

import logging
import time
from dataclasses import dataclass, replace

from screenbot.calibrate.controls import ARROWS, WASD
from screenbot.calibrate.draft import Draft, Start, Table
from screenbot.calibrate.frame_log import Rectangle
from screenbot.calibrate.inference import Fit, Goal, Inference
from screenbot.calibrate.verify.finding import Finding
from screenbot.calibrate.verify.game import check_game
from screenbot.calibrate.writer import Writer
from screenbot.spec.launch import Launch

log = logging.getLogger(__name__)

_MOST_FITS = 3
_GAME_SECONDS = (30, 150)
# The checks need no quick decisions, and each look costs time.
_DECIDE_SECONDS = 0.125
_PART_OF_CHECK = {
    "starts": "start",
    "keys": "controls",
    "score": "score",
    "resets": "score",
    "ends": "ending",
    "over": "ending",
    "plays": "ending",
    "restarts": "restart",
}
_PARTS = ("region", "start", "controls", "score", "goal", "ending", "resume", "restart")


@dataclass(frozen=True)
class Proposal:
    fit: Fit
    draft: Draft
    writer: Writer
    checks: list[Finding]

    @property
    def failed(self) -> list[str]:
        return [each.check for each in self.checks if each.verdict == "failed"]

    @property
    def blamed_sign(self) -> Rectangle | None:
        """The area of an ending's sign that a check has seen in a game which was not over."""
        fields = (each.field for each in self.checks if each.verdict == "failed" and each.field)
        return next(filter(None, map(self.writer.ending_signs.get, fields)), None)

    @property
    def has_an_aim(self) -> bool:
        return bool(self.draft.get("score")) or self.fit.endings.exist

    @property
    def doubts(self) -> dict[str, str]:
        """A sentence for each part that is not verified."""
        fit, doubts = self.fit, dict[str, str]()
        for check in self.checks:
            if (
                check.verdict != "ok"
                and (part := _PART_OF_CHECK.get(check.check))
                and not self._is_excused(check)
            ):
                proposed = (
                    f"It may be {self.writer.found[part]}, but "
                    if part in self.writer.found
                    else "None was found: "
                )
                doubts.setdefault(part, f"{proposed}{check.detail}.")
        checked = {each.check for each in self.checks}
        for name in ("starts", "keys", "score", "ends", "restarts"):
            if name not in checked and (phrase := self.writer.found.get(_PART_OF_CHECK[name])):
                doubts.setdefault(_PART_OF_CHECK[name], f"It may be {phrase}, but that could not be checked.")
        if not self.draft.get("score"):
            doubts["score"] = "No score was found, so the time survived takes its place."
        if fit.rival and not self.writer.has_two_scores:
            rival = f"the one at {self.writer.place_of(fit.rival)} rises too, and no label tells them apart"
            doubts.setdefault("score", f"It may be {self.writer.found['score']}, but {rival}.")
        if not fit.endings.exist:
            doubts["ending"] = "No ending was seen, so games run to their time limit."
        elif not fit.endings.is_shown:
            doubts.setdefault(
                "ending",
                "Only the score's fall shows it, so a game lost with no points goes unnoticed.",
            )
        if not fit.goal:
            doubts["goal"] = (
                "Nothing says which way the score is better. Higher is assumed; if lower is, give --goal low."
            )
        return {part: doubts[part] for part in _PARTS if part in doubts}

    @property
    def found(self) -> dict[str, str]:
        """A phrase for each part that is verified."""
        found, doubts = self.writer.found, self.doubts
        return {part: found[part] for part in _PARTS if part in found and part not in doubts}

    @property
    def is_convincing(self) -> bool:
        """Whether to try no other start. What reacts to keys, but neither scores nor ends, may be a menu."""
        score, controls = self.fit.score, self.fit.controls
        has_usual_controls = (
            controls.moves or controls.clicks or bool({*ARROWS, *WASD, "space"} & {*controls.keys})
        )
        # A loading screen that differs once by chance may pass for an effect, and the menu for its ending.
        has_ended = has_usual_controls and self.doubts.keys().isdisjoint(("controls", "ending"))
        return "starts" not in self.failed and (has_ended or bool(score and score.rises))

    @property
    def merit(self) -> tuple[int, ...]:
        return "starts" not in self.failed, self.has_an_aim, -len(self.failed), -len(self.doubts)

    def _is_excused(self, check: Finding) -> bool:
        """Return whether a check only lacked what the footage has: points, or the controls in use."""
        if (check.check, check.verdict, check.field) == ("keys", "warning", "player"):
            return True
        score = self.fit.score
        lacks_points = check.check == "score" and check.verdict == "warning" and not check.picture
        return lacks_points and bool(score and score.rises) and "of looks" not in check.detail


def best_proposal(
    inference: Inference, start: Start, source: Table, launch: Launch, goal: Goal | None, give_up_at: float
) -> Proposal:
    """Verify one fit after another, and return the first that fails no check, or else the best."""
    proposals: list[Proposal] = []
    while True:
        fit = inference.fit()
        fit = replace(fit, goal=goal or fit.goal)
        draft = Draft(start)
        writer = Writer(draft, fit)
        if "window" in source:
            draft.put("source", source)
            draft.put("timing.reloadable", False)
        else:
            draft.put("source", source | {"viewport": fit.footage.log.size, "at": writer.region[:2]})
        proposals.append(proposal := Proposal(fit, draft, writer, []))
        if proposal.has_an_aim:
            log.info("Checking the calibration on fresh games.")
            game = draft.game()
            if not launch.realtime:
                game = replace(game, calibration=game.calibration.deciding_every(_DECIDE_SECONDS))
            proposal.checks.extend(check_game(game, launch, _game_seconds(fit), give_up_at))
        log.debug(
            "Found %s, with %s.", writer.found, [each for each in proposal.checks if each.verdict != "ok"]
        )
        is_last = len(proposals) == _MOST_FITS or time.monotonic() > give_up_at
        if is_last or not inference.reject(fit, proposal.failed, proposal.blamed_sign):
            return max(proposals, key=lambda each: each.merit)


def _game_seconds(fit: Fit) -> float:
    """Return for how long to play a game in the checks: well beyond those that were seen to end."""
    footage = fit.footage
    ended = [footage.seconds(footage.take_of(stop.key).start, stop.key) for stop in fit.endings.stops]
    if fit.endings.clock:
        ended.append(fit.endings.clock.first)
    if fit.endings.by_page:
        ended += [footage.seconds(take.frames[0], take.frames[-1]) for take in footage.takes if take.frames]
    return min(max(_GAME_SECONDS[0], 2.5 * max(ended, default=0)), _GAME_SECONDS[1])
