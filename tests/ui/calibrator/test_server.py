import http.client
import json
from urllib.parse import urlsplit

import pytest

from screenbot.spec.errors import NotFoundError
from screenbot.ui.calibrator.routes import Routes
from screenbot.ui.calibrator.server import MOST_BODY_BYTES, guarded_server
from tests.footage import session_of


@pytest.fixture(scope="module")
def session():
    return session_of()


@pytest.fixture
def addresses(session):
    with guarded_server(Routes(session).answer) as addresses:
        yield addresses


def ask(address, body=None, **headers):
    """As the page asks, but for the headers that are given. None leaves one out."""
    parts = urlsplit(address)
    headers = {"Origin": f"http://{parts.netloc}"} | headers
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    sent = {name: value for name, value in headers.items() if value is not None}
    connection.request("GET" if body is None else "POST", parts.path, body, sent)
    with connection.getresponse() as reply:
        return reply.status, reply.read(), reply.headers


def test_the_page_is_served_on_loopback_and_may_load_nothing_from_elsewhere(addresses):
    status, body, headers = ask(addresses.page, Origin=None)
    assert (status, urlsplit(addresses.page).hostname) == (200, "127.0.0.1")
    assert b"screenbot calibrate" in body
    assert headers["Content-Security-Policy"].startswith("default-src 'self'")


@pytest.mark.parametrize("path", ["/", "/state", "/guess/state", "/guess/pictures/0"])
def test_nothing_is_served_without_the_token(addresses, path):
    assert ask(f"http://{urlsplit(addresses.page).netloc}{path}")[0] == 403


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (None, {"Host": "other.example"}),
        (None, {"Origin": "http://other.example"}),
        ("{}", {"Origin": "null"}),
        ("{}", {"Origin": None}),
    ],
)
def test_the_token_is_not_enough_from_another_host_or_origin(addresses, body, headers):
    assert ask(addresses.page + ("marks/0" if body else "state"), body, **headers)[0] == 403


def test_the_ticket_leads_to_the_page_once(addresses):
    status, _, headers = ask(addresses.ticket)
    assert (status, headers["Location"]) == (303, urlsplit(addresses.page).path)
    assert ask(addresses.ticket)[0] == 403


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("../server.py", None, 404, "no such page"),
        ("save", None, 404, "no such page"),
        ("pictures/95", None, 400, "no such frame"),
        ("pictures/-1", None, 400, "no such frame"),
        ("marks/0", "{", 400, "not JSON"),
        pytest.param("marks/0", "[" * 50_000, 400, "not JSON", id="nested"),
        ("marks/0", '{"regoin": 1}', 400, "regoin: unknown field"),
        ("marks/0", '{"phases": {"playing": [95]}}', 400, "Only what has been recorded"),
        ("marks/0", '{"things": [{"name": "<b>", "frame": 0, "at": [1, 1]}]}', 400, "letters, digits"),
        ("marks/7", "{}", 409, "another tab"),
        ("input", '{"change": "down", "button": "f12"}', 400, "unknown key"),
        ("save", "{}", 400, "Drag out the game's region"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(addresses, path, body, status, words):
    answer = ask(addresses.page + path, body)
    assert answer[0] == status
    assert words in json.loads(answer[1])["error"]


def test_a_large_request_is_refused_unread(addresses):
    assert ask(addresses.page + "marks/0", "", **{"Content-Length": str(MOST_BODY_BYTES + 1)})[0] == 413


def test_a_port_in_use_is_named(addresses, session):
    port = urlsplit(addresses.page).port
    with pytest.raises(NotFoundError, match=f"port {port}"), guarded_server(Routes(session).answer, port):
        pass
