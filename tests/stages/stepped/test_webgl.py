"""WebGL is drawn late and in parts, and must look as if every frame had been drawn whole."""

from pathlib import Path

import numpy as np
import pytest

from screenbot.spec.geometry import Area
from screenbot.spec.inputs import NO_INPUT
from screenbot.spec.page import PageSpec
from screenbot.vision.images import sample, whole

pytestmark = pytest.mark.browser

SIZE = (240, 160)
THINNED, CORNER = Area(0, 0, *SIZE, 5, 3, colour=True), Area(7, 100, 60, 40, colour=True)
PAGE = """<!doctype html><body style="margin: 0; background: navy">
<canvas id="canvas" width="240" height="160" style="display: block"></canvas><script>
const gl = canvas.getContext("webgl", { antialias: false, OPTIONS });
const program = gl.createProgram();
for (const [kind, source] of [
  [gl.VERTEX_SHADER, `attribute vec2 at; varying vec2 p;
    void main() { p = at; gl_Position = vec4(at, 0, 1); }`],
  [gl.FRAGMENT_SHADER, `precision highp float; uniform vec4 colour; uniform sampler2D picture; varying vec2 p;
    void main() { gl_FragColor = colour.a == 0. ? texture2D(picture, p / 2. + .5) : COLOUR; }`],
]) {
  const shader = gl.createShader(kind);
  gl.shaderSource(shader, source), gl.compileShader(shader), gl.attachShader(program, shader);
}
gl.linkProgram(program), gl.useProgram(program), gl.enableVertexAttribArray(0);
gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer()), gl.bufferData(gl.ARRAY_BUFFER, 32, gl.DYNAMIC_DRAW);
gl.vertexAttribPointer(0, 2, gl.FLOAT, false, 0, 0);
const [corners, colour] = [new Float32Array(8), gl.getUniformLocation(program, "colour")];
function box(x, y, width, height, ...rgba) {
  const [l, r, t, b] = [x / 120 - 1, (x + width) / 120 - 1, 1 - y / 80, 1 - (y + height) / 80];
  corners.set([l, t, r, t, l, b, r, b]);
  gl.bufferSubData(gl.ARRAY_BUFFER, 0, corners), gl.uniform4fv(colour, rgba);
  gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
}
const [texture, target] = [gl.createTexture(), gl.createFramebuffer()];
gl.bindTexture(gl.TEXTURE_2D, texture);
gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 240, 160, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
for (const name of ["WRAP_S", "WRAP_T"]) {
  gl.texParameteri(gl.TEXTURE_2D, gl[`TEXTURE_${name}`], gl.CLAMP_TO_EDGE);
}
gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
gl.bindFramebuffer(gl.FRAMEBUFFER, target);
gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
gl.bindFramebuffer(gl.FRAMEBUFFER, null);
function throughTexture(draw) {
  gl.bindTexture(gl.TEXTURE_2D, null), gl.bindFramebuffer(gl.FRAMEBUFFER, target);
  draw();
  gl.bindTexture(gl.TEXTURE_2D, texture), gl.bindFramebuffer(gl.FRAMEBUFFER, null);
  box(0, 0, 240, 160, 0, 0, 0, 0);
}
var n = 0;
const player = () => box(2 * n, 110, 20, 20, 1, 0, 0, 1);
requestAnimationFrame(function frame() { n++; PAINT; requestAnimationFrame(frame); });
</script>"""


@pytest.fixture
def show(open_page):
    def open_(draw, options="", colour="colour"):
        page = PAGE.replace("PAINT", draw).replace("OPTIONS", options).replace("COLOUR", colour)
        Path("page.html").write_text(page)
        stage = open_page(PageSpec.whole_window("page", SIZE), "page.html")
        stage.reset(1)
        return stage

    return open_


def red_columns(picture):
    columns = np.flatnonzero((picture[115] == (255, 0, 0)).all(axis=1))
    return columns[0], columns[-1] + 1


