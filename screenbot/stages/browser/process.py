"""Starts a browser with a new, empty profile."""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from screenbot.desktop.connection import Desktop
from screenbot.spec.errors import NotFoundError, StageLostError
from screenbot.spec.launch import Launch
from screenbot.stages import cleanup
from screenbot.stages.browser.devtools import DevTools, lost_browser
from screenbot.stages.browser.failures import UnreachableError
from screenbot.stages.browser.find import find_browser, profile_parent
from screenbot.stages.browser.guard import OWN_SCRIPT, PageGuard
from screenbot.stages.processes import detached

_FLAGS = (
    "--remote-debugging-pipe",
    "--disable-quic",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-extensions",
    "--disable-breakpad",
    "--block-new-web-contents",
    "--disable-dev-shm-usage",
    "--disable-features=Translate,BackForwardCache",
    "--force-color-profile=srgb",
    # In another language, a page may be mirrored or show other digits.
    "--lang=en-US",
    "--accept-lang=en-US,en",
    "--force-ui-direction=ltr",
    "--force-text-direction=ltr",
    "--password-store=basic",
    "--use-mock-keychain",
    # On Windows the browser could otherwise start itself again, and lose the pipe: from an Administrator's
    # terminal, or under a compatibility layer.
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    "--test-type",  # This hides the warning bars above the page.
)
_ON_DEMAND_FLAGS = (
    "--enable-begin-frame-control",
    "--run-all-compositor-stages-before-draw",
    "--disable-new-content-rendering-timeout",
)
_ENGLISH = {"LANGUAGE": "en_US", "LC_ALL": "C.UTF-8"}  # On Linux the browser ignores --lang.
_SCROLL_TO_CANVAS = """((width, height) => {
  for (const canvas of document.querySelectorAll("canvas")) {
    const box = canvas.getBoundingClientRect();
    if (!box.width || ![canvas, box].some((each) => each.width === width && each.height === height)) continue;
    if (box.height >= innerHeight || (box.top >= 0 && box.bottom <= innerHeight)) return false;
    canvas.scrollIntoView({ block: "center", behavior: "instant" });
    return true;
  }
})"""


def graphics_flags(webgl: bool) -> list[str]:
    """Return the flags for drawing without a GPU. Software WebGL compiles a page's code, so it is a risk."""
    return ["--disable-gpu", "--enable-unsafe-swiftshader" if webgl else "--disable-software-rasterizer"]


@dataclass(frozen=True)
class Browser:
    devtools: DevTools
    process: subprocess.Popen[bytes]
    flags: Sequence[str]
    has_frames_on_demand: bool

    @functools.cached_property
    def guard(self) -> PageGuard:
        """The guard of every page that is opened after this is first used."""
        return PageGuard(self.devtools)

    def open(self, url: str) -> None:
        error = self.devtools.load(url)
        # A built-in page, such as chrome://dino, may report an error and still load.
        if error and url.startswith("http"):
            raise UnreachableError(f"Cannot open {url}: {error}. Check the address and the network.")

    def scroll_to_canvas(self, size: tuple[int, int]) -> bool:
        """Bring a canvas of this size into sight in a long page, and return whether the page scrolled."""
        return bool(
            self.devtools.evaluate(f"{_SCROLL_TO_CANVAS}({size[0]}, {size[1]})\n//# sourceURL={OWN_SCRIPT}")
        )

    def set_viewport(self, size: tuple[int, int]) -> None:
        """Lay pages out at this size, whatever the window's."""
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 0, "mobile": False}
        self.devtools.call("Emulation.setDeviceMetricsOverride", **metrics)

    def answer_dialogs(self) -> None:
        """Guard the pages that are opened from now on, as a dialog would wait for a person."""
        _ = self.guard

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise lost_browser(hung=False)


@contextlib.contextmanager
def start_browser(
    launch: Launch, flags: Sequence[str], desktop: Desktop, frames_on_demand: bool = False
) -> Iterator[Browser]:
    program = find_browser(launch.browser)
    profile = tempfile.mkdtemp(prefix="screenbot-", dir=profile_parent(program))
    command = [str(program), *_FLAGS, *flags, f"--user-data-dir={profile}"]
    command += _ON_DEMAND_FLAGS if frames_on_demand else ["about:blank"]
    command += ["--mute-audio"] * launch.muted
    environment = {**os.environ, **desktop, **_ENGLISH, "TMPDIR": profile}
    if sys.platform == "linux":
        command += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium refuses root otherwise.
        if "--headless" not in flags:
            command.append("--ozone-platform=x11")
            environment.pop("WAYLAND_DISPLAY", None)
    with contextlib.ExitStack() as stack:
        stack.enter_context(cleanup.afterwards(cleanup.remove_folder, profile))
        log = stack.enter_context(Path(profile, "output.log").open("w+b"))
        (their_commands, commands), (replies, their_replies) = os.pipe(), os.pipe()
        process = stack.enter_context(_spawn(command, environment, their_commands, their_replies, log))
        stack.enter_context(cleanup.afterwards(cleanup.kill_tree, process.pid))
        os.close(their_commands)
        os.close(their_replies)
        devtools = DevTools(commands, replies, kill=lambda: cleanup.kill_tree(process.pid))
        stack.callback(devtools.close)
        try:
            devtools.attach(frames_on_demand)
        except StageLostError:
            log.seek(0)
            last = log.read().decode(errors="replace").strip().rpartition("\n")[2][:200] or "it said nothing"
            raise NotFoundError(f"{program} did not start ({last}). Name another with --browser.") from None
        devtools.call("Emulation.setLocaleOverride", locale="en-US")
        yield Browser(devtools, process, flags, frames_on_demand)


def _spawn(
    command: list[str], environment: dict[str, str], commands: int, replies: int, log: IO[bytes]
) -> subprocess.Popen[bytes]:
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(commands), msvcrt.get_osfhandle(replies)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        return subprocess.Popen(
            [*command, f"--remote-debugging-io-pipes={handles[0]},{handles[1]}"],
            env=environment,
            stdout=log,
            stderr=log,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            **detached(),
        )
    # The browser wants its pipe at descriptors 3 and 4, which Popen cannot arrange.
    shell = ["/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "-"]
    return subprocess.Popen(
        [*shell, *command],
        env=environment,
        stdin=commands,
        stdout=replies,
        stderr=log,
        **detached(),
    )
