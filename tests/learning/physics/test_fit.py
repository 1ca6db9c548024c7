"""Fitting, planning and the route overlay, through the command line and a real browser."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

import screenbot
from screenbot.store.genomes import read_genome
from screenbot.store.recordings import open_recording
from tests.support import ROOT, json_lines


def assert_the_pages_own(path):
    physics = read_genome(path).controller.physics
    fitted = physics.gravity, physics.impulse, physics.fastest_fall, physics.scroll
    assert fitted == pytest.approx((1, 9, 10, 4), rel=0.05)


def red_pixels(image):
    red, green, blue = np.asarray(image.convert("RGB")).T
    return np.count_nonzero((red > 225) & (green < 45) & (blue < 45))


@pytest.mark.browser
def test_training_fits_the_pages_own_physics_and_flies_by_them():
    result = screenbot.train("flappy", learner="physics", workers=1, seed=2, seconds=4)
    assert_the_pages_own(result.champion)
    assert min(read_genome(result.champion).scored[0].scores) >= 1


@pytest.mark.browser
def test_a_recording_replays_with_the_route_and_gives_the_physics(cli):
    (played,) = json_lines(
        cli("play", "flappy", "--stage", "stepped", "--seconds", 10.5, "--record", "taken", "--json").stdout
    )
    assert (played["end"], played["score"]) == ("limit", 7)
    assert cli("replay", "taken", "--gif", "clip.gif", "--seconds", 0.3).returncode == 0
    with Image.open("clip.gif") as clip:
        assert min(map(red_pixels, ImageSequence.Iterator(clip))) > 100
    result = screenbot.train("flappy", recordings=["taken"], workers=1, seconds=0.5)
    physics = read_genome(result.champion).controller.physics
    assert (physics.gravity, physics.impulse, physics.scroll) == pytest.approx((1, 9, 4), rel=0.05)


@pytest.mark.browser
def test_the_solver_is_chosen_by_a_flag(cli):
    flags = "--stage", "stepped", "--seconds", 0.3, "--solver", "milp", "--record", "taken"
    assert cli("play", "flappy", *flags).returncode == 0
    assert read_genome(open_recording(Path("taken")).genome_file).controller.solver == "milp"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("play", "dino", "--solver", "milp"), "--solver is for a genome that plans"),
        (("play", "flappy", "--solver", "gurobi"), "milp"),
        (("train", "dino", "--learner", "physics"), "no [planner] table"),
        (("play", "floppybird", "--stage", "stepped"), "--source"),
    ],
)
def test_what_cannot_be_planned_is_refused(cli, arguments, message):
    done = cli(*arguments)
    assert done.returncode == 2
    assert message in done.stderr


def test_an_overlay_shows_the_route():
    picture = ROOT / "fixtures/flappy/playing.png"
    screenbot.see("flappy", picture, overlay="drawn.png")
    with Image.open(picture) as plain, Image.open("drawn.png") as drawn:
        assert red_pixels(plain) == 0
        assert red_pixels(drawn) > 100
