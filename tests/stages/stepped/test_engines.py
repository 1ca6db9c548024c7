"""One small game, written for each of five engines, in their real builds from npm."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import platformdirs
import pytest
from filelock import FileLock

from screenbot.spec.geometry import Area
from screenbot.spec.images import encode_png
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.page import PageSpec
from screenbot.vision.images import sample

pytestmark = pytest.mark.browser

PACKAGES = ("phaser@3.90.0", "pixi.js@8.23.0", "p5@2.4.0", "three@0.188.0", "kaplay@3001.0.19")
BUILDS = (
    "phaser/dist/phaser.min.js",
    "pixi.js/dist/pixi.min.mjs",
    "p5/lib/p5.min.js",
    "three/build/three.module.js",
    "three/build/three.core.js",
    "kaplay/dist/kaplay.js",
)
THINNED = Area(0, 0, 400, 300, 3, 3, colour=True)
CORNER = Area(30, 170, 150, 60, colour=True)


@pytest.fixture(scope="module")
def builds():
    if not (npm := shutil.which("npm")):
        pytest.skip("npm fetches the engines.")
    folder = platformdirs.user_cache_path("screenbot-tests", ensure_exists=True)
    with FileLock(folder / "lock"):
        stamp = folder / "installed"
        if not stamp.exists() or stamp.read_text() != " ".join(PACKAGES):
            flags = ["--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run([npm, "install", *flags, *PACKAGES], check=True, capture_output=True)
            stamp.write_text(" ".join(PACKAGES))
    return {name: (folder / "node_modules" / name).read_bytes() for name in BUILDS}


def middle(picture, colour):
    """Return the x of a colour in the thinned picture."""
    return 3 * np.nonzero((picture == colour).all(axis=2))[1].mean()


@pytest.mark.parametrize("engine", ["phaser", "pixi", "p5", "three", "kaplay"])
def test_a_game_loads_draws_in_webgl_takes_keys_and_repeats(open_page, sites, builds, engine):
    page = (Path(__file__).parent / "engines" / f"{engine}.html").read_text()
    sites.files = builds | {"game.html": page, "block.png": encode_png(np.full((40, 40, 3), 255, np.uint8))}
    stage = open_page(PageSpec.whole_window(engine, (400, 300)), f"{sites.a}/game.html")

    def play(seed):
        stage.reset(seed)
        first = stage.step(NO_INPUT, 0.3, [THINNED]).pixels
        later = [stage.step(InputState.holding("right"), 0.1, [THINNED, CORNER]).pixels for _ in range(5)]
        return first[THINNED], later[-1]

    first, last = play(1)
    assert middle(first, (255, 0, 0)) == pytest.approx(60, abs=2)
    assert middle(last[THINNED], (255, 0, 0)) == pytest.approx(116, abs=6)
    screen = stage.screenshot()
    for area in (THINNED, CORNER):
        assert (np.abs(last[area].astype(int) - sample(screen, stage.view, area)) > 8).mean() < 0.002
    assert stage.devtools.evaluate("document.querySelector('canvas').getContext('2d')") is None

    taken = stage.pixel_reader.screenshots
    assert np.array_equal(play(1)[1][THINNED], last[THINNED])
    assert middle(play(2)[0], (255, 255, 0)) != middle(first, (255, 255, 0))
    assert stage.pixel_reader.screenshots == taken
    assert set(sites.counts().values()) == {1}
