"""QWOP's calibration. The game is not ours to ship, so tests that play it need SCREENBOT_QWOP."""

import os

import numpy as np
import pytest
from PIL import Image

import screenbot
from screenbot.env.episode import Limits
from screenbot.env.runner import EpisodeRunner
from screenbot.spec.launch import Launch
from screenbot.store.games import load_game
from screenbot.store.genomes import key_genome, load_genome
from tests.html5_qwop import flash, html5
from tests.support import ROOT

GAME = load_game("qwop")


@pytest.mark.parametrize("zoom", [0.75, 1.25, 2])
@pytest.mark.parametrize(
    ("name", "phase", "score"),
    [("intro", "ready", 0.3), ("finished", "won", 100.1), ("fallen-backwards", "over", -1.2)],
)
def test_it_reads_at_any_scale_and_with_shifted_colours(name, phase, score, zoom):
    image = Image.open(ROOT / f"fixtures/qwop/{name}.png").convert("RGB")
    image = image.resize((round(image.width * zoom), round(image.height * zoom)), Image.Resampling.BILINEAR)
    shifted = (np.asarray(image) - np.array([22, 13, 11])).clip(0, 255).astype(np.uint8)
    Image.fromarray(shifted).save("screen.png", compress_level=1)
    sighting = screenbot.see("qwop", "screen.png")
    assert (sighting.phase, sighting.score) == (phase, score)
    assert sighting.region[2] == pytest.approx(640 * zoom, rel=0.01)


def test_with_no_source_it_names_the_three_ways(cli, monkeypatch):
    monkeypatch.delenv("SCREENBOT_QWOP", raising=False)
    done = cli("play", "qwop", "--stage", "stepped", "--keys", "Q+q+")
    assert done.returncode
    assert all(way in done.stderr for way in ("--stage screen", "--source https", "SCREENBOT_QWOP"))


def test_a_wrong_letter_is_named_with_its_position(cli):
    done = cli("play", "qwop", "--stage", "stepped", "--keys", "Q+qX+")
    assert done.returncode == 2
    assert "'X' at position 4" in done.stderr


@pytest.mark.skipif(not os.environ.get("SCREENBOT_QWOP"), reason="SCREENBOT_QWOP names no copy of the game")
@pytest.mark.browser
def test_a_run_depends_on_its_seed_and_not_on_the_fall_before():
    champion, faller = load_genome(None, GAME)[1], key_genome("QP300qpWO300wo", GAME)
    with EpisodeRunner(GAME, Launch(stage="stepped")) as runner:
        first, fall, again = (runner.play(each, 1, Limits(5)) for each in (champion, faller, champion))
    assert (first.end, fall.end) == ("limit", "over")
    assert first.score > 1
    assert first.model_dump(exclude={"wall_seconds", "costs"}) == again.model_dump(
        exclude={"wall_seconds", "costs"}
    )


def seen(picture, zoom=1):
    page = Image.new("RGB", (round(700 * zoom), round(500 * zoom)), "white")
    size = round(640 * zoom), round(400 * zoom)
    page.paste(Image.fromarray(picture).resize(size, Image.Resampling.BILINEAR), (20, 30))
    page.save("screen.png", compress_level=1)
    return screenbot.see("qwop", "screen.png")


@pytest.mark.parametrize("zoom", [0.55, 1, 1.25])
@pytest.mark.parametrize(
    ("name", "phase", "score"),
    [
        ("intro", "ready", 0.3),
        ("standing", "playing", 0.2),
        ("fallen", "over", 1.8),
        ("finished", "won", 100.1),
    ],
)
def test_the_html5_layout_is_read_at_its_own_scale(name, phase, score, zoom):
    sighting = seen(html5(name), zoom)
    assert (sighting.phase, sighting.score) == (phase, score)
    assert sighting.region == pytest.approx((20, 30, 640 * zoom, 400 * zoom), abs=2)


@pytest.mark.parametrize(("name", "phase"), [("fallen", "over"), ("finished", "won")])
def test_an_ending_is_told_by_its_words_where_the_box_has_moved_and_has_no_medal(name, phase):
    picture = html5(name)
    picture[104:160, 134:178] = picture[150, 135]
    picture[107:305, 120:503] = picture[99:297, 129:512].copy()
    assert seen(picture).phase == phase


def test_the_keys_alone_are_not_taken_for_the_game():
    picture = flash("standing").copy()
    picture[100:] = np.linspace(0, 255, 300)[:, None, None] % 64
    assert not seen(picture).found


@pytest.mark.parametrize(("top", "score"), [(41, 100.1), (38, 100.1), (28, None)])
def test_a_head_before_the_distance_leaves_it_right_or_missing(top, score):
    picture = html5("finished")
    picture[top:70, 262:292] = (50, 25, 20)  # It hides the decimal point.
    sighting = seen(picture)
    assert (sighting.found, sighting.score) == (True, score)
