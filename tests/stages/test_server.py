import http.client
from urllib.parse import urlsplit

import pytest

from screenbot.stages.server import files_under, headers_by_name, serving
from tests.support import symlink


@pytest.mark.parametrize(
    ("path", "own_host", "status"),
    [("/page.html", True, 200), ("/page.html", False, 404), ("/../secret", True, 404), ("/link", True, 404)],
)
def test_only_the_folder_is_served_and_only_under_its_secret_name(tmp_path, path, own_host, status):
    (tmp_path / "game").mkdir()
    (tmp_path / "game/page.html").write_text("page")
    (tmp_path / "secret").write_text("secret")
    if path == "/link":
        symlink(tmp_path / "game/link", tmp_path / "secret")
    with serving(files_under(tmp_path / "game"), headers_by_name) as address:
        connection = http.client.HTTPConnection("127.0.0.1", urlsplit(address).port)
        connection.request(
            "GET", path, headers={"Host": urlsplit(address).netloc if own_host else "localhost"}
        )
        assert connection.getresponse().status == status
        connection.close()
