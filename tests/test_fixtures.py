"""Replays the screenshots in fixtures/ against their expected readings."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import screenbot
from screenbot.spec.colour import display_p3
from screenbot.store.files import read_image
from screenbot.store.games import load_game
from screenbot.vision.profiles import likeliest_profile
from tests.display_p3 import in_display_p3
from tests.support import ROOT

CASES = [
    pytest.param(path.parent.name, path.parent / name, expected, id=f"{path.parent.name}/{name}")
    for path in sorted(ROOT.glob("fixtures/*/expected.json"))
    for name, expected in json.loads(path.read_text()).items()
]


@pytest.mark.parametrize(("game", "image", "expected"), CASES)
def test_a_screenshot_reads_as_expected(game, image, expected):
    check(screenbot.see(game, image), expected)


@pytest.mark.parametrize(("game", "image", "expected"), CASES)
def test_a_screenshot_from_a_display_p3_reads_the_same(game, image, expected):
    shown, original = in_display_p3(read_image(image)), screenbot.see(game, image)
    for profile in (display_p3(), None):
        Image.fromarray(shown).save("screen.png", icc_profile=profile, compress_level=1)
        sighting = screenbot.see(game, "screen.png")
        check(sighting, expected)
        assert (sighting.score, sighting.region) == (original.score, original.region)


def check(sighting, expected):
    assert sighting.phase == expected["phase"]
    assert sighting.found == (expected["phase"] is not None)
    if "score" in expected:
        assert sighting.score == expected["score"]
    if region := expected.get("region"):
        assert sighting.region == pytest.approx(region, abs=max(2, region[2] / 100))
    for name, (low, high) in expected.get("sensors", {}).items():
        assert low <= sighting.sensors[name] <= high, name


@pytest.mark.parametrize("game", sorted({case.values[0] for case in CASES}))
@pytest.mark.parametrize("size", [(1, 1), (360, 640)])
def test_no_game_is_found_in_noise_or_on_a_blank_screen(game, size):
    noise = np.random.default_rng(0).integers(0, 256, (*size, 3), dtype=np.uint8)
    for pixels in (noise, np.full_like(noise, 255), np.zeros_like(noise)):
        Image.fromarray(pixels).save("screen.png")
        assert not screenbot.see(game, "screen.png").found


@pytest.mark.parametrize("zoom", [0.6, 0.85, 1.3])
@pytest.mark.parametrize(("name", "score"), [("720p-5.png", 774), ("720p-8.png", 2444)])
def test_dino_reads_at_any_scale_and_with_its_greys_a_little_off(name, score, zoom):
    image = Image.open(ROOT / "fixtures/dino" / name).convert("RGB")
    image = image.resize((round(image.width * zoom), round(image.height * zoom)), Image.Resampling.BILINEAR)
    image.point(lambda level: 3 + level * 0.96).save("screen.png")
    assert screenbot.see("dino", "screen.png").score == score


@pytest.mark.parametrize(("game", "image"), [case.values[:2] for case in CASES if case.values[0] != "dino"])
def test_a_compressed_srgb_screenshot_is_not_taken_for_display_p3(game, image):
    page = load_game(game).page
    for quality in (60, 75, 85, 95):
        Image.open(image).convert("RGB").save("screen.jpg", quality=quality)
        assert likeliest_profile(page, read_image(Path("screen.jpg")), [None, display_p3()]) is None
