"""Starts private X servers: Xvfb, which is invisible, and Xephyr, which is a window on the desktop."""

import contextlib
import secrets
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from screenbot.desktop.connection import Desktop
from screenbot.spec.errors import NotFoundError
from screenbot.spec.system import install_advice
from screenbot.stages import cleanup

_FAMILY_LOCAL = 256
_SERVER_OPTIONS = ("-displayfd", "1", "-noreset", "-nolisten", "tcp")


def virtual_display(size: tuple[int, int]) -> contextlib.AbstractContextManager[Desktop]:
    return _x_server("Xvfb", ["-screen", "0", f"{size[0]}x{size[1]}x24"])


def nested_display(size: tuple[int, int]) -> contextlib.AbstractContextManager[Desktop]:
    return _x_server("Xephyr", ["-screen", f"{size[0]}x{size[1]}", "-title", "screenbot"])


@contextlib.contextmanager
def _x_server(program: str, options: list[str]) -> Iterator[Desktop]:
    if sys.platform != "linux":
        raise NotFoundError("A private display needs Linux. Use --stage window or --stage stepped.")
    if not shutil.which(program):
        raise NotFoundError(f"{program} was not found. {install_advice(program)}")
    folder = tempfile.mkdtemp(prefix="screenbot-display-")
    with cleanup.afterwards(cleanup.remove_folder, folder):
        # Without a cookie, any local user could watch the display and type into it.
        authority, cookie = Path(folder, "authority"), secrets.token_bytes(16)
        authority.write_bytes(_authority_entry("", cookie))
        command = [program, *options, *_SERVER_OPTIONS, "-auth", str(authority)]
        with (
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, start_new_session=True
            ) as server,
            cleanup.afterwards(cleanup.terminate, server.pid),
        ):
            assert server.stdout
            if not (number := server.stdout.readline().strip()):
                raise NotFoundError(f"{program} did not start. Run it by itself to see why.")
            authority.write_bytes(_authority_entry(number, cookie))
            yield {"DISPLAY": f":{number}", "XAUTHORITY": str(authority)}


def _authority_entry(display_number: str, cookie: bytes) -> bytes:
    fields = (socket.gethostname().encode(), display_number.encode(), b"MIT-MAGIC-COOKIE-1", cookie)
    return struct.pack(">H", _FAMILY_LOCAL) + b"".join(struct.pack(">H", len(each)) + each for each in fields)
