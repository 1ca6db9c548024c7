"""Finds Ruffle, and installs it on first use."""

import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import platformdirs

from screenbot.spec.errors import BadInputError, NotFoundError

log = logging.getLogger(__name__)

VERSION = "0.6.0"
VARIABLE = "SCREENBOT_RUFFLE"
_PACKAGE = "@ruffle-rs/ruffle"
_SCRIPT = "ruffle.js"
_INSTALL_SECONDS = 300


def find_ruffle() -> Path:
    """Return the folder that holds Ruffle's script."""
    if given := os.environ.get(VARIABLE):
        path = Path(given).expanduser()
        folder = path.parent if path.name == _SCRIPT else path
        if not ((folder / _SCRIPT).is_file() and any(folder.glob("*.wasm"))):
            raise BadInputError(
                f"{VARIABLE} is {given}, which is not a folder with {_SCRIPT} and its .wasm files. "
                "Name Ruffle's self-hosted web package, or unset it."
            )
        return folder
    folder = platformdirs.user_cache_path("screenbot") / f"ruffle-{VERSION}"
    if not (folder / _SCRIPT).is_file():
        _install(folder)
    return folder


def _install(folder: Path) -> None:
    if not (npm := shutil.which("npm")):
        raise _not_installed("npm was not found", "Install Node.js")
    log.info("Installing Ruffle %s in %s. This happens once.", VERSION, folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as draft:
            flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0", "--loglevel=error"]
            command = [npm, "install", "--prefix", draft, *flags, f"{_PACKAGE}@{VERSION}"]
            subprocess.run(command, capture_output=True, check=True, timeout=_INSTALL_SECONDS)
            # The rename is atomic, so a worker never sees half of what another is installing.
            Path(draft, "node_modules", _PACKAGE).rename(folder)
    except subprocess.CalledProcessError as error:
        cause = error.stderr.decode(errors="replace").strip().partition("\n")[0] or "npm failed"
        raise _not_installed(cause, "Check the network") from None
    except subprocess.TimeoutExpired:
        raise _not_installed("npm took too long", "Check the network") from None
    except OSError as error:
        if not (folder / _SCRIPT).is_file():
            raise _not_installed(f"{folder}: {error.strerror}", "Clear that folder") from None


def _not_installed(cause: str, hint: str) -> NotFoundError:
    return NotFoundError(
        f"Ruffle {VERSION}, which plays Flash files, could not be fetched ({cause}). "
        f"{hint}, or set {VARIABLE} to a folder that holds Ruffle's self-hosted web package."
    )
