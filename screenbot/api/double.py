"""The `double` command lets a person play against a clone that learns from them."""

import contextlib
import itertools
import logging
import os
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from pathlib import Path

from screenbot.env.callbacks import Callback
from screenbot.env.episode import Limits
from screenbot.env.human import HumanSession, describe_controls, human_policy, launch_for_person
from screenbot.env.opponent import Opponent, SharedStage
from screenbot.env.recorder import make_recorder
from screenbot.learning.imitation.online import OnlineCloner
from screenbot.spec.errors import BadInputError, require_positive
from screenbot.spec.launch import LaunchOptions
from screenbot.spec.network import NetworkSpec
from screenbot.spec.protocols import Needs
from screenbot.spec.results import End
from screenbot.spec.system import command_line
from screenbot.stages.live.launchers import live_stage
from screenbot.stages.seated import find_seat
from screenbot.store.files import timestamp
from screenbot.store.games import load_game
from screenbot.store.genomes import USER_GENOMES, load_genome

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Match:
    episode: int
    score: float | None
    """The person's score."""
    double_score: float | None
    end: End
    game_seconds: float


def double(
    game: str | Path,
    options: LaunchOptions,
    *,
    genome: str | Path | None = None,
    out: str | Path | None = None,
    record: str | Path | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    seconds: float | None = None,
    callbacks: Sequence[Callback] = (),
) -> Generator[Match]:
    """Let a person play against a clone, and yield each match as it ends."""
    require_positive(episodes=episodes, minutes=minutes, seconds=seconds)
    loaded = load_game(game)
    if loaded.calibration.pointer:
        raise BadInputError(
            f"{loaded.name} is played with the pointer, which you and a double cannot share. "
            "To clone your play, use `screenbot record` and then `screenbot train --learner imitate`."
        )
    seat = find_seat(loaded.page, options.get("seat"))
    path, base = load_genome(genome or seat.genome, loaded)
    if not isinstance(base.controller, NetworkSpec):
        raise BadInputError(
            f"{path} is not a network, so no double can start from it. Name one with --genome."
        )
    file = Path(out) if out else USER_GENOMES / loaded.name / f"double-{timestamp()}.json"
    if os.path.lexists(file):
        raise BadInputError(f"{file} exists, and is never overwritten. Choose another --out.")
    launch = launch_for_person(options | {"seat": None})
    opponent = Opponent(loaded, seat, base)
    with contextlib.ExitStack() as stack:
        stack.callback(_suggest_rematch, game, file)
        cloner = stack.enter_context(contextlib.closing(OnlineCloner(loaded, base, opponent, file)))
        listeners = [opponent, cloner, *callbacks]
        if record:
            listeners.append(
                stack.enter_context(make_recorder(Path(record), game, loaded, launch, None, seconds))
            )
        live = stack.enter_context(live_stage(loaded.page, launch))
        person = stack.enter_context(
            human_policy(loaded, live, "\N{BLACK CIRCLE} Your double is learning from you")
        )
        log.info("Your double starts as %s. You play with %s.", path.stem, describe_controls(loaded))
        session = HumanSession(loaded, SharedStage(live, opponent), person, Needs.of(base.sensors), listeners)
        games = itertools.islice(session.games(Limits(seconds), minutes), episodes)
        for number, played in enumerate(games, start=1):
            yield Match(number, played.score, opponent.final_score(), played.end, played.game_seconds)


def _suggest_rematch(game: str | Path, file: Path) -> None:
    if file.exists():
        log.info("Meet it again: %s", command_line(["screenbot", "double", str(game), "--genome", str(file)]))
