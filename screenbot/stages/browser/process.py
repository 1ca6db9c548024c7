"""Starts a browser with a new, empty profile."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Literal

from screenbot.desktop.connection import Desktop
from screenbot.spec.errors import NotFoundError, StageLostError
from screenbot.spec.inputs import Pixel
from screenbot.spec.launch import Launch
from screenbot.spec.protocols import PageProblems
from screenbot.stages import cleanup
from screenbot.stages.browser.devtools import DevTools, PageError, lost_browser
from screenbot.stages.browser.failures import UnreachableError
from screenbot.stages.browser.find import find_browser, profile_parent
from screenbot.stages.browser.frames import OWN_SCRIPT
from screenbot.stages.browser.guard import PageGuard
from screenbot.stages.browser.problems import page_problems
from screenbot.stages.browser.storage import PageStorage
from screenbot.stages.network.folder import copy_folder, one_visit
from screenbot.stages.network.gate import Gate
from screenbot.stages.network.handover import Handover
from screenbot.stages.network.rules import Request
from screenbot.stages.network.site_copy import SiteCopy
from screenbot.stages.processes import detached
from screenbot.stages.server import is_served

SCREEN_SIZE = (1920, 1080)
"""What a page with a viewport of its own is told of the screen, so that it is the same on every stage."""
SOFTWARE_GRAPHICS = ("--disable-gpu", "--enable-unsafe-swiftshader")
"""The flags for drawing without a GPU. A page still has WebGL, as it would on a desktop."""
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
    "--no-pings",
    "--deny-permission-prompts",  # A prompt would cover the game.
    "--disable-domain-reliability",
    # Our scripts then reach the frames of other sites. The profile is empty, and holds nothing to steal.
    "--disable-site-isolation-trials",
    "--disable-features=IsolateSandboxedIframes,OriginKeyedProcessesByDefault,ThirdPartyStoragePartitioning",
    "--disable-features=Translate,BackForwardCache,Prerender2,OptimizationHints,AutofillServerCommunication",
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
# The gate fetches for the browser, so whatever gets past it finds no host.
_NO_OTHER_HOSTS = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE *.localhost, EXCLUDE 127.0.0.1"
# The browser would otherwise connect to the hosts that a page names, before any request.
_PREFERENCES = {"net": {"network_prediction_options": 2}}
_STALLED_SECONDS = 25
_LONGEST_LOAD_SECONDS = 300
_BUSY_SITE_TRIES = 6
_POLL_SECONDS = 0.02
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


class Browser:
    """A running browser, whose requests all pass a gate and whose pages are all guarded."""

    def __init__(
        self, devtools: DevTools, process: subprocess.Popen[bytes], flags: Sequence[str], gate: Gate
    ) -> None:
        self.devtools, self.process, self.flags, self.gate = devtools, process, flags, gate
        self.has_frames_on_demand = _ON_DEMAND_FLAGS[0] in flags
        self.storage = PageStorage(devtools)
        self.guard = PageGuard(devtools, gate.online)

    def open(self, url: str, *, must_exist: bool = True) -> None:
        """Load a page. If its site has too many requests, wait as it asks and try again."""
        gate, host = self.gate, Request(url).host
        busy_hosts = {host}
        for _ in range(_BUSY_SITE_TRIES):
            for each in busy_hosts:
                gate.pacing.wait_as_asked(each)
            if gate.online and url.startswith("http") and not is_served(url):
                gate.pacing.wait_for_turn(host)
            gate.begin_load(url)
            error = self._load(url)
            if not (busy_hosts := gate.busy_hosts):
                break
        self.check_limits()
        # A built-in page, such as chrome://dino, may report an error and still load.
        if must_exist and url.startswith("http") and (error or gate.page_status >= 400):
            cause = next(iter(gate.failures.values()), error)
            cause = f"the site answered {gate.page_status}" if gate.page_status >= 400 else cause
            raise UnreachableError(f"Cannot open {url}: {cause}. Check the address and the network.")

    def _load(self, url: str) -> str | None:
        def is_patient(seconds: float) -> bool:
            self.check_limits()
            silence = min(seconds, time.monotonic() - self.gate.last_progress)
            return silence < min(_STALLED_SECONDS, self.devtools.patience) and seconds < _LONGEST_LOAD_SECONDS

        began = time.monotonic()
        try:
            return self.devtools.load(url, is_patient)
        except TimeoutError:
            raise PageError(
                f"The page did not load in {time.monotonic() - began:.0f} s: "
                "it waits for a file, or a script never returns."
            ) from None

    def await_requests(self) -> None:
        """Wait for the requests that are open now."""
        waited_for = self.gate.open_requests()
        while waited_for & self.gate.open_requests():
            self.check_limits()
            time.sleep(_POLL_SECONDS)

    def click(self, point: Pixel, purpose: Literal["focus", "uncover"]) -> None:
        """Click a point of the window, as no part of play."""
        with self.guard.clicking(purpose):
            for kind, held in (("mousePressed", 1), ("mouseReleased", 0)):
                event = {"type": kind, "x": point[0], "y": point[1], "button": "left", "buttons": held}
                self.devtools.call("Input.dispatchMouseEvent", **event, clickCount=1)

    def check_limits(self) -> None:
        if refusal := self.gate.refusal:
            raise PageError(f"The page is refused, as {refusal}.")

    def problems(self) -> PageProblems:
        return page_problems(self.devtools, self.gate.failures)

    def scroll_to_canvas(self, size: tuple[int, int]) -> bool:
        """Bring a canvas of this size into sight in a long page, and return whether the page scrolled."""
        return bool(
            self.devtools.evaluate(f"{_SCROLL_TO_CANVAS}({size[0]}, {size[1]})\n//# sourceURL={OWN_SCRIPT}")
        )

    def set_viewport(self, size: tuple[int, int]) -> None:
        """Lay pages out at this size, whatever the window's."""
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 0, "mobile": False}
        metrics |= {"screenWidth": SCREEN_SIZE[0], "screenHeight": SCREEN_SIZE[1]}
        self.devtools.call("Emulation.setDeviceMetricsOverride", **metrics)

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise lost_browser(hung=False)


