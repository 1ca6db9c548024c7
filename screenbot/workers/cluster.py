"""Workers on a Dask cluster."""

import contextlib
import functools
import logging
import operator
import pkgutil
import queue
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, NotFoundError
from screenbot.spec.launch import Launch
from screenbot.stages.network.folder import folder_to_share
from screenbot.workers import messages
from screenbot.workers.jobs import Job, Results

try:
    import distributed
except ImportError:
    raise NotFoundError(
        "--scheduler needs Dask. In screenbot's checkout, run pip install '.[cluster]'."
    ) from None

log = logging.getLogger(__name__)

_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_CONNECT_SECONDS = 10
_POLL_SECONDS = 2
_TLS_VARIABLES = "DASK_DISTRIBUTED__COMM__TLS__CA_FILE, ..._CLIENT__CERT and ..._CLIENT__KEY"


class Cluster:
    def __init__(self, game: Game, launch: Launch, address: str) -> None:
        # A browser's path is this machine's own; each worker finds its own browser.
        self._setup = messages.write_setup(
            game, launch.model_copy(update={"browser": None}), folder_to_share()
        )
        self._address = checked_address(address)
        self._client = _connect(self._address)

    def run(self, jobs: Sequence[Job]) -> Results:
        tasks = [_task(self._setup, messages.write_request(job)) for job in jobs]
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            futures = self._client.map(operator.call, tasks, key="episode", pure=False)
        except Exception:  # Dask has no single exception class for a client that has closed.
            raise self._lost() from None
        indices = {future.key: index for index, future in enumerate(futures)}
        for future in futures:
            future.add_done_callback(finished.put)
        try:
            while indices:
                future = self._next(finished)
                yield indices.pop(future.key), messages.read_response(self._response(future), name_host=True)
        finally:
            for future in futures:
                future.release()  # The scheduler drops what has not begun.

    def close(self) -> None:
        if self._client.status == "running":
            with contextlib.suppress(Exception):  # A worker may be gone, or lack screenbot.
                self._client.run(messages.close_idle_runners, callback_timeout=_CONNECT_SECONDS)
        with contextlib.suppress(OSError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def _next(self, finished: "queue.SimpleQueue[Any]") -> Any:
        has_workers = True
        while True:
            with contextlib.suppress(queue.Empty):
                return finished.get(timeout=_POLL_SECONDS)
            if self._client.status != "running":
                raise self._lost()
            try:
                had_workers, has_workers = has_workers, bool(self._client.nthreads())
            except Exception:
                raise self._lost() from None
            if had_workers and not has_workers:
                log.warning("The cluster has no workers. Waiting for one: `dask worker %s`.", self._address)

    def _response(self, future: Any) -> str:
        try:
            return str(future.result())
        except distributed.KilledWorker:
            raise NotFoundError("The cluster's workers keep dying. Check their free memory.") from None
        except Exception as error:
            if future.status != "error":
                raise self._lost() from None
            raise NotFoundError(
                f"A worker of the cluster failed: {error!r}. Install this version of screenbot on each."
            ) from None

    def _lost(self) -> NotFoundError:
        return NotFoundError(f"The scheduler at {self._address} was lost. Start it again, and add --resume.")


def _task(setup: str, request: str) -> "functools.partial[Any]":
    """Return a task that calls `messages.make_handler(setup)(request)` through the standard library alone.

    The scheduler then needs no screenbot, and a worker that lacks it reports an error instead of crashing.
    """
    steps = (f"{messages.__name__}:make_handler", setup, request)
    return functools.partial(functools.reduce, operator.call, steps, pkgutil.resolve_name)


def checked_address(given: str) -> str:
    address = given if "://" in given else f"tcp://{given}"
    try:
        parts = urlsplit(address)
        is_complete = parts.hostname and parts.port and parts.scheme in ("tcp", "tls")
    except ValueError:
        is_complete = False
    if not is_complete:
        raise BadInputError(f"--scheduler {given} is not of the form tls://HOST:PORT or 127.0.0.1:PORT.")
    if parts.scheme != "tls" and parts.hostname not in _LOOPBACK:
        raise BadInputError(
            "Whoever reaches a Dask cluster can run code on it, so beyond loopback use tls://."
        )
    return f"{parts.scheme}://{parts.netloc}"


def _connect(address: str) -> Any:
    is_tls = address.startswith("tls:")
    security = distributed.Security(require_encryption=is_tls)
    if is_tls:
        if not (security.tls_ca_file and security.tls_client_cert):
            raise BadInputError(f"Mutual TLS needs certificates. Set {_TLS_VARIABLES}.")
        try:
            security.get_connection_args("client")
        except OSError as error:
            raise BadInputError(f"A certificate cannot be used: {error}. Check {_TLS_VARIABLES}.") from None
    for name in ("distributed", "tornado"):  # They log tracebacks for errors that are explained here.
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, security=security, set_as_default=False)
    except distributed.comm.CommClosedError:
        advice = (
            "that it uses TLS, and that one authority signed both certificates"
            if is_tls
            else "if it needs tls://"
        )
        raise NotFoundError(
            f"The handshake with the scheduler at {address} failed. Check {advice}."
        ) from None
    except OSError:
        raise NotFoundError(
            f"Cannot reach the scheduler at {address}. Check that it runs, and the address that it printed."
        ) from None