def assert_like_the_screen(stage, pixels):
    screen = stage.screenshot()
    for area, picture in pixels.items():
        assert np.abs(picture.astype(int) - sample(screen, stage.view, area)).max() <= 2
    return screen


@pytest.mark.parametrize(
    ("draw", "options", "leaves_a_trail"),
    [
        ("player()", "", False),
        ("player(), box(100, 20, 90, 120, 0, 0.25, 0, 0.5)", "", False),
        ("gl.clearColor(0, 1, 0, 1), gl.clear(gl.COLOR_BUFFER_BIT), player()", "alpha: false", False),
        ("gl.enable(gl.SCISSOR_TEST), gl.scissor(3, 36, 200, 90), player()", "", False),
        (
            "gl.viewport(11, 0, 99, 60), box(0, 0, 500, 90, 0, 1, 0, 1), "
            "gl.viewport(0, 0, 240, 160), player()",
            "",
            False,
        ),
        ("throughTexture(() => (gl.clear(gl.COLOR_BUFFER_BIT), player()))", "", False),
        ("throughTexture(player)", "", True),
        ("player()", "preserveDrawingBuffer: true", True),
    ],
)
def test_parts_are_the_screens_own_pixels_and_nothing_that_stays_is_skipped(
    show, draw, options, leaves_a_trail
):
    stage = show(draw, options)
    for _ in range(5):
        pixels = stage.step(NO_INPUT, 0.07, [THINNED, CORNER]).pixels
    screen, frames = assert_like_the_screen(stage, pixels), stage.devtools.evaluate("n")
    assert red_columns(screen) == (2 if leaves_a_trail else 2 * frames, 2 * frames + 20)


def test_the_last_frame_of_a_game_that_stops_drawing_stays_for_any_area(show):
    stage = show("if (n <= 10) player()")
    for _ in range(5):
        stage.step(NO_INPUT, 0.07, [THINNED])
    for area in (CORNER, THINNED, whole(SIZE)):
        pixels = stage.step(NO_INPUT, 0.07, [area]).pixels
    assert red_columns(assert_like_the_screen(stage, pixels)) == (20, 40)


def test_a_texture_that_was_drawn_once_outlasts_a_second_look_at_its_frame(show):
    makes = "gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 240, 160, 0, gl.RGBA, gl.UNSIGNED_BYTE, null)"
    stage = show(
        f"window.bakes ? ({makes}, throughTexture(player), (bakes = false)) : throughTexture(() => {{}})"
    )
    stage.step(NO_INPUT, 0.07, [THINNED])
    frames = stage.devtools.evaluate("(bakes = true) && n") + 1
    for _ in range(2):
        screen = assert_like_the_screen(stage, stage.step(NO_INPUT, 0.03, [THINNED]).pixels)
    assert red_columns(screen) == (2 * frames, 2 * frames + 20)


def test_a_shader_that_knows_its_pixels_place_is_drawn_whole(show):
    stage = show("box(0, 0, 240, 160, 1, 1, 1, 1)", colour="vec4(gl_FragCoord.xy / 240., 0, 1)")
    for _ in range(3):
        pixels = stage.step(NO_INPUT, 0.07, [THINNED]).pixels
    assert assert_like_the_screen(stage, pixels)[0, -1, 0] > 250


def test_a_page_that_reads_its_canvas_finds_what_it_drew(show):
    stage = show("""player();
      const [own, copy] = [new Uint8Array(4), document.createElement("canvas").getContext("2d")];
      if (n % 2) gl.readPixels(2 * n + 19, 40, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, own);
      else copy.drawImage(canvas, 0, 0), own.set(copy.getImageData(2 * n + 19, 120, 1, 1).data);
      (window.seen ??= new Set()).add(`${own}`)""")
    for _ in range(3):
        stage.step(NO_INPUT, 0.07, [THINNED])
    assert stage.devtools.evaluate("[...seen]") == ["255,0,0,255"]
