"""The page that plays a Flash file, with a stand-in for Ruffle that draws as Ruffle does."""

from pathlib import Path

import numpy as np
import pytest

from screenbot.spec.geometry import Area, View
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.launch import Launch
from screenbot.stages.factory import open_stage
from screenbot.stages.flash.ruffle import VARIABLE
from screenbot.store.games import load_game
from screenbot.vision.images import sample
from tests.stages.flash.test_site import movie

RUFFLE = """
function createPlayer() {
  const player = document.createElement("ruffle-player");
  player.attachShadow({ mode: "open" }).innerHTML = "<canvas width=640 height=400 style='display: block'>";
  const context = player.shadowRoot.firstChild.getContext("2d");
  const dots = new OffscreenCanvas(7, 7).getContext("2d");
  for (let n = 0; n < 49; n++) {
    dots.fillStyle = `rgb(${5 * n}, ${(37 * n) % 256}, 90)`;
    dots.fillRect(n % 7, Math.floor(n / 7), 1, 1);
  }
  let frames = 0;
  function draw() {
    requestAnimationFrame(draw);
    context.resetTransform();
    context.fillStyle = "navy";
    context.globalCompositeOperation = "copy";
    context.fillRect(0, 0, 640, 400);
    context.globalCompositeOperation = "source-over";
    context.imageSmoothingEnabled = false;
    context.save();
    context.fillStyle = "lime";
    context.fillRect(0, 0, 30, 30);
    context.restore();
    context.fillStyle = "lime";
    context.fillRect(600, 0, 30, 30);
    context.setTransform(1, 0, 0, 1, ++frames, 40);
    context.fillStyle = context.createPattern(dots.canvas, "repeat");
    context.fillRect(-100, 0, 800, 360);
  }
  player.ruffle = () => ({ load: async () => requestAnimationFrame(draw) });
  return player;
}
window.RufflePlayer = { newest: () => ({ createPlayer }) };
"""
AREAS = [
    Area(0, 0, 640, 60, colour=True),
    Area(101, 90, 80, 40, 2, 2, colour=True),
    Area(90, 80, 400, 300, 4, 4, colour=True),
]


@pytest.mark.browser
def test_each_area_is_painted_by_itself_as_a_screenshot_shows_it(tmp_path, monkeypatch):
    Path("ruffle.js").write_text(RUFFLE)
    Path("core.wasm").touch()
    Path("game.swf").write_bytes(movie())
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    with open_stage(load_game("qwop").page, Launch(stage="stepped", source="game.swf")) as stage:
        first, second = (stage.step(NO_INPUT, 0.05, AREAS).pixels for _ in range(2))
        window = stage.screenshot()
    for area in AREAS:
        assert np.array_equal(second[area], sample(window, View(320, 200, 1, (640, 400)), area))
        assert not np.array_equal(first[area], second[area])
    assert second[AREAS[0]][10, [10, 300, 610]].tolist() == [[0, 255, 0], [0, 0, 128], [0, 255, 0]]
