import contextlib

from screenbot.calibrate.session import calibrating
from screenbot.desktop.sender import InputSender
from screenbot.spec.inputs import InputState
from screenbot.spec.launch import Launch
from tests.support import eventually


def test_on_the_screen_stage_the_desktop_is_captured_with_its_keys_and_clicks(desktop):
    with (
        calibrating("new", Launch(stage="screen")) as session,
        contextlib.closing(InputSender(desktop)) as sender,
    ):

        def is_noted(button):
            sender.hold(InputState.holding(button))
            sender.release_all()
            return any(event.target == button for event in session.frame_log.events)

        session.record()
        for button in ("left", "q", (300, 200)):
            eventually(lambda button=button: is_noted(button))
        eventually(lambda: len(session.frame_log))
        session.stop()
    assert session.frame_log.size == (1280, 900)
    assert session.problems == {"region": "Drag out the game's region."}
