"""A command on a real 80x24 pseudo-terminal."""

import contextlib
import os
import pty
import re
import select
import subprocess
import sys
import termios

import psutil
import pytest

from tests.support import eventually

DOWN, ENTER = "\x1b[B", "\r"
# The terminal becomes the process's own, as under a shell, so that closing it sends SIGHUP.
LOGIN = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, command):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        self.process = subprocess.Popen([sys.executable, "-c", LOGIN, *command], stdin=theirs)
        os.close(theirs)
        self.line, self._written = os.fdopen(ours, "r+b", buffering=0), b""

    def type(self, keys):
        self._written = b""
        self.line.write(keys.encode())

    def shows(self, *texts):
        """Waits until each text has been drawn since the last keys."""
        for text in texts:
            try:
                eventually(lambda text=text: text in self.drawn(), 90)
            except AssertionError:
                pytest.fail(f"{text!r} was never drawn. The last output: {self.drawn()[-2000:]!r}")

    def drawn(self):
        with contextlib.suppress(OSError):  # Reading fails once the command has ended.
            while select.select([self.line], [], [], 0.05)[0] and (more := self.line.read(1 << 16)):
                self._written += more
                if len(more) < 1024:
                    break
        return re.sub(r"\x1b\[[0-9;]*m", "", self._written.decode(errors="replace"))

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)
