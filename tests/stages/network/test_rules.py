import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.stages.network.rules import Request, late_address, late_headers

SITE = "https://games.example"


@pytest.mark.parametrize(
    ("asked", "kind", "stored", "fetched"),
    [
        ("/level2.json", "Fetch", [], "/level2.json"),
        ("/boss.png?v=3", "Image", [], "/boss.png"),
        ("/engine", "Script", [], "/engine"),
        ("/pixel.gif?score=120", "Image", [], "/pixel.gif"),
        ("/score?value=120", "Fetch", [], None),
        ("/score/120", "XHR", [], None),
        ("/score/12.5", "Image", [], None),
        ("/submit.php", "XHR", [], None),
        ("/submit?score=120&callback=done", "Script", [], None),
        ("/config?_=1735689601000", "XHR", ["/config?_=1735689602000"], "/config?_=1735689602000"),
        ("/config?r=k3j2h4g5f6", "XHR", ["/config?r=a1b2c3d4e5"], "/config?r=a1b2c3d4e5"),
        ("/config?level=2", "XHR", ["/config?level=1"], None),
        ("/level.json?n=2", "XHR", ["/level.json?n=1"], None),
        ("/level.json?n=2", "XHR", ["/level.json?n=1", "/level.json?n=2"], "/level.json?n=2"),
        ("/play?id=5&score=120", "Document", ["/play?id=5"], "/play?id=5"),
    ],
)
def test_a_late_request_fetches_a_file_or_nothing(asked, kind, stored, fetched):
    address = late_address(Request(SITE + asked, kind=kind), [SITE + each for each in stored], False)
    assert address == (fetched and SITE + fetched)


def test_a_query_that_the_visit_used_stays_on_a_file():
    assert late_address(Request(f"{SITE}/boss.png?key=abc"), [], True) == f"{SITE}/boss.png?key=abc"


@given(
    st.from_regex(r"[a-z]{1,5}(\.(png|json|js|php))?", fullmatch=True),
    st.from_regex(r"[a-z0-9=&.?]{1,20}", fullmatch=True),
    st.sampled_from(["Fetch", "XHR", "Image", "Script", "Document", "Media"]),
    st.lists(st.sampled_from(["", "?v=1", "?t=0.123456789"]), unique=True),
)
def test_no_new_query_ever_leaves(path, query, kind, queries):
    stored = [f"{SITE}/{path}{each}" for each in queries]
    address = late_address(Request(f"{SITE}/{path}?{query}", kind=kind), stored, False)
    assert address in (None, f"{SITE}/{path}", *stored)


def test_a_late_request_carries_no_header_that_a_page_wrote():
    headers = {"X-Score": "120", "Cookie": "best=120", "Referer": f"{SITE}/a?score=120", "Accept": "*/*"}
    assert late_headers(headers, "id=1") == {"accept": "*/*", "referer": f"{SITE}/", "cookie": "id=1"}
