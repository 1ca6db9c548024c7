"""What `screenbot double` does."""

import contextlib
import itertools
import logging
import shlex
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from screenbot.api.launch import require_positive
from screenbot.api.recording import controls, launch_for_person, make_recorder, timestamp
from screenbot.episode.loop import Limits
from screenbot.episode.person import person_at
from screenbot.episode.rival import Rival, SharedStage
from screenbot.episode.sitting import Sitting
from screenbot.episode.watch import Watcher
from screenbot.learn.imitation.double import Understudy
from screenbot.spec.errors import BadInputError
from screenbot.spec.network import NetworkSpec
from screenbot.spec.results import End
from screenbot.stages.live.launchers import live_stage
from screenbot.stages.seated import find_seat
from screenbot.store.games import load_game
from screenbot.store.genomes import USER_GENOMES, load_genome

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Match:
    episode: int
    score: float
    """The person's."""
    double_score: float
    end: End
    game_seconds: float


def double(
    game: str | Path,
    *,
    genome: str | Path | None = None,
    seat: str | None = None,
    out: str | Path | None = None,
    record: str | Path | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    stage: str | None = None,
    source: str | Path | None = None,
    browser: str | Path | None = None,
    reload_minutes: float | None = None,
    seconds: float | None = None,
    watchers: Sequence[Watcher] = (),
) -> Generator[Match]:
    """Seat a clone opposite a person, and give each match as it ends."""
    require_positive(episodes=episodes, minutes=minutes, seconds=seconds)
    loaded = load_game(game)
    chair = find_seat(loaded, seat)
    path, base = load_genome(genome or chair.genome, loaded)
    if not isinstance(base.controller, NetworkSpec):
        raise BadInputError(
            f"{path} is not a network, so no double can start from it. Name one with --genome."
        )
    file = Path(out) if out else USER_GENOMES / loaded.name / f"double-{timestamp()}.json"
    if file.exists():
        raise BadInputError(f"{file} exists, and is never overwritten. Choose another --out.")
    launch = launch_for_person(stage, source, browser, reload_minutes)
    rival = Rival(loaded, chair, base)
    with contextlib.ExitStack() as stack:
        stack.callback(_suggest_rematch, game, file)
        understudy = stack.enter_context(contextlib.closing(Understudy(loaded, base, rival, file)))
        onlookers = [rival, understudy, *watchers]
        if record:
            onlookers.append(
                stack.enter_context(make_recorder(Path(record), game, loaded, launch, None, seconds))
            )
        live = stack.enter_context(live_stage(loaded, launch))
        person = stack.enter_context(
            person_at(loaded, live, "\N{BLACK CIRCLE} Your double is learning from you")
        )
        log.info("Your double starts as %s. You play with %s.", path.stem, controls(loaded))
        sitting = Sitting(
            loaded, SharedStage(live, rival), person, [each.value for each in base.sensors], onlookers
        )
        games = itertools.islice(sitting.games(Limits(seconds), minutes), episodes)
        for number, played in enumerate(games, start=1):
            yield Match(number, played.score, rival.score, played.end, played.game_seconds)


def _suggest_rematch(game: str | Path, file: Path) -> None:
    if file.exists():
        log.info("Meet it again: %s", shlex.join(["screenbot", "double", str(game), "--genome", str(file)]))
