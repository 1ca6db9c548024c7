"""Workers on a Dask cluster."""

import contextlib
import logging
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from screenbot.learn.workers import wire
from screenbot.learn.workers.jobs import Job, Results
from screenbot.spec.calibration import Game
from screenbot.spec.errors import BadInputError, NotFoundError
from screenbot.spec.launch import Launch

try:
    import distributed
except ImportError:
    raise NotFoundError(
        "--scheduler needs Dask. Install the extra: pip install 'screenbot[cluster]'."
    ) from None

log = logging.getLogger(__name__)

_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_CONNECT_SECONDS = 10
_POLL_SECONDS = 5
_TLS_VARIABLES = "DASK_DISTRIBUTED__COMM__TLS__CA_FILE, ..._CLIENT__CERT and ..._CLIENT__KEY"


class Cluster:
    def __init__(self, game: Game, launch: Launch, address: str) -> None:
        # A browser's path is this machine's own; each worker finds its own browser.
        self._game, self._launch = game, launch.model_copy(update={"browser": None})
        self._address = address if "://" in address else f"tcp://{address}"
        self._client = _connect(self._address)

    def run(self, jobs: Sequence[Job]) -> Results:
        orders = [wire.write_order(self._game, self._launch, job) for job in jobs]
        futures = self._client.map(wire.carry_out, orders, pure=False)
        places = {future.key: place for place, future in enumerate(futures)}
        waiting = distributed.as_completed(futures)
        try:
            while not waiting.is_empty():
                future = self._next(waiting)
                yield places[future.key], wire.read_answer(self._answer(future), "A worker of the cluster")
        finally:
            with contextlib.suppress(OSError, RuntimeError):
                self._client.cancel([future for future in futures if not future.done()])

    def close(self) -> None:
        with contextlib.suppress(OSError, TimeoutError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def _next(self, waiting: Any) -> Any:
        warned = False
        while not waiting.has_ready():
            with waiting.thread_condition:
                if waiting.has_ready() or waiting.thread_condition.wait(_POLL_SECONDS):
                    continue
            try:
                workers = self._client.nthreads()
            except (OSError, RuntimeError, AttributeError):
                raise self._lost() from None
            if not workers and not warned:
                log.warning("The cluster has no workers. Waiting for one: `dask worker %s`.", self._address)
            warned = not workers
        return next(waiting)

    def _answer(self, future: Any) -> str:
        try:
            return str(future.result())
        except distributed.KilledWorker:
            raise NotFoundError(
                "The cluster's workers keep dying. Check their free memory, and resume."
            ) from None
        except Exception as error:
            if future.cancelled() or isinstance(error, OSError):
                raise self._lost() from None
            raise NotFoundError(
                f"A worker of the cluster failed: {error!r}. Install screenbot on each."
            ) from None

    def _lost(self) -> NotFoundError:
        return NotFoundError(f"The scheduler at {self._address} was lost. Start it again, and add --resume.")


def _connect(address: str) -> Any:
    try:
        parts = urlsplit(address)
        is_complete = parts.hostname and parts.port and parts.scheme in ("tcp", "tls")
    except ValueError:
        is_complete = False
    if not is_complete:
        raise BadInputError(
            f"--scheduler {address} is not of the form tls://HOST:PORT or tcp://127.0.0.1:PORT."
        )
    if parts.scheme != "tls" and parts.hostname not in _LOOPBACK:
        raise BadInputError(
            "Whoever reaches a Dask cluster can run code on it, so beyond loopback use tls://."
        )
    security = distributed.Security(require_encryption=parts.scheme == "tls")
    if parts.scheme == "tls":
        if not (security.tls_ca_file and security.tls_client_cert):
            raise BadInputError(f"Mutual TLS needs certificates. Set {_TLS_VARIABLES}.")
        try:
            security.get_connection_args("client")
        except OSError as error:
            raise BadInputError(f"A certificate cannot be used: {error}. Check {_TLS_VARIABLES}.") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        return distributed.Client(address, timeout=_CONNECT_SECONDS, security=security, set_as_default=False)
    except OSError as error:
        cause = error.__cause__ or error
        cure = "Check that it runs" + (", and that one authority signed both sides" * (parts.scheme == "tls"))
        raise NotFoundError(f"Cannot reach the scheduler at {address}: {cause}. {cure}.") from None
