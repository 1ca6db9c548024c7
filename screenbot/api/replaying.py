"""What `screenbot replay` does."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from screenbot.api.launch import require_positive
from screenbot.control.build import build_controller
from screenbot.episode.replay import Decision, Replay
from screenbot.episode.watch import Moment, Watcher
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.genome import Genome
from screenbot.spec.geometry import Area
from screenbot.spec.protocols import Action, Controller, Values
from screenbot.spec.results import End
from screenbot.store.files import write_atomically
from screenbot.store.games import find_game, load_game
from screenbot.store.genomes import load_genome
from screenbot.store.recordings import RecordedEpisode, Recording, open_recording
from screenbot.vision.animation import Animation
from screenbot.vision.draw import with_marks
from screenbot.vision.images import whole

_MOST_GIF_SECONDS = 60
_GIF_FRAME_SECONDS = 0.025


@dataclass(frozen=True)
class Difference:
    """A stretch of looks on which the controller decides otherwise than the recording's player did."""

    time: float
    looks: int
    recorded: tuple[str, ...]
    replayed: tuple[str, ...]
    values: dict[str, float]
    """What the controller saw on the first of them."""


@dataclass(frozen=True)
class ReplayResult:
    """One episode. An `end` is None where the recording stops short of it."""

    episode: int
    score: float
    end: End | None
    recorded_score: float | None
    recorded_end: End | None
    game_seconds: float
    decisions: int
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class Clip:
    """The part of an episode to draw into a GIF."""

    path: Path
    seconds: float = 10
    start: float | None = None
    """By default, the clip ends where the episode does."""


def replay(
    folder: str | Path,
    *,
    game: str | Path | None = None,
    genome: str | Path | None = None,
    episode: int | None = None,
    clip: Clip | None = None,
) -> Iterator[ReplayResult]:
    """Run today's sensors and a controller over a recording. The clip is of the last episode replayed."""
    loaded = load_game(game or _game_of(open_recording(Path(folder))))
    recording = open_recording(Path(folder), loaded)
    reference = genome or recording.genome_file
    chosen = load_genome(reference, loaded)[1] if reference else None
    episodes = [each for each in recording.episodes if episode in (None, each.number)]
    if not episodes:
        first, last = recording.episodes[0].number, recording.episodes[-1].number
        raise BadInputError(f"{folder} has no episode {episode}. Its episodes run from {first} to {last}.")
    camera = _Camera(loaded, episodes[-1], clip) if clip else None
    for each in episodes:
        yield _replay_episode(loaded, each, chosen, camera if each is episodes[-1] else None)
    if camera:
        camera.save()


def _game_of(recording: Recording) -> Path:
    for reference in filter(None, (recording.manifest.calibration, recording.manifest.game)):
        with contextlib.suppress(BadInputError):
            return find_game(reference)
    raise BadInputError(
        f"{recording.folder} is of {recording.manifest.game}, whose calibration is not here. "
        "Name its folder with --game."
    )


class _Onlooker(Controller):
    """Stands in where no genome is replayed."""

    def reset(self) -> None:
        """It remembers nothing."""

    def act(self, observation: Values, game_time: float) -> Action:
        return frozenset()


def _replay_episode(
    game: Game, recorded: RecordedEpisode, genome: Genome | None, camera: "_Camera | None"
) -> ReplayResult:
    inputs = genome.sensors if genome else next(iter(game.calibration.observations.values()), ())
    observed = [each.value for each in inputs]
    controller = build_controller(genome, game.calibration) if genome else _Onlooker()
    run = Replay(game, recorded, observed, [camera] if camera else [])
    differences, decisions = _Differences(observed), 0
    controller.reset()
    for decision in run.decisions():
        action = controller.act(decision.values, decision.time) if genome else decision.action
        differences.add(decision, action)
        decisions += 1
        if camera:
            camera.recorded_action = decision.action
            run.episode.show(action, controller)
    if camera:
        camera.recorded_action = frozenset()
        run.episode.show(frozenset(), controller)
    record, end = recorded.outline.record, run.episode.end
    return ReplayResult(
        episode=recorded.number,
        score=run.episode.score,
        end=None if end == "lost" else end,
        recorded_score=record.score if record else None,
        recorded_end=record.end if record and record.end != "lost" else None,
        game_seconds=run.episode.time,
        decisions=decisions,
        differences=tuple(differences.found),
    )


class _Differences:
    def __init__(self, observed: Sequence[str]) -> None:
        self._observed = observed
        self._last_pair: tuple[Action, Action] | None = None
        self.found: list[Difference] = []

    def add(self, decision: Decision, replayed: Action) -> None:
        continues, self._last_pair = (
            self._last_pair == (decision.action, replayed),
            (decision.action, replayed),
        )
        if replayed == decision.action:
            return
        if continues:
            self.found[-1] = replace(self.found[-1], looks=self.found[-1].looks + 1)
        else:
            values = {name: decision.values[name] for name in self._observed if name in decision.values}
            buttons = tuple(sorted(decision.action)), tuple(sorted(replayed))
            self.found.append(Difference(decision.time, 1, *buttons, values))


class _Camera(Watcher):
    """Draws a clip."""

    def __init__(self, game: Game, recorded: RecordedEpisode, clip: Clip) -> None:
        require_positive(seconds=clip.seconds)
        length = recorded.outline.seconds
        if clip.seconds > _MOST_GIF_SECONDS:
            raise BadInputError(f"A GIF takes {_MOST_GIF_SECONDS} seconds at most, not {clip.seconds:g}.")
        if clip.start is not None and not 0 <= clip.start <= length:
            raise BadInputError(f"--start must lie within episode {recorded.number}: 0 to {length:.1f} s.")
        self._path, self._view, self._area = clip.path, recorded.view, whole(game.calibration.size)
        self._due = max(0, length - clip.seconds) if clip.start is None else clip.start
        self._until = self._due + clip.seconds
        self._animation = Animation(game.calibration.actions)
        self.recorded_action: Action = frozenset()

    def areas(self) -> tuple[Area, ...]:
        return (self._area,)

    def see(self, moment: Moment) -> None:
        if self._due <= moment.time <= self._until:
            self._due = moment.time + _GIF_FRAME_SECONDS
            picture = with_marks(moment.frame.pixels[self._area], self._view, moment.marks())
            caption = f"{moment.time:.1f} s    score {moment.score:g}"
            different = moment.action ^ self.recorded_action
            self._animation.add(moment.time, picture, caption, self.recorded_action, different)

    def save(self) -> None:
        if not self._animation:
            raise BadInputError("The episode has no frame in that stretch. Try an earlier --start.")
        write_atomically(self._path, self._animation.gif())
