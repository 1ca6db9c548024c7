import contextlib
import socket
from urllib.parse import urlsplit

import psutil
import pytest

from screenbot.env.episode import Episode
from screenbot.spec.errors import StageLostError
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.launch import Launch
from screenbot.stages.factory import open_stage
from screenbot.store.games import load_game
from screenbot.vision.images import whole
from tests.catch import copy_of_catch

pytestmark = pytest.mark.browser

WHOLE = whole((200, 120))
NO_SOCKETS = """<meta http-equiv="Content-Security-Policy" content="connect-src 'none'">"""
STRANGERS = [
    b"",
    b"\xff\x00 no request\r\n\r\n",
    b"GET /guess HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n",
]


@contextlib.contextmanager
def catch(query="", head=""):
    page = copy_of_catch(query) / "game.html"
    page.write_text(page.read_text().replace("<title>", f"{head}<title>"))
    game = load_game(page.parent)
    with open_stage(game.page, Launch(stage="stepped")) as stage:
        yield stage, Episode(game, stage)


def capture(stage, episode):
    episode.reset(1)
    return [stage.step(InputState.holding("left"), 0.05, [WHOLE]).pixels[WHOLE].tobytes() for _ in range(3)]


def test_a_page_that_forbids_the_socket_plays_the_same_over_devtools():
    with catch() as (stage, episode):
        pictures = capture(stage, episode)
        assert stage._link.is_connected
        assert len(set(pictures)) == 3
    with catch(head=NO_SOCKETS) as (stage, episode):
        assert capture(stage, episode) == pictures
        assert not stage._link.is_connected


def test_the_browsers_own_page_may_use_the_socket_and_a_large_picture_comes_whole():
    game = load_game("dino")
    with open_stage(game.page, Launch(stage="stepped")) as stage:
        Episode(game, stage).reset(0)
        area = whole(game.calibration.size)
        picture = stage.step(NO_INPUT, 0, [area]).pixels[area]
        assert (picture[133, -1].tolist(), picture[-1, -1].tolist()) == ([83] * 3, [255] * 3)
        assert stage._link.is_connected


def test_only_the_page_is_answered_and_each_mishap_is_named():
    with catch("draw=elements", "<script>Array.prototype.toJSON = () => 'text'</script>") as (stage, episode):
        pictures, address = capture(stage, episode), urlsplit(stage._link.origin)
        with contextlib.ExitStack() as stack:
            others = [
                stack.enter_context(socket.create_connection((address.hostname, address.port)))
                for _ in STRANGERS
            ]
            for other, words in zip(others, STRANGERS, strict=True):
                other.sendall(words)
                other.shutdown(socket.SHUT_WR)
            assert capture(stage, episode) == pictures
            assert stage._link.is_connected
            assert [other.recv(100) for other in others] == [b""] * len(others)

        stage.devtools.evaluate("screenbotPaint = () => { throw new Error('no paint') }; 0")
        with pytest.raises(StageLostError, match="The page failed: Error: no paint"):
            stage.step(NO_INPUT, 0.05, [WHOLE])

        stage.reset(1)
        stage.devtools.evaluate("setTimeout(() => { for (;;); }, 20); 0")
        stage.devtools.patience = 0.3
        with pytest.raises(StageLostError, match="stopped answering"):
            stage.step(NO_INPUT, 0.05, [WHOLE])


def test_a_page_that_crashes_is_missed_at_once():
    with catch() as (stage, episode):
        episode.reset(1)
        for each in psutil.Process(stage._browser.process.pid).children(recursive=True):
            if "--type=renderer" in " ".join(each.cmdline()):
                each.kill()
        with pytest.raises(StageLostError, match="crashed"):
            stage.step(NO_INPUT, 0.05, [WHOLE])
