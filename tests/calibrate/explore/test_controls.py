"""The search for a game's controls, on small pages that each have one trap."""

from pathlib import Path

import pytest

from screenbot.calibrate.explore.controls import find_controls
from screenbot.calibrate.explore.explorer import SEED, exploring, idle, tap
from screenbot.calibrate.explore.start import StartSearch
from screenbot.calibrate.words import TextReader
from screenbot.stages.launch import make_launch

pytestmark = pytest.mark.browser

PAGE = """<body style="margin: 0"><canvas id="board" width="240" height="160"></canvas><script>
const g = board.getContext("2d");
let frame = 0, x = 110, y = 120;
function draw() {
  g.clearRect(0, 0, 240, 160);
  g.fillRect(x, y, 12, 12); g.fillRect(frame % 220, 10, 20, 20);
}
RULES</script>"""
ANY_KEY_RESTARTS = """
onkeydown = ({ key }) => (frame === 140 ? (frame = 0) : key === " " && (y = 60));
setInterval(() => ((frame = Math.min(frame + 1, 140)), (y = Math.min(y + 2, 120)), draw()), 16);
"""
# Up leads into a corridor that only Down leaves, and Space takes no other key for a second.
CORRIDOR_AND_DASH = """
let dashEnds = 0;
onkeydown = ({ key }) => {
  if (frame < dashEnds) return;
  if (key === "ArrowUp" || key === "ArrowDown") y = key === "ArrowUp" ? 80 : 120;
  else if (y === 120 && key === " ") (x += 30), (dashEnds = frame + 60);
  else if (y === 120) x += { ArrowLeft: -5, ArrowRight: 5 }[key] ?? 0;
};
setInterval(() => (frame++, draw()), 16);
"""
LETTERS_THAT_GIVE_UP = """
onkeydown = ({ key }) => {
  if (key === "n") confirm("New game?");
  if (key === "n" || key === "g") (frame = 0), (x = 110);
  x += { ArrowLeft: -15, ArrowRight: 25 }[key] ?? 0;
};
setInterval(() => (frame++, draw()), 16);
"""
FAR_TURN = """
onkeydown = ({ key }) => {
  x += { ArrowLeft: -10, ArrowRight: 10 }[key] ?? 0;
  if (key === "ArrowDown") y = 260 - y;
  if (key === "ArrowUp" && Math.abs(x - 110) >= 60) y = 80;
};
setInterval(() => (frame++, draw()), 16);
"""
DEADLY_TURN = """
onkeydown = ({ key }) => {
  if (y === 120) x += { ArrowLeft: -10, ArrowRight: 10 }[key] ?? 0;
  if (key === "ArrowUp") y = 80;
};
setInterval(() => ((frame += y === 120), draw()), 16);
"""
W_WITHOUT_UP = """
onkeydown = ({ key }) => ((x += { ArrowLeft: -10, ArrowRight: 10 }[key] ?? 0), (y -= 10 * (key === "w")));
setInterval(() => (frame++, draw()), 16);
"""
OPPOSITE_LETTERS = """
onkeydown = ({ key }) => {
  x += { ArrowLeft: -10, ArrowRight: 10 }[key] ?? 0;
  y += { z: -10, x: 10 }[key] ?? 0;
};
setInterval(() => (frame++, draw()), 16);
"""


@pytest.mark.parametrize(
    ("rules", "keys"),
    [
        (ANY_KEY_RESTARTS, {"space"}),
        (CORRIDOR_AND_DASH, {"left", "right", "up", "down", "space"}),
        (LETTERS_THAT_GIVE_UP, {"left", "right"}),
        (FAR_TURN, {"left", "right", "up", "down"}),
        (DEADLY_TURN, {"left", "right", "up"}),
        (W_WITHOUT_UP, {"left", "right", "w"}),
        (OPPOSITE_LETTERS, {"left", "right", "x", "z"}),
    ],
    ids=[
        "any key restarts",
        "a corridor and a dash",
        "letters that give up",
        "a far turn",
        "a deadly turn",
        "w",
        "opposite letters",
    ],
)
def test_the_controls_are_those_that_a_person_would_use(rules, keys):
    Path("page.html").write_text(PAGE.replace("RULES", rules))
    with exploring("page", (240, 170), make_launch({"source": "page.html"}, "stepped")) as explorer:
        controls = find_controls(explorer, SEED, (), 0, (), ())
    assert (set(controls.keys), controls.countdown) == (keys, 0)


