import contextlib
import functools
import http.server
import io
import threading
import time
import wave

import numpy as np
import pytest
from PIL import Image

from screenbot.env.episode import Episode
from screenbot.spec.geometry import Area, View
from screenbot.spec.inputs import NO_INPUT, InputState
from screenbot.spec.page import PageSpec
from screenbot.spec.protocols import NO_ACTION, Action, Needs
from screenbot.stages.stepped.stage import NotSteppableError
from screenbot.store.games import load_game
from screenbot.vision.images import sample, whole
from tests.catch import FOLDER, copy_of_catch

pytestmark = pytest.mark.browser

WHOLE = whole((200, 120))
ON_THE_PAGE = View(50, 30, 1, (200, 120))


@pytest.fixture
def open_catch(open_page):
    def open_(query="", changes=None, source=None):
        game = load_game(copy_of_catch(query, changes))
        stage = open_page(game.page, source)
        return stage, Episode(game, stage, Needs(("paddle.x", "ball.x", "ball.y")))

    return open_


@contextlib.contextmanager
def site():
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=FOLDER)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port
        server.shutdown()


def moves(episode, seed):
    episode.reset(seed)
    steps = [episode.step(Action(frozenset(["left"]))).observation.values for _ in range(3)]
    return [(values["paddle.x"], values["ball.x"], values["ball.y"]) for values in steps]


def assert_plays_and_repeats(episode):
    first = moves(episode, 1)
    (x, _, y), (later_x, _, later_y) = first[0], first[-1]
    assert (x - later_x, later_y - y) == (pytest.approx(24, abs=4), pytest.approx(12, abs=3))
    assert moves(episode, 1) == first


@pytest.mark.parametrize("loop", ["frames", "interval", "timeouts", "promises", "css", "worker"])
def test_any_kind_of_loop_runs_at_its_own_speed_and_repeats(open_catch, loop):
    stage, episode = open_catch(f"loop={loop}")
    assert_plays_and_repeats(episode)
    assert stage.pixel_reader.screenshots == 0


def test_another_seed_gives_another_game(open_catch):
    _, episode = open_catch()
    assert moves(episode, 1) != moves(episode, 2)


@pytest.mark.parametrize("draw", ["part", "stack", "webgl", "mixed"])
def test_canvases_are_read_as_the_screen_shows_them_with_no_screenshot_for_each_step(open_catch, draw):
    stage, episode = open_catch(f"draw={draw}")
    episode.reset(1)
    before, thinned = stage.pixel_reader.screenshots, Area(1, 3, 199, 117, 4, 5)
    frames = [stage.step(InputState.holding("left"), 0.03, [WHOLE, thinned]) for _ in range(3)]
    assert stage.pixel_reader.screenshots == before
    screen = stage.screenshot()
    for area in (WHOLE, thinned):
        assert np.array_equal(frames[-1].pixels[area], sample(screen, ON_THE_PAGE, area))
    assert (
        episode.step(NO_ACTION).observation.values["paddle.number"]
        == episode.reading.values["ball.number"]
        == 1
    )


def test_see_through_scenery_over_and_under_a_canvas_is_in_the_pixels(open_catch):
    stage, episode = open_catch("draw=mixed")
    episode.reset(1)
    stage.devtools.evaluate("""
        field.children[1].style.background = "linear-gradient(navy, teal)";
        add(field, "p", "left: 20px; width: 170px; height: 90px; background: #0f08").textContent = "Hi";
    """)
    pixels = stage.step(NO_INPUT, 0, [WHOLE]).pixels[WHOLE]
    assert np.abs(pixels.astype(int) - sample(stage.screenshot(), ON_THE_PAGE, WHOLE)).max() <= 3


def test_a_filter_over_the_page_does_not_hide_a_canvas_among_scenery(open_catch):
    stage, episode = open_catch("draw=mixed")
    episode.reset(1)
    stage.devtools.evaluate("document.documentElement.style.cssText = 'filter: invert(1); background: red'")
    pixels = stage.step(NO_INPUT, 0, [WHOLE]).pixels[WHOLE]
    assert np.array_equal(pixels, sample(stage.screenshot(), ON_THE_PAGE, WHOLE))


@pytest.mark.parametrize(
    "style", ["clip: rect(0, 0, 0, 0)", "clip-path: inset(50%)", "clip-path: polygon(0 0, 0 0, 0 0)"]
)
def test_a_text_for_screen_readers_costs_no_screenshot(open_catch, style):
    stage, episode = open_catch()
    episode.reset(1)
    stage.devtools.evaluate(f"add(field, 'p', 'left: 20px; top: 0; {style}').textContent = 'Started'")
    pixels = stage.step(NO_INPUT, 0, [WHOLE]).pixels[WHOLE]
    assert stage.pixel_reader.screenshots == 0
    assert np.array_equal(pixels, sample(stage.screenshot(), ON_THE_PAGE, WHOLE))


def test_a_game_without_a_canvas_is_played_by_screenshots(open_catch):
    assert_plays_and_repeats(open_catch("draw=elements")[1])


def test_a_calibration_that_gives_the_place_needs_no_finder(open_catch):
    changes = {"source = {": "source = { viewport = [400, 300], at = [50, 30],", "[255, 0, 255]": "[1, 2, 3]"}
    stage, episode = open_catch("draw=part", changes)
    assert_plays_and_repeats(episode)
    assert stage.devtools.evaluate("[innerWidth, innerHeight]") == [400, 300]


def test_a_finder_serves_where_another_page_shows_the_game_away_from_its_known_place(open_catch):
    changes = {"source = {": "source = { viewport = [400, 300], at = [150, 160],"}
    assert_plays_and_repeats(open_catch("draw=part", changes)[1])


