"""A live capture on a display with a colour profile."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from screenbot.spec.colour import display_p3
from screenbot.spec.geometry import Area
from screenbot.stages.live.screen import Screen
from screenbot.store.files import read_image
from screenbot.store.games import load_game
from screenbot.vision.images import sample
from tests.display_p3 import in_display_p3
from tests.support import ROOT


@pytest.mark.parametrize("is_converted", [True, False], ids=["a browser", "a window that is left alone"])
@pytest.mark.parametrize("profiles", [[display_p3(), None], [None, display_p3()]], ids=["macOS", "Windows"])
def test_the_lander_is_found_and_has_its_own_colours(monkeypatch, profiles, is_converted):
    drawn = read_image(ROOT / "fixtures/lander/braking.png")
    shown = cv2.cvtColor(in_display_p3(drawn) if is_converted else drawn, cv2.COLOR_RGB2BGRA)

    def grab(box):
        part = shown[box[1] : box[3], box[0] : box[2]]
        return SimpleNamespace(raw=part.tobytes(), height=part.shape[0], width=part.shape[1])

    monitor = {"left": 0, "top": 0, "width": shown.shape[1], "height": shown.shape[0]}
    monkeypatch.setattr("mss.MSS", lambda: SimpleNamespace(monitors=[monitor, monitor], grab=grab))
    monkeypatch.setattr("screenbot.stages.live.screen.display_profiles", lambda point: profiles)
    screen = Screen({})
    view = screen.find(load_game("lander").page)
    assert view.region == (130, 100, 640, 400)
    areas = [Area(0, 0, 640, 400, 2, 2)._replace(colour=colour) for colour in (True, False)]
    for area, pixels in screen.look(view, areas).items():
        assert np.abs(pixels.astype(int) - sample(drawn, view, area)).max() <= 6
