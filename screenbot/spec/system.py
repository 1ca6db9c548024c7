"""What messages must word differently on each system: commands to type, and how to install a program."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

_PLAIN_ON_WINDOWS = re.compile(r"[\w\\/:.+=-][\w\\/:.+=@-]*")
_INSTALL_COMMANDS = {
    "tesseract": {
        "linux": "sudo apt-get install tesseract-ocr",
        "darwin": "brew install tesseract",
        "win32": "winget install UB-Mannheim.TesseractOCR",
    },
    "chrome": {
        "linux": "sudo apt-get install chromium-browser (Ubuntu) or chromium (Debian)",
        "darwin": "brew install --cask google-chrome",
        "win32": "winget install Google.Chrome",
    },
    "onnxruntime": {"win32": "winget install Microsoft.VCRedist.2015+.x64"},
    "Xvfb": {"linux": "sudo apt-get install xvfb"},
    "Xephyr": {"linux": "sudo apt-get install xserver-xephyr"},
}


def command_line(words: Iterable[str]) -> str:
    """Return a command as the user would type it in this system's shell."""
    return " ".join(map(_quoted_for_windows if sys.platform == "win32" else shlex.quote, words))


def _quoted_for_windows(word: str) -> str:
    """Quote a word in double quotes, which both cmd and PowerShell accept."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    # A program takes backslashes before a quote as escapes.
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'


def install_advice(program: str) -> str:
    """Return the end of a message, which tells how to install a program on this system."""
    command = _INSTALL_COMMANDS[program].get(sys.platform)
    return f"To install it: {command}" if command else "Install it."


def find_tesseract() -> str | None:
    """Return Tesseract's path. Its installer for Windows does not put it on the PATH."""
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "LOCALAPPDATA")))
    folders = [Path(root, inner, "Tesseract-OCR") for root in roots for inner in ("", "Programs")]
    places = ["tesseract", *(str(folder / "tesseract.exe") for folder in folders)]
    return next(filter(None, map(shutil.which, places)), None)
