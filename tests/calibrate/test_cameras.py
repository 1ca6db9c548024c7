import contextlib

from screenbot.calibrate.session import calibrating
from screenbot.desktop.sender import InputSender
from screenbot.spec.launch import Launch
from tests.support import eventually


def test_on_the_screen_stage_the_desktop_is_filmed_with_its_keys_and_clicks(desktop):
    with (
        calibrating("new", Launch(stage="screen")) as session,
        contextlib.closing(InputSender(desktop)) as hands,
    ):

        def is_noted(button):
            hands.hold(frozenset([button]))
            hands.let_go()
            return any(touch.button == button for touch in session.frame_log.touches)

        session.record()
        for button in ("left", "q", (300, 200)):
            eventually(lambda button=button: is_noted(button))
        eventually(lambda: len(session.frame_log))
        session.stop()
    assert session.frame_log.size == (1280, 900)
    assert session.problems == {"region": "Drag out the game's region."}