@pytest.mark.parametrize(
    "ending",
    ['frame % 150 || alert("Game over")', "Math.random() < 0.002 && clearInterval(loop)"],
    ids=["alert", "standstill"],
)
def test_the_time_in_which_a_game_was_lost_is_no_countdown(ending):
    rules = f"""
    onkeydown = ({{ key }}) => (x += {{ ArrowLeft: -15, ArrowRight: 25 }}[key] ?? 0);
    const loop = setInterval(() => (frame++, {ending}, draw()), 16);
    """
    Path("page.html").write_text(PAGE.replace("RULES", rules))
    with exploring("page", (240, 170), make_launch({"source": "page.html"}, "stepped")) as explorer:
        assert find_controls(explorer, SEED, (), 3, (), (), ["left", "right"]).countdown == 0


def test_space_is_no_control_where_it_only_presses_the_start_button_again():
    rules = """
    document.body.insertAdjacentHTML("beforeend", '<br><button id="go">Start/Restart</button>');
    let timer;
    const tick = () => (frame++, draw());
    go.onclick = () => (clearInterval(timer), (frame = 0), (timer = setInterval(tick, 16)));
    onkeydown = ({ key }) => (x += { ArrowLeft: -15, ArrowRight: 25 }[key] ?? 0);
    """
    Path("page.html").write_text(PAGE.replace("RULES", rules))
    with exploring("page", (240, 220), make_launch({"source": "page.html"}, "stepped")) as explorer:
        controls = find_controls(explorer, SEED, tap((30, 175)) + idle(0.5), 0, [(30, 175)], ())
    assert (set(controls.keys), list(controls.left_out)) == ({"left", "right"}, ["space", "enter"])


def test_a_click_on_a_drop_down_list_leaves_the_page_running():
    clock = '<p id="clock"></p><script>setInterval(() => (clock.textContent = Date.now()), 50)</script>'
    Path("page.html").write_text(f'<body style="margin: 0"><select><option>Easy<option>Hard</select>{clock}')
    with exploring("page", (640, 480), make_launch({"source": "page.html"}, "stepped")) as explorer:
        *_, earlier, later = explorer.glances(
            explorer.after(SEED, idle(1)), idle(0.3) + tap((9, 9)), (1, 5, 8)
        )
        assert explorer.differ(earlier, later)
        assert not explorer.stage.devtools.evaluate("document.querySelector('select').matches(':open')")


@pytest.mark.parametrize("box", ["", "overflow: auto; width: 320px; height: 200px"], ids=["page", "element"])
def test_a_click_on_a_scrollbar_leaves_the_page_running_where_it_was(box):
    clock = '<p id="clock"></p><script>setInterval(() => (clock.textContent = Date.now()), 50)</script>'
    tall = f'<div style="{box}"><div style="height: 900px">{clock}</div></div>'
    Path("page.html").write_text(f'<!doctype html><body style="margin: 0">{tall}')
    with exploring("page", (320, 210), make_launch({"source": "page.html"}, "stepped")) as explorer:
        *_, earlier, later = explorer.glances(explorer.after(SEED, idle(1)), tap((313, 150)) * 3, (1, 7, 9))
        assert explorer.differ(earlier, later)


def first_way_in(rules):
    Path("page.html").write_text(PAGE.replace("RULES", rules))
    with exploring("page", (240, 220), make_launch({"source": "page.html"}, "stepped")) as explorer:
        return next(StartSearch(explorer, TextReader()).ways_in())


def test_a_button_that_sets_a_game_going_is_pressed_though_the_keys_act_before():
    start, controls = first_way_in("""
    document.body.insertAdjacentHTML("beforeend", '<br><button id="go">Start/Pause</button>');
    go.onclick = () => setInterval(() => (frame++, draw()), 16);
    onkeydown = ({ key }) => ((x += { ArrowLeft: -15, ArrowRight: 25 }[key] ?? 0), draw());
    draw();
    """)
    ((_, y),) = start.controls
    assert y > 160
    assert set(controls.keys) == {"left", "right"}
