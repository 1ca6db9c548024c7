"""Open the workers that `--workers` and `--scheduler` ask for, mixing this process and a pool if needed."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from screenbot.env.callbacks import Callback
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError
from screenbot.spec.launch import Launch
from screenbot.workers.jobs import InProcess, Job, JobResult, Results, Workers, completed
from screenbot.workers.pool import Pool, affordable_workers

_MOST_WORKERS = 256


def open_workers(
    game: Game,
    launch: Launch,
    count: int | None,
    scheduler: str | None = None,
    callbacks: Sequence[Callback] = (),
) -> Workers:
    if launch.is_on_users_screen and (scheduler or (count or 1) > 1):
        raise BadInputError(f"The {launch.stage} stage has one keyboard, so one worker. Use --stage stepped.")
    if scheduler:
        from screenbot.workers.cluster import Cluster  # Dask is an optional dependency.

        return Cluster(game, launch, scheduler)
    count = count or (affordable_workers() if not launch.realtime else 1)
    if count > _MOST_WORKERS:
        raise BadInputError(f"--workers takes {_MOST_WORKERS} at most. For more, use --scheduler.")
    if count > 1 and not callbacks:
        return Pool(game, launch, count)
    own = InProcess(EpisodeRunner(game, launch, callbacks))
    return own if count == 1 else MixedWorkers(own, Pool(game, launch, count - 1), count - 1)


class MixedWorkers:
    """Gives each job to whichever is free: `own`, or one of the `size` workers in `pool`."""

    def __init__(self, own: Workers, pool: Workers, size: int) -> None:
        self._own, self._pool = own, pool
        self._threads = ThreadPoolExecutor(size)

    def run(self, jobs: Sequence[Job]) -> Results:
        waiting = deque(range(1, len(jobs)))

        def play(workers: Workers, indices: list[int]) -> list[tuple[int, JobResult]]:
            return [(index, result) for index in indices for _, result in workers.run([jobs[index]])]

        def take() -> list[int]:
            try:
                return [waiting.popleft()]
            except IndexError:
                return []

        futures = {self._threads.submit(lambda: play(self._pool, take())) for _ in jobs[1:]}
        try:
            indices = [0] if jobs else []
            while indices:
                yield from play(self._own, indices)
                for future in [each for each in futures if each.done()]:
                    futures.remove(future)
                    yield from future.result()
                indices = take()
            for future in completed(futures):
                yield from future.result()
        finally:
            waiting.clear()

    def close(self) -> None:
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)
        self._own.close()