def test_a_game_that_a_transition_zooms_and_moves_is_found_again(open_catch):
    stage, episode = open_catch("draw=part")
    episode.reset(1)
    stage.devtools.evaluate("field.style = 'transition: 0.1s; transform: translate(60px, 40px) scale(2)'")
    stage.step(NO_INPUT, 0.2, ())
    stage.find()
    assert stage.step(NO_INPUT, 0, [WHOLE]).pixels[WHOLE][8, 8].tolist() == [255, 255, 0]


def test_a_game_in_a_frame_takes_keys_and_clicks(open_catch):
    _, episode = open_catch("frame=own", {'right = "right"': "right = [150, 60]"})
    assert_plays_and_repeats(episode)
    for action in (["right"], [], []):
        observation = episode.step(Action(frozenset(action))).observation
    assert observation.values["paddle.x"] == pytest.approx(150, abs=1)


def test_a_game_in_a_frame_from_another_origin_is_stepped(open_catch):
    with site() as outer, site() as inner:
        assert_plays_and_repeats(open_catch(source=f"http://127.0.0.1:{outer}/game.html?frame={inner}")[1])


def test_a_page_without_the_game_says_so(open_catch, tmp_path):
    (tmp_path / "empty.html").write_text("<p>Nothing here")
    with pytest.raises(NotSteppableError, match=r"no finder sees it.*--stage virtual"):
        open_catch(source=str(tmp_path / "empty.html"))


def test_nothing_that_an_episode_saves_reaches_the_next(open_catch):
    stage, _ = open_catch()
    stage.devtools.evaluate("localStorage.best = sessionStorage.best = 1; document.cookie = 'best=1'")
    stage.reset(1)
    assert stage.devtools.evaluate("[localStorage.length, sessionStorage.length, document.cookie]") == [
        0,
        0,
        "",
    ]


def test_the_pages_of_earlier_episodes_do_not_pile_up(open_catch):
    stage, _ = open_catch()
    documents = []
    for seed in range(12):
        stage.reset(seed)
        documents.append(stage.devtools.call("Memory.getDOMCounters")["documents"])
    assert min(documents[2:]) <= 2


def test_a_page_that_reloads_itself_goes_on_with_its_storage_and_its_time_and_repeats(open_catch):
    stage, episode = open_catch()

    def reloaded():
        episode.reset(1)
        stage.devtools.evaluate("localStorage.best = 7; setTimeout(() => location.reload(), 20)")
        frame = stage.step(NO_INPUT, 0.05, [WHOLE])
        kept, now, chance = stage.devtools.evaluate("[localStorage.best, performance.now(), Math.random()]")
        assert (kept, now) == ("7", pytest.approx(1000 * frame.time, abs=0.1))
        assert stage.step(NO_INPUT, 0.05, [WHOLE]).pixels[WHOLE][8, 8].tolist() == [0, 255, 0]
        return chance

    assert reloaded() == reloaded()
    assert_plays_and_repeats(episode)


def test_a_page_is_followed_within_its_site_and_not_off_it(open_catch):
    stage, episode = open_catch()
    episode.reset(1)
    with site() as other:
        stage.devtools.evaluate(f"location.href = 'http://127.0.0.1:{other}/game.html'")
        episode.step(NO_ACTION)
        assert episode.reading.phase == "playing"
    stage.devtools.evaluate("location.href = 'game.html?draw=elements'")
    stage.step(NO_INPUT, 0.05, [WHOLE])
    assert stage.step(NO_INPUT, 0.05, [WHOLE]).pixels[WHOLE][8, 8].tolist() == [0, 255, 0]
    assert stage.devtools.evaluate("location.search") == "?draw=elements"


def test_transitions_sounds_and_loads_keep_to_the_games_clock(open_catch):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes(4000))
    stage, _ = open_catch()
    stage.devtools.evaluate(f"""
        const began = performance.now();
        const box = add(document.body, "p", "opacity: 1; transition: opacity 0.3s");
        const note = (name) => () => (ended[name] = performance.now() - began);
        var ended = {{}};
        box.ontransitionend = note("transition");
        getComputedStyle(box).opacity, (box.style.opacity = 0);
        const sound = new Audio(URL.createObjectURL(new Blob([new Uint8Array({list(sound.getvalue())})])));
        sound.onended = note("sound");
        const request = Object.assign(new XMLHttpRequest(), {{ onload: note("request") }});
        request.open("GET", location);
        setTimeout(() => (request.send(), sound.play()), 100);
    """)
    stage.step(NO_INPUT, 1, [WHOLE])
    ended = stage.devtools.evaluate("ended")
    assert ended == {"request": 100, "sound": 600, "transition": pytest.approx(325, abs=26)}


def test_an_animated_picture_does_not_follow_the_real_clock(open_page, tmp_path):
    first, *others = (Image.new("L", (200, 120), shade) for shade in range(0, 250, 10))
    first.save(tmp_path / "shades.gif", save_all=True, append_images=others, duration=20, loop=0)
    (tmp_path / "page.html").write_text('<body style="margin: 0"><img src="shades.gif">')
    stage = open_page(PageSpec.whole_window("shades", (200, 120)), str(tmp_path / "page.html"))
    for _ in range(4):
        time.sleep(0.03)
        assert stage.screenshot().max() == 0


def test_an_episode_gets_its_first_move_though_the_last_one_left_the_mouse_there(open_page, tmp_path):
    page = tmp_path / "moves.html"
    page.write_text("<script>var moves = []; onmousemove = (event) => moves.push(event.clientX)</script>")
    stage = open_page(PageSpec.whole_window("moves", (200, 120)), str(page))
    for seed in range(2):
        stage.reset(seed)
        stage.step(InputState.holding((30, 40)), 0.2, ())
        assert stage.devtools.evaluate("moves") == [30]
