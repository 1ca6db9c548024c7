"""Check that this machine has what screenbot needs."""

import contextlib
import shutil
import statistics
import sys
import timeit
from collections.abc import Iterator

from screenbot.calibrate.verify.finding import Finding
from screenbot.desktop.connection import has_display, is_wayland
from screenbot.spec.errors import ScreenbotError
from screenbot.spec.geometry import Area, View
from screenbot.spec.launch import Launch
from screenbot.spec.system import find_tesseract, install_advice
from screenbot.stages.browser.find import EDGE_ADVICE, find_browser, find_headless_shell, is_edge
from screenbot.stages.browser.process import start_browser
from screenbot.stages.display import virtual_display
from screenbot.stages.live.screen import Screen
from screenbot.vision.runtime import load_runtime

_SLOW_GRAB_MS = 8
_MAC_SETTINGS = "in System Settings, Privacy & Security, and start the terminal again"


def check_machine(launch: Launch) -> Iterator[Finding]:
    yield _display()
    if sys.platform == "darwin":
        yield from _mac_permissions()
    if sys.platform == "linux":
        yield _program("Xvfb", shutil.which("Xvfb"), "--stage virtual")
    yield _browser(launch)
    yield _program("tesseract", find_tesseract(), "checking a game's score")
    yield _recogniser()
    yield _capture()


def _display() -> Finding:
    if is_wayland():
        nested = _program("Xephyr", shutil.which("Xephyr"), "--stage window")
        detail = "Wayland, where --stage screen cannot work. " + (
            "--stage window runs in Xephyr." if nested.verdict == "ok" else f"Xephyr is {nested.detail}"
        )
        return Finding("display", "warning", detail)
    if not has_display():
        return Finding("display", "warning", "none, so games run unseen. Set DISPLAY to watch them.")
    return Finding("display", "ok", "found")


def _mac_permissions() -> Iterator[Finding]:
    import HIServices
    import Quartz  # pynput installs both modules.

    granted = {
        "Screen Recording": Quartz.CGPreflightScreenCaptureAccess(),
        "Accessibility": HIServices.AXIsProcessTrusted(),
    }
    for name, allowed in granted.items():
        cure = f"not granted. Allow your terminal under {name} {_MAC_SETTINGS}."
        yield Finding(name, "ok", "granted") if allowed else Finding(name, "failed", cure)


def _program(name: str, path: str | None, purpose: str) -> Finding:
    if path:
        return Finding(name, "ok", path)
    return Finding(name, "warning", f"missing, and needed for {purpose}. {install_advice(name)}")


def _recogniser() -> Finding:
    try:
        return Finding("recogniser", "ok", f"onnxruntime {load_runtime().__version__}")
    except ScreenbotError as error:
        return Finding("recogniser", "failed", str(error))


def _browser(launch: Launch) -> Finding:
    try:
        with start_browser(launch, ["--headless"], {}) as browser:
            product = browser.devtools.call("Browser.getVersion")["product"]
    except ScreenbotError as error:
        return Finding("browser", "failed", str(error))
    if is_edge(find_browser(launch.browser)):
        detail = f"{product} is Edge, which has no Dino. {EDGE_ADVICE} {install_advice('chrome')}"
        return Finding("browser", "warning", detail)
    shell = "with" if find_headless_shell(launch.browser) else "without"
    return Finding("browser", "ok", f"{product}, {shell} the headless shell, which steps faster")


def _capture() -> Finding:
    view, areas = View(0, 0, 2, (640, 360)), [Area(0, 0, 640, 360, 4, 4)]
    try:
        with contextlib.ExitStack() as stack:
            direct = has_display() and not is_wayland()
            desktop = {} if direct else stack.enter_context(virtual_display((1280, 720)))
            screen = stack.enter_context(contextlib.closing(Screen(desktop)))
            taken = 1000 * statistics.median(
                timeit.repeat(lambda: screen.look(view, areas), number=1, repeat=30)
            )
    except ScreenbotError as error:
        return Finding("capture", "failed", str(error))
    speed = f"{taken:.1f} ms for 1280x720"
    if taken > _SLOW_GRAB_MS:
        cure = "Make the game's window smaller."
        if sys.platform == "linux":
            cure += " Or use --stage virtual: a remote display has no shared memory."
        return Finding("capture", "warning", f"slow, at {speed}. {cure}")
    return Finding("capture", "ok", speed)
