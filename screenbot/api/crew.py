"""The workers that `--workers` and `--scheduler` ask for."""

from collections.abc import Sequence

from screenbot.episode.player import Player
from screenbot.episode.watch import Watcher
from screenbot.learn.workers.jobs import InProcess, Workers
from screenbot.learn.workers.pool import Pool, affordable_workers
from screenbot.learn.workers.watched import Watched
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch

_MOST_WORKERS = 256


def open_workers(
    game: Game,
    launch: Launch,
    count: int | None,
    scheduler: str | None = None,
    watchers: Sequence[Watcher] = (),
) -> Workers:
    if launch.is_on_users_screen and (scheduler or (count or 1) > 1):
        raise BadInputError(f"The {launch.stage} stage has one keyboard, so one worker. Use --stage stepped.")
    if scheduler:
        from screenbot.learn.workers.cluster import Cluster  # Late, as Dask is an extra.

        return Cluster(game, launch, scheduler)
    count = count or (affordable_workers() if launch.stage == "stepped" and not watchers else 1)
    if count > _MOST_WORKERS:
        raise BadInputError(f"--workers takes {_MOST_WORKERS} at most. For more, use --scheduler.")
    if count > 1 and not watchers:
        return Pool(game, launch, count)
    own = InProcess(Player(game, launch, watchers))
    return own if count == 1 else Watched(own, Pool(game, launch, count - 1), count - 1)
