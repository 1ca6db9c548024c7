"""Sources and browsers, as users type them."""

import contextlib
import sys
from pathlib import Path

import pytest

from screenbot.spec.errors import BadInputError
from screenbot.spec.page import PageSpec
from screenbot.stages.browser.find import find_browser
from screenbot.stages.launch import make_launch
from screenbot.stages.sources import game_address


@pytest.mark.parametrize(
    ("typed", "full"),
    [
        ("localhost:8123/x", "http://localhost:8123/x"),
        ("localhost", "http://localhost"),
        ("127.0.0.1/x.html?a=1", "http://127.0.0.1/x.html?a=1"),
        ("[::1]:80", "http://[::1]:80"),
        ("example.com/x", "https://example.com/x"),
        ("www.example.co.uk", "https://www.example.co.uk"),
        (" HTTPS://example.com/A b ", "https://example.com/A%20b"),
        ("chrome://dino", "chrome://dino"),
        ("missing.html", "HERE/missing.html"),
        ("games/missing", "HERE/games/missing"),
        ("my.games/missing.html", "HERE/my.games/missing.html"),
        pytest.param(
            "~nobody-has-this-name/x.html",
            "HERE/~nobody-has-this-name/x.html",
            marks=pytest.mark.skipif(
                sys.platform == "win32", reason="Python guesses any user's folder there."
            ),
        ),
        ("file://HERE/a%20b.html", "HERE/a b.html"),
        ("file://localhostHERE/x.html?a=1", "HERE/x.html?a=1"),
        ("FILE:HERE/x.html", "HERE/x.html"),
    ],
)
def test_a_source_is_completed(tmp_path, typed, full):
    Path("my.games").mkdir()
    typed = typed.replace("HERE", tmp_path.as_uri().removeprefix("file://"))
    full = str(tmp_path / full.removeprefix("HERE/")) if full.startswith("HERE") else full
    assert make_launch({"source": typed}, "stepped").source == full
    assert make_launch({"source": full}, "stepped").source == full


def test_an_unknown_scheme_is_refused():
    with pytest.raises(BadInputError, match="not ftp://"):
        make_launch({"source": "ftp://example.com/x"}, "stepped")


def test_a_local_page_is_served_with_its_query():
    (page := Path("game #1.html").absolute()).touch()
    launch = make_launch({"source": f"{page.as_uri()}?level=2#top"}, "stepped")
    with contextlib.ExitStack() as stack:
        address = game_address(PageSpec.whole_window("game", (100, 100)), launch, stack)
        assert address.endswith("/game%20%231.html?level=2#top")


@pytest.mark.parametrize("typed", ["./x.exe", "x.exe", Path("x.exe"), "~/x.exe"])
def test_a_browser_may_be_named_by_a_relative_path(tmp_path, monkeypatch, typed):
    monkeypatch.setenv("USERPROFILE" if sys.platform == "win32" else "HOME", str(tmp_path))
    Path("x.exe").touch(0o755)
    assert find_browser(make_launch({"browser": typed}, "stepped").browser) == tmp_path / "x.exe"
    assert make_launch({"browser": "sh"}, "stepped").browser == "sh"
