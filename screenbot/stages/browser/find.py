"""Finds the installed browser."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from screenbot.spec.errors import NotFoundError
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.spec.system import install_advice

EDGE_ADVICE = "Other games work in Edge: try `screenbot play flappy`. For Chrome's own, get Chrome."
_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_PATHS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_EDGE = re.compile(r"msedge|microsoft[ -]edge", re.IGNORECASE)
_SNAP = Path("/snap/bin/chromium")
# The browser makes a socket two folders further down, and a socket's path has at most about 100 bytes.
_LONGEST_PARENT = 32


def find_browser(named: str | None = None) -> Path:
    """Return the browser named by the argument or `SCREENBOT_BROWSER`, or else the first installed."""
    if named := named or os.environ.get("SCREENBOT_BROWSER"):
        if found := shutil.which(Path(named).expanduser() if named.startswith("~") else named):
            return Path(found).absolute()
        raise NotFoundError(f"There is no browser at {named}. Give the path of Chrome, Chromium or Edge.")
    for place in _usual_places():
        if found := shutil.which(place):
            return Path(found)
    raise NotFoundError(
        f"No browser was found. Name one with --browser, or get Chrome. {install_advice('chrome')}"
    )


def is_edge(browser: Path) -> bool:
    return bool(_EDGE.match(browser.name))


def check_browser_has(page: PageSpec, launch: Launch) -> None:
    """Raise an error if the game is one of Chrome's own pages, and the browser would be Edge."""
    address = launch.source or page.source.url or ""
    try:
        browser = find_browser(launch.browser)
    except NotFoundError:
        return  # Starting the browser reports this, after any fault of the display.
    if address.startswith("chrome:") and is_edge(browser):
        raise NotFoundError(
            f"{page.name} is built into Chrome and Chromium, and Edge ({browser}) does not have it.\n"
            f"{EDGE_ADVICE} {install_advice('chrome')}"
        )


def find_headless_shell(named: str | None = None) -> Path | None:
    """Return Chromium's headless shell, if it is installed and the user has named no browser."""
    if named or os.environ.get("SCREENBOT_BROWSER"):
        return None
    found = (Path(path) for path in map(shutil.which, _SHELLS) if path)
    return next(filter(is_headless_shell, found), None)


def is_headless_shell(browser: Path) -> bool:
    """Return whether the browser can begin frames on demand, which the shell cannot on macOS."""
    return sys.platform != "darwin" and browser.stem.replace("_", "-").endswith("headless-shell")


def _usual_places() -> list[str]:
    """Return where browsers are installed. Edge is last wherever the others are, as it has fewer pages."""
    if sys.platform == "win32":
        roots = [*filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))]
        return [str(Path(root, path)) for path in _WINDOWS_PATHS for root in roots]
    if sys.platform == "darwin":
        roots = [Path("/Applications"), Path.home() / "Applications"]
        return [str(root / f"{app}.app/Contents/MacOS/{app}") for app in _MAC_APPS for root in roots]
    return [*_COMMANDS, str(_SNAP), "microsoft-edge"]


def profile_parent(browser: Path) -> Path | None:
    """Return the folder in which to make the browser's profile, or None for the usual temporary folder."""
    # A snap cannot see our temporary folder. Ubuntu's `chromium-browser` is a script that starts the snap.
    if browser == _SNAP or (browser.name == "chromium-browser" and _SNAP.exists()):
        folder = Path.home() / "snap/chromium/common"
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    if sys.platform != "win32" and len(os.fsencode(tempfile.gettempdir())) > _LONGEST_PARENT:
        return next((Path(each) for each in ("/tmp", "/var/tmp") if os.access(each, os.W_OK)), None)
    return None
