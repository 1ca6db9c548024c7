"""Training on a real Dask cluster, all of it on loopback."""

import contextlib
import functools
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest
from dask.config import set as configure

import screenbot
from screenbot.store.runs import Run
from screenbot.workers import cluster, messages
from tests.cluster import browsers_of, scheduler, skip_under_wine, worker
from tests.support import BREEZE, eventually, still_running


def train(out, **arguments):
    return screenbot.train(
        BREEZE, **{"seed": 4, "generations": 2, "stage": "stepped", "out": out} | arguments
    )


def outcome(result):
    """The champion, the game time, and every episode of the run but for how long it took."""
    evaluations = [each for generation in Run(result.run).generations() for each in generation.evaluations]
    episodes = [each.model_dump(exclude={"episode": {"wall_seconds"}}) for each in evaluations]
    return result.champion.read_bytes(), result.game_seconds, episodes


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    """Two authorities, each of which has signed one certificate, made as docs/speed.md says."""
    skip_under_wine()
    if not shutil.which("openssl"):
        pytest.skip("OpenSSL is not installed.")
    folder = tmp_path_factory.mktemp("tls")
    request = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    for name in ("ours", "theirs"):
        signed = ["-CA", f"{name}-ca.pem", "-CAkey", f"{name}-ca.key", "-addext", "basicConstraints=CA:FALSE"]
        for stem, more in ((f"{name}-ca", []), (name, signed)):
            files = ["-subj", f"/CN={stem}", "-keyout", f"{stem}.key", "-out", f"{stem}.pem"]
            subprocess.run([*request, *files, *more], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def use_certificate(certificates):
    def use(authority="ours-ca.pem", certificate="ours.pem", key="ours.key"):
        files = {"ca-file": authority, "client.cert": certificate, "client.key": key}
        tls = {f"distributed.comm.tls.{name}": str(certificates / file) for name, file in files.items()}
        stack.enter_context(configure(tls))

    with contextlib.ExitStack() as stack:
        yield use


def tls_flags(folder):
    files = {"ca-file": "ours-ca.pem", "cert": "ours.pem", "key": "ours.key"}
    return [f"--tls-{name}={folder / file}" for name, file in files.items()]


@pytest.fixture(scope="module")
def address(certificates):
    with scheduler(certificates, *tls_flags(certificates)) as (address, _):
        yield address


@pytest.fixture
def start_worker(address, certificates, use_certificate):
    use_certificate()
    return functools.partial(worker, address, *tls_flags(certificates))


def kill_once(workers):
    """A callback that kills a worker after the second episode, and the browsers that it had."""
    orphans = []

    def on_progress(progress):
        if (progress.generation, progress.episodes_done) == (1, 2):
            victim = eventually(lambda: next(filter(browsers_of, workers()), None))
            orphans.extend(browsers_of(victim))
            victim.kill()

    return on_progress, orphans


@pytest.mark.browser
def test_one_seed_gives_one_run_alone_in_a_pool_and_on_a_cluster_that_each_lose_a_worker(
    address, start_worker
):
    alone = outcome(train("alone", workers=1))

    def pool():
        return [each for each in still_running(psutil.Process().children()) if "pool" in each.cmdline()[-1]]

    on_progress, orphans = kill_once(pool)
    assert outcome(train("pool", workers=2, on_progress=on_progress)) == alone
    assert orphans and not pool()

    with start_worker() as first, start_worker() as second:
        workers = [psutil.Process(each.pid) for each in (first, second)]
        on_progress, more_orphans = kill_once(lambda: workers)
        assert outcome(train("cluster", scheduler=address, on_progress=on_progress)) == alone
        assert more_orphans and not any(map(browsers_of, workers))
    eventually(lambda: not still_running(orphans + more_orphans))


def test_an_unfit_worker_is_named_and_the_run_can_be_resumed(in_memory, address, start_worker, monkeypatch):
    train("run", generations=1, workers=1)
    with start_worker(SCREENBOT_BROWSER="/no/browser"):
        with pytest.raises(
            screenbot.NotFoundError, match=f"worker on {socket.gethostname()}: There is no browser"
        ):
            train("run", resume=True, scheduler=address)
        with monkeypatch.context() as patch:
            patch.setattr(messages, "_VERSION", "0.0.1")
            with pytest.raises(screenbot.NotFoundError, match=r"and the trainer 0\.0\.1\. Install the same"):
                train("run", resume=True, scheduler=address)
    Path("bare").mkdir()
    Path("bare/screenbot.py").write_text("raise ModuleNotFoundError('No module named screenbot')")
    with (
        start_worker(PYTHONPATH="bare"),
        pytest.raises(screenbot.NotFoundError, match="Install this version"),
    ):
        train("run", resume=True, scheduler=address)
    assert train("run", resume=True, workers=1).generation == 2


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (None, "Mutual TLS needs certificates"),
        ({"certificate": "none.pem"}, "A certificate cannot be used"),
        ({"key": "theirs.key"}, "A certificate cannot be used"),
        ({"authority": "theirs-ca.pem"}, "one authority"),
        ({"certificate": "theirs.pem", "key": "theirs.key"}, "one authority"),
    ],
)
def test_a_bad_certificate_is_named(address, use_certificate, files, words):
    if files:
        use_certificate(**files)
    with pytest.raises(screenbot.ScreenbotError, match=words):
        train("run", scheduler=address)
    assert not Path("run").exists()


def test_a_scheduler_that_is_lost_or_not_there_is_named(tmp_path, monkeypatch):
    with scheduler(tmp_path) as (address, process), pytest.raises(screenbot.NotFoundError, match="was lost"):
        train("run", scheduler=address, on_start=lambda _: process.kill())
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(screenbot.NotFoundError, match=r"Cannot reach the scheduler.*Check that it runs"):
            train("run", resume=True, scheduler=f"127.0.0.1:{closed.getsockname()[1]}")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("scheduler.invalid:8786", "beyond loopback use tls://"),
        ("tcp://127.0.0.1@scheduler.invalid:8786", "beyond loopback use tls://"),
        ("127.0.0.1", "not of the form"),
        ("127.0.0.1:99999", "not of the form"),
        ("http://127.0.0.1:8787", "not of the form"),
        ("tls://[::1", "not of the form"),
    ],
)
def test_an_address_is_judged_by_its_text_before_anything_connects(text, words):
    with pytest.raises(screenbot.BadInputError, match=words):
        cluster.checked_address(text)
