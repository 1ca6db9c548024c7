"""Worker processes, beside a player in this one that can be watched."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from screenbot.learn.workers.jobs import Job, Results, Workers
from screenbot.spec.results import EpisodeRecord


class Watched:
    """Whichever is free takes the next job: `own`, or one of the `size` in `pool`."""

    def __init__(self, own: Workers, pool: Workers, size: int) -> None:
        self._own, self._pool = own, pool
        self._threads = ThreadPoolExecutor(size)

    def run(self, jobs: Sequence[Job]) -> Results:
        waiting = deque(range(1, len(jobs)))

        def play(workers: Workers, places: list[int]) -> list[tuple[int, EpisodeRecord]]:
            return [(place, record) for place in places for _, record in workers.run([jobs[place]])]

        def take() -> list[int]:
            try:
                return [waiting.popleft()]
            except IndexError:
                return []

        futures = {self._threads.submit(lambda: play(self._pool, take())) for _ in jobs[1:]}
        try:
            places = [0] if jobs else []
            while places:
                yield from play(self._own, places)
                for future in [each for each in futures if each.done()]:
                    futures.remove(future)
                    yield from future.result()
                places = take()
            for future in as_completed(futures):
                yield from future.result()
        finally:
            waiting.clear()

    def close(self) -> None:
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)
        self._own.close()
