import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from screenbot.spec import system

WORDS = [
    "runs\\dino\\1",
    "my runs\\",
    "score=1,seconds=-0.5",
    "http://a/?b=1&c=(2)",
    "it's",
    "игра",
    "@1",
    "",
]


def test_the_systems_shell_gives_a_program_the_words_of_a_printed_command():
    Path("words.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    command = system.command_line([sys.executable, "words.py", *WORDS])
    assert json.loads(subprocess.run(command, shell=True, capture_output=True, check=True).stdout) == WORDS


def test_windows_is_given_its_own_quotes_and_installers(monkeypatch):
    monkeypatch.setattr(system, "sys", SimpleNamespace(platform="win32"))
    assert system.command_line(WORDS[:3]) == r'runs\dino\1 "my runs\\" "score=1,seconds=-0.5"'
    assert "winget" in system.install_advice("tesseract")


@pytest.mark.parametrize("folder", ["Tesseract-OCR", "Programs/Tesseract-OCR"])
def test_tesseract_is_found_where_its_windows_installer_puts_it(folder, tmp_path, monkeypatch):
    for name in ("PATH", "PROGRAMFILES", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    assert system.find_tesseract() is None
    (tmp_path / folder).mkdir(parents=True)
    (program := tmp_path / folder / "tesseract.exe").touch(0o755)
    assert system.find_tesseract() == str(program)
