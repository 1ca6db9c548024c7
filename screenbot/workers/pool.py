"""Worker processes on this machine, each with a browser of its own."""

import contextlib
import logging
import os
import queue
import subprocess
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil

from screenbot.spec.calibration import Game
from screenbot.spec.errors import ScreenbotError
from screenbot.spec.launch import Launch
from screenbot.stages.network.folder import folder_to_share
from screenbot.stages.processes import start_module, take_input
from screenbot.workers import messages
from screenbot.workers.jobs import Job, JobResult, Results, completed

log = logging.getLogger(__name__)

_BYTES_PER_WORKER = 700_000_000
_TRIES = 3
_EXIT_SECONDS = 5


def affordable_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, psutil.virtual_memory().available // _BYTES_PER_WORKER))


class _Worker:
    """A process that reads a set-up and then one request a line, and exits when its input closes."""

    def __init__(self, setup: str) -> None:
        self._unsent = f"{setup}\n"
        self._process = start_module(__name__, stdout=subprocess.PIPE, stderr=None)

    def ask(self, request: str) -> str:
        """Send a request and return its response, or an empty string if the process has died."""
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError, ValueError):
            unsent, self._unsent = self._unsent, ""
            self._process.stdin.write(f"{unsent}{request}\n".encode())
            self._process.stdin.flush()
            return self._process.stdout.readline().decode()
        return ""

    def close(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


class Pool:
    def __init__(self, game: Game, launch: Launch, size: int) -> None:
        self._setup = messages.write_setup(game, launch, folder_to_share())
        self._workers: dict[int, _Worker] = {}
        self._closed = False
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(size)

    def run(self, jobs: Sequence[Job]) -> Results:
        indices = {self._threads.submit(self._play, job): index for index, job in enumerate(jobs)}
        try:
            for future in completed(indices):
                yield indices[future], future.result()
        finally:
            for future in indices:
                future.cancel()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for worker in list(self._workers.values()):
            worker.close()
        self._threads.shutdown(cancel_futures=True)

    def _play(self, job: Job) -> JobResult:
        request, thread = messages.write_request(job), threading.get_ident()
        for _ in range(_TRIES):
            with self._lock:
                if self._closed:
                    break
                worker = self._workers[thread] = self._workers.get(thread) or _Worker(self._setup)
            if (response := worker.ask(request)).endswith("\n"):
                return messages.read_response(response)
            if not self._closed:
                log.warning("A worker died. Playing its episode again.")
                self._workers.pop(thread).close()
        raise ScreenbotError("Workers keep dying. Check the free memory, or resume with --workers 1.")


def _serve() -> None:
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    lines = take_input()

    def read_requests() -> None:
        for line in lines:
            requests.put(line.decode())
        os._exit(0)  # Exit even in mid-episode. The clean-up process ends the browser.

    threading.Thread(target=read_requests, daemon=True).start()
    handle = messages.make_handler(requests.get())
    while True:
        print(handle(requests.get()), flush=True)


if __name__ == "__main__":
    _serve()