@contextlib.contextmanager
def start_browser(
    launch: Launch, flags: Sequence[str], desktop: Desktop, frames_on_demand: bool = False, link: str = ""
) -> Iterator[Browser]:
    """`link` is the origin of the stepped stage's socket, which is the only one that a page may open."""
    program = find_browser(launch.browser)
    profile = tempfile.mkdtemp(prefix="screenbot-", dir=profile_parent(program))
    environment = {**os.environ, **desktop, **_ENGLISH, "TMPDIR": profile}
    if "--headless" not in flags:
        environment.pop("WAYLAND_DISPLAY", None)
    with contextlib.ExitStack() as stack:
        stack.enter_context(cleanup.afterwards(cleanup.remove_folder, profile))
        handover = Handover(stack)
        own_flags = [*flags, handover.browser_flag, f"--user-data-dir={profile}"]
        command = [str(program), *_arguments(launch, own_flags, frames_on_demand)]
        stack.enter_context(one_visit())
        Path(profile, "Default").mkdir()
        Path(profile, "Default", "Preferences").write_text(json.dumps(_PREFERENCES))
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
        if "--headless" in flags:  # A page may treat a headless browser differently.
            agent = devtools.call("Browser.getVersion")["userAgent"].replace("HeadlessChrome", "Chrome")
            devtools.call("Emulation.setUserAgentOverride", userAgent=agent)
        gate = Gate(devtools, SiteCopy(copy_folder()), handover, launch.online, link)
        yield Browser(devtools, process, command, gate)
        gate.let_reports_leave()


def _arguments(launch: Launch, own_flags: Sequence[str], frames_on_demand: bool) -> list[str]:
    flags = [*_FLAGS, *own_flags]
    if launch.muted:
        flags.append("--mute-audio")
    if not launch.online:
        flags.append(_NO_OTHER_HOSTS)
    if sys.platform == "linux":
        if os.geteuid() == 0:  # Chromium refuses root otherwise.
            flags.append("--no-sandbox")
        if "--headless" not in flags:
            flags.append("--ozone-platform=x11")
    # Of several lists by one name, the browser heeds only the last.
    for name in ("--disable-features=", "--ip-address-space-overrides="):
        joined = ",".join(flag.removeprefix(name) for flag in flags if flag.startswith(name))
        flags = [*(flag for flag in flags if not flag.startswith(name)), name + joined]
    return [*flags, *(_ON_DEMAND_FLAGS if frames_on_demand else ["about:blank"])]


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
