"""No command overwrites a file that it did not make."""

import io
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

import screenbot
from screenbot.spec.errors import BadInputError
from screenbot.store.outputs import write_output
from tests.support import ROOT, symlink

SCREENSHOT = ROOT / "fixtures/dino/offline-4.png"
HEADING = b"generation,round,candidate,fitness,score,end,game_seconds,wall_seconds,seed,symptoms,measure.x"


def sample(kind, level):
    if kind == "html":
        return b"<p>%d</p>" % level
    if kind == "csv":
        return HEADING + b"\r\n1,1,1,%d,1,over,1,1,1,,1\r\n" % level
    Image.new("L", (4, 4), level).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["png", "gif", "html", "csv"])
def test_our_output_is_replaced_until_the_user_edits_it(kind):
    path = Path("x" * 250 + f".{kind}")
    write_output(path, kind, sample(kind, 1))
    write_output(path, kind, sample(kind, 200))
    if kind in ("png", "gif"):
        with Image.open(path) as image:
            assert image.convert("L").getpixel((0, 0)) == 200
    else:
        assert path.read_bytes().startswith(sample(kind, 200))
    path.write_bytes(edited := path.read_bytes()[:-2] + b",my note" + path.read_bytes()[-2:])
    with pytest.raises(BadInputError, match="Choose another name"):
        write_output(path, kind, sample(kind, 1))
    assert path.read_bytes() == edited


@pytest.mark.parametrize("kind", ["png", "gif", "html", "csv"])
def test_other_files_links_and_folders_are_refused(kind):
    Path("empty").touch()
    Path("mine").write_bytes(b"a,b\r\n1,2\r\n" if kind == "csv" else sample(kind, 1))
    for name in ("empty", "mine", ".", "mine/below"):
        with pytest.raises(BadInputError, match=re.escape(str(Path(name)))):
            write_output(Path(name), kind, sample(kind, 2))
    symlink(Path("link"), "nowhere")
    with pytest.raises(BadInputError, match="link"):
        write_output(Path("link"), kind, sample(kind, 2))


def test_an_unmarked_report_is_replaced_only_in_its_run_folder():
    old = (
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; img-src data:; '
        'style-src \'unsafe-inline\'">\n<link rel="icon" href="data:,">'
    )
    report = Path("report.html")
    report.write_bytes(old.encode())
    with pytest.raises(BadInputError):
        write_output(report, "html", b"new")
    Path("run.json").touch()
    write_output(report, "html", b"new")
    assert report.read_text().startswith("new")
    report.write_text("<p>My own page</p>")
    with pytest.raises(BadInputError):
        write_output(report, "html", b"new")


@pytest.mark.parametrize(
    ("target", "words"), [("recording/episode-0001.zst", "is neither"), (".", "a folder")]
)
def test_replay_refuses_its_gif_before_any_work(cli, target, words):
    episode = Path(shutil.copytree(ROOT / "tests/released/recording-dino", "recording"), "episode-0001.zst")
    before = episode.read_bytes()
    done = cli("replay", "recording", "--gif", target)
    assert (done.returncode, done.stdout, episode.read_bytes()) == (2, "", before)
    assert words in done.stderr


def test_an_overlay_goes_beside_a_picture_of_the_same_name(cli):
    Image.new("RGB", (40, 30)).save("a.jpg")
    shutil.copy(SCREENSHOT, "a.png")
    for _ in range(2):
        cli("see", "dino", "a.jpg", "--overlay", ".")
    assert sorted(path.name for path in Path().iterdir()) == ["a-overlay.png", "a.jpg", "a.png"]
    for image, overlay in [("a.jpg", "a.png"), ("a-overlay.png", "a-overlay.png")]:
        with pytest.raises(BadInputError, match="Choose another name"):
            screenbot.see("dino", image, overlay=overlay)
    assert Path("a.png").read_bytes() == SCREENSHOT.read_bytes()
