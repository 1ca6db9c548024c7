import lzma
import shlex
import subprocess
import sys
import zlib
from pathlib import Path

import platformdirs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.spec.errors import BadInputError, NotFoundError
from screenbot.stages.flash.ruffle import VARIABLE, VERSION, find_ruffle
from screenbot.stages.flash.site import PAGE, flash_site, movie_size
from screenbot.store.games import load_game

INSTALLS = """
import pathlib, sys
package = pathlib.Path(sys.argv[sys.argv.index("--prefix") + 1], "node_modules/@ruffle-rs/ruffle")
package.mkdir(parents=True)
(package / "ruffle.js").write_text(sys.argv[-1])
"""


def movie(width=640, height=400, kind=b"FWS"):
    """A Flash file with one empty frame."""
    bits = f"{16:05b}{0:016b}{20 * width:016b}{0:016b}{20 * height:016b}000"
    body = int(bits, 2).to_bytes(9) + b"\0\x1e\1\0\x40\0\0\0"
    alone = lzma.compress(body, lzma.FORMAT_ALONE)
    packed = {b"FWS": body, b"CWS": zlib.compress(body), b"ZWS": bytes(4) + alone[:5] + alone[13:]}
    return kind + b"\x09" + (8 + len(body)).to_bytes(4, "little") + packed[kind]


@pytest.fixture(autouse=True)
def npm(tmp_path, monkeypatch):
    """An empty cache, and no npm but the one that a test writes."""
    monkeypatch.delenv(VARIABLE, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")

    def write(script):
        Path("script.py").write_text(script)
        words = [sys.executable, str(tmp_path / "script.py")]
        if sys.platform == "win32":
            Path("npm.cmd").write_text("@%NPM_COMMAND% %*")  # cmd would read a path here in its code page.
            monkeypatch.setenv("NPM_COMMAND", subprocess.list2cmdline(words))
        else:
            Path("npm").write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"')
            Path("npm").chmod(0o755)

    return write


@pytest.mark.parametrize("kind", [b"FWS", b"CWS", b"ZWS"])
def test_the_size_is_read_however_the_file_is_packed(kind):
    assert movie_size(movie(550, 401, kind)) == (550, 401)


@given(st.sampled_from([b"FWS", b"CWS", b"ZWS"]), st.integers(0, 40), st.binary(max_size=40))
def test_any_bytes_give_a_size_or_a_reason(kind, length, rest):
    try:
        width, height = movie_size(kind + b"\x09" + length.to_bytes(4, "little") + rest)
    except ValueError as error:
        assert "damaged" in str(error)
    else:
        assert isinstance(width + height, int)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a Flash file"),
        (b"<!doctype html>", "not a Flash file"),
        (movie(kind=b"CWS")[:-9], "cut short"),
        (b"CWS\x09\xff\xff\xff\xff", "more than 500 MB"),
        (movie(550, 400), "is not qwop: its picture is 550x400"),
    ],
)
def test_a_file_that_is_not_the_game_is_refused_before_ruffle_is_fetched(data, message):
    Path("game.swf").write_bytes(data)
    with pytest.raises(BadInputError, match=message):
        flash_site(Path("game.swf"), load_game("qwop").page)


def test_ruffle_is_installed_once_and_served_with_the_file_unchanged(npm):
    npm(INSTALLS)
    Path("game.swf").write_bytes(movie())
    site = flash_site(Path("game.swf"), load_game("qwop").page)
    assert site("game.swf") == movie()
    assert site("ruffle.js") == f"@ruffle-rs/ruffle@{VERSION}".encode()
    assert b"width: 640px" in site(PAGE)
    Path("script.py").unlink()
    assert (find_ruffle() / "ruffle.js").is_file()


@pytest.mark.parametrize(
    ("script", "cause"), [(None, "npm was not found"), ("raise SystemExit('no network')", "no network")]
)
def test_a_ruffle_that_cannot_be_fetched_names_the_cause_and_leaves_nothing(npm, script, cause):
    if script:
        npm(script)
    with pytest.raises(NotFoundError, match=f"{cause}.*{VARIABLE}"):
        find_ruffle()
    assert not list(Path().glob("cache/*"))


def test_the_variable_names_a_folder_with_ruffle(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    with pytest.raises(BadInputError, match=r"not a folder with ruffle\.js"):
        find_ruffle()
    for name in ("ruffle.js", "core.wasm"):
        Path(name).touch()
    assert find_ruffle() == tmp_path
