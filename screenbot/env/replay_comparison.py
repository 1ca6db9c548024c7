"""Compares a policy's decisions with those of a recording, and draws them into a film."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from screenbot.env.callbacks import Callback, StepInfo
from screenbot.env.replay import Decision, Replay
from screenbot.policies.factory import build_policy
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, require_positive
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import NO_ACTION, Action, Needs, Observation, Policy
from screenbot.spec.results import End
from screenbot.store.outputs import write_output
from screenbot.store.recordings import RecordedEpisode
from screenbot.vision.drawing import Animation, with_overlays
from screenbot.vision.films import FilmKind
from screenbot.vision.images import whole

_MAX_CLIP_SECONDS = 60
_CLIP_FRAME_SECONDS = 0.025


@dataclass(frozen=True)
class Difference:
    """Describes consecutive steps on which the policy's action differs from the recorded one."""

    time: float
    looks: int
    recorded: tuple[str, ...]
    replayed: tuple[str, ...]
    values: dict[str, float]
    """The values that the policy saw on the first of those steps."""


@dataclass(frozen=True)
class ReplayResult:
    """Summarises one replayed episode. An end is None if the recording stops before it."""

    episode: int
    score: float | None
    end: End | None
    recorded_score: float | None
    recorded_end: End | None
    game_seconds: float
    decisions: int
    differences: tuple[Difference, ...]
    matches: bool
    """No decision differs, and neither does the score or the end, where the recording has one."""


@dataclass(frozen=True)
class Clip:
    """The part of an episode to draw into a film."""

    path: Path
    seconds: float = 10
    start: float | None = None
    """By default, the clip ends where the episode does."""
    overlays: bool = True

    @property
    def kind(self) -> FilmKind:
        if (suffix := self.path.suffix.lower()) not in ("", ".gif", ".mp4"):
            raise BadInputError(f"A film is a .gif or an .mp4 file, and {self.path} is neither.")
        return "mp4" if suffix == ".mp4" else "gif"


class _IdlePolicy(Policy):
    """Does nothing. It is used when no genome is replayed."""

    def reset(self, seed: int) -> None:
        """It has no state."""

    def act(self, observation: Observation) -> Action:
        return NO_ACTION


def compare_with_recording(
    game: Game, recorded: RecordedEpisode, genome: Genome | None, film: "ClipWriter | None"
) -> ReplayResult:
    """Replay an episode, and return its result with the steps on which the genome acts differently."""
    policy = build_policy(genome, game.calibration) if genome else _IdlePolicy()
    needs = policy.needs if genome else Needs.of(next(iter(game.calibration.observations.values()), ()))
    run = Replay(game, recorded, needs, [film] if film else [])
    differences, decisions = _Differences(needs.values), 0
    policy.reset(recorded.opening.seed)
    for decision in run.decisions():
        action = policy.act(run.episode.observe()) if genome else decision.action
        differences.add(decision, action)
        decisions += 1
        if film:
            film.recorded_action = decision.action
            run.episode.notify_step(action, policy)
    if film:
        film.recorded_action = NO_ACTION
        run.episode.notify_step(NO_ACTION, policy)
    record, end = recorded.outline.record, run.episode.end
    score = run.episode.running_score if end == "lost" else run.episode.score
    has_same_result = (
        not record
        or record.end == "lost"
        or (record.score, record.end) == (score, end)
        or (record.end == "stuck" and record.score == score)
    )
    return ReplayResult(
        episode=recorded.number,
        score=score,
        end=None if end == "lost" else end,
        recorded_score=record.score if record else None,
        recorded_end=record.end if record and record.end != "lost" else None,
        game_seconds=run.episode.time,
        decisions=decisions,
        differences=tuple(differences.found),
        matches=has_same_result and not differences.found,
    )


class _Differences:
    def __init__(self, observed: Sequence[str]) -> None:
        self._observed = observed
        self._last_pair: tuple[frozenset[str], frozenset[str]] | None = None
        self.found: list[Difference] = []

    def add(self, decision: Decision, action: Action) -> None:
        recorded, replayed = decision.action.buttons, action.buttons
        if (
            decision.action.pointer
            and action.pointer
            and math.dist(decision.action.pointer, action.pointer) > 1
        ):
            replayed |= {"another place"}
        continues, self._last_pair = self._last_pair == (recorded, replayed), (recorded, replayed)
        if replayed == recorded:
            return
        if continues:
            self.found[-1] = replace(self.found[-1], looks=self.found[-1].looks + 1)
        else:
            values = {name: decision.values[name] for name in self._observed if name in decision.values}
            buttons = tuple(sorted(decision.action.buttons)), tuple(sorted(replayed))
            self.found.append(Difference(decision.time, 1, *buttons, values))


class ClipWriter(Callback):
    """Draws part of a replayed episode into a film."""

    def __init__(self, game: Game, recorded: RecordedEpisode, clip: Clip) -> None:
        require_positive(seconds=clip.seconds)
        # The last frames only wait for the final score.
        _, length, record = recorded.outline
        length = min(length, record.game_seconds) if record else length
        if clip.seconds > _MAX_CLIP_SECONDS:
            raise BadInputError(f"A film takes {_MAX_CLIP_SECONDS} seconds at most, not {clip.seconds:g}.")
        if clip.start is not None and not 0 <= clip.start <= length:
            raise BadInputError(f"--start must lie within episode {recorded.number}: 0 to {length:.1f} s.")
        self._clip, self._view, self._area = clip, recorded.view, whole(game.calibration.size)
        self._due = max(0, length - clip.seconds) if clip.start is None else clip.start
        self._until = self._due + clip.seconds
        self._animation = Animation(game.calibration.actions, clip.kind)
        self.recorded_action: Action = NO_ACTION

    def areas(self) -> tuple[Area, ...]:
        return (self._area,)

    def on_step(self, step: StepInfo) -> None:
        if self._due <= step.time <= self._until:
            self._due = step.time + _CLIP_FRAME_SECONDS
            picture = with_overlays(
                step.frame.pixels[self._area], self._view, step.overlays() if self._clip.overlays else ()
            )
            caption = f"{step.time:.1f} s    score {step.score:g}"
            different = step.action.buttons ^ self.recorded_action.buttons
            self._animation.add(step.time, picture, caption, self.recorded_action.buttons, different)

    def save(self) -> None:
        if not self._animation.film.times:
            raise BadInputError("The episode has no frame in that stretch. Try an earlier --start.")
        write_output(self._clip.path, self._clip.kind, self._animation.film.finish())
