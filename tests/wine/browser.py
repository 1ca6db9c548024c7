"""Stands in for chrome.exe under Wine, which has no Chromium: it relays the DevTools pipe to Linux's."""

import contextlib
import msvcrt
import os
import socket
import subprocess
import sys
import threading

PIPES, PROFILE = "--remote-debugging-io-pipes=", "--user-data-dir="
# A Linux process cannot inherit Wine's pipes. Chromium exits when this connection closes.
SCRIPT = """profile=$(mktemp -d -p /tmp) || exit
TMPDIR=$profile chromium --user-data-dir="$profile" $([ "$(id -u)" = 0 ] && echo --no-sandbox) "$@" \
    3<>"/dev/tcp/127.0.0.1/$0" 4>&3 >/dev/null 2>&1
rm -rf "$profile"
"""


def relay(read, write):
    with contextlib.suppress(OSError):
        while data := read():
            write(data)
    os._exit(0)


def main():
    [handles] = (word.removeprefix(PIPES) for word in sys.argv if word.startswith(PIPES))
    commands, replies = (msvcrt.open_osfhandle(int(each), os.O_BINARY) for each in handles.split(","))
    flags = [word for word in sys.argv[1:] if not word.startswith((PIPES, PROFILE))]
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
        with contextlib.suppress(OSError):  # Wine starts a Linux program, but has no handle to give for it.
            subprocess.Popen(["/bin/bash", "-c", SCRIPT, port, *flags], executable="Z:/bin/bash")
        server.settimeout(30)
        browser, _ = server.accept()
    browser.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=relay, args=(lambda: os.read(commands, 1 << 16), browser.sendall)).start()
    relay(lambda: browser.recv(1 << 16), lambda data: os.write(replies, data))
