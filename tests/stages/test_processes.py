"""Helper processes, on every system."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import psutil
import pytest

from screenbot.desktop.connection import interrupt_main_thread
from screenbot.stages.processes import start_module
from screenbot.workers.jobs import completed
from tests.support import eventually, still_running

LOADS_SCIPY = """
import threading, time
from screenbot.stages.processes import take_input
lines = take_input()
name = lines.readline().decode().strip()
threading.Thread(target=lines.readline, daemon=True).start()
time.sleep(0.2)
import scipy.linalg, scipy.sparse.linalg
print(name)
"""
OWNS_A_TREE = """
import subprocess, sys
from screenbot.stages import cleanup
from screenbot.stages.processes import detached
sleep = "import time; print(flush=True); time.sleep(200)"
code = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {sleep!r}])"
tree = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, **detached())
with cleanup.afterwards(cleanup.remove_folder, "profile"), cleanup.afterwards(cleanup.kill_tree, tree.pid):
    tree.stdout.readline()
    print(flush=True)
    input()
"""


def test_a_helper_loads_scipy_while_a_thread_waits_for_its_parent(tmp_path, monkeypatch):
    Path("helper.py").write_text(LOADS_SCIPY)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with start_module("helper", stdout=subprocess.PIPE, stderr=None) as helper:
        helper.stdin.write("игра\n".encode())
        helper.stdin.flush()
        assert helper.wait(90) == 0
        assert helper.stdout.read().decode().strip() == "игра"


def test_a_killed_process_leaves_no_descendant_and_no_folder():
    Path("profile").mkdir()
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", OWNS_A_TREE], **pipes) as owner:
        owner.stdout.readline()
        descendants = psutil.Process(owner.pid).children(recursive=True)
        assert len(descendants) >= 3
        owner.kill()
    eventually(lambda: not still_running(descendants))
    assert not Path("profile").exists()


def test_ctrl_c_ends_a_wait_for_workers():
    slow = Future()
    finish = threading.Timer(30, slow.set_result, [None])
    finish.start()
    began = time.monotonic()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, interrupt_main_thread).start()
            list(completed([slow]))
    finally:
        signal.signal(signal.SIGINT, before)
        finish.cancel()
    assert time.monotonic() - began < 20
