import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.sensors.base import Context, Masker
from screenbot.sensors.rays import Ray
from screenbot.spec.protocols import Frame
from screenbot.spec.sensors.base import InkMask
from screenbot.spec.sensors.objects import RaySpec

TURNS = {"right": lambda p: p, "left": np.fliplr, "down": np.transpose, "up": lambda p: np.flipud(p.T)}


def readings(direction, speed, steps):
    """Read a player at 10 to 40, an outline, and a block 30 wide and 20 high, 10 above the floor."""
    area = (0, 0, 400, 60) if direction in ("left", "right") else (0, 0, 60, 400)
    spec = RaySpec(kind="ray", area=area, direction=direction, body=40, blind=50)
    ray = Ray(spec, Context(None, {"ink": Masker(InkMask())}))
    for step in range(steps):
        picture, near = np.zeros((60, 400), np.uint8), 350 - speed * step
        picture[20:, 10:40] = picture[5, 100:140] = picture[30:50, max(near, 0) : max(near + 30, 0)] = 255
        yield ray.read(Frame(step / 10, {ray.area: TURNS[direction](picture)}), {})


@given(st.sampled_from(list(TURNS)), st.integers(3, 25))
def test_a_ray_measures_what_comes_from_any_side(direction, speed):
    *_, last = readings(direction, speed, 6)
    distance = 350 - 5 * speed - 40
    expected = {"distance": distance, "width": 30, "height": 30, "clearance": 10, "speed": 10 * speed}
    assert {name: last[name] for name in expected} == pytest.approx(expected)
    assert last["contact"] == pytest.approx(distance / (10 * speed))


def test_an_obstacle_is_followed_past_the_player_and_then_forgotten():
    distances = [each.get("distance") for each in readings("right", 20, 22)]
    assert distances == pytest.approx([*range(310, -71, -20), None, None])


def test_what_lies_beside_a_narrow_window_is_no_obstacle():
    ray = Ray(RaySpec(kind="ray", area=(0, 0, 400, 60)), Context(None, {"ink": Masker(InkMask())}))
    picture = np.zeros((60, 400), np.uint8)
    picture[:, 360:] = 255
    assert ray.read(Frame(0, {ray.area: picture}, width=360), {}) == {}
    assert ray.read(Frame(1, {ray.area: picture}, width=400), {})["distance"] == 360


@pytest.mark.parametrize("edge", [358, 359, 360])
def test_the_edge_of_a_window_adds_nothing_to_what_enters_there(edge):
    ray = Ray(RaySpec(kind="ray", area=(0, 0, 400, 60)), Context(None, {"ink": Masker(InkMask())}))
    for step, near in enumerate([350, 330, 310]):
        picture = np.zeros((60, 400), np.uint8)
        picture[20:30, near : near + 30] = picture[:, edge:] = 255
        values = ray.read(Frame(step / 30, {ray.area: picture}, width=360.4), {})
    assert (values["distance"], values["clearance"], values["height"]) == (310, 30, 40)


@given(st.sets(st.integers(7, 14), max_size=3))
def test_once_the_speed_is_known_a_stale_frame_does_not_increase_the_time_to_contact(stalls):
    ray = Ray(RaySpec(kind="ray", area=(0, 0, 400, 60)), Context(None, {"ink": Masker(InkMask())}))
    contacts = []
    for step in range(15):
        picture, near = np.zeros((60, 400), np.uint8), 370 - 24 * (step - (step in stalls))
        picture[30:, near : near + 20] = 255
        contacts.append(ray.read(Frame(step / 30, {ray.area: picture}), {}).get("contact"))
    assert contacts[1:] == sorted(contacts[1:], reverse=True)


def contacts_of(nears, seconds):
    ray = Ray(RaySpec(kind="ray", area=(0, 0, 400, 60)), Context(None, {"ink": Masker(InkMask())}))
    for step, near in enumerate(nears):
        picture = np.zeros((60, 400), np.uint8)
        picture[30:, near : near + 20] = 255
        yield ray.read(Frame(step * seconds, {ray.area: picture}), {}).get("contact")


def test_noise_in_the_speed_does_not_increase_the_time_to_contact():
    contacts = list(contacts_of([370, 346, 322, 298, 274, 274, 274, 202], 1 / 30))[2:]
    assert contacts == sorted(contacts, reverse=True)
    assert contacts[-1] == pytest.approx(202 / 720)


def test_the_time_to_contact_increases_for_an_obstacle_that_truly_slows():
    contacts = list(contacts_of([370, 350, 330, 310, *range(305, 250, -5)], 0.1))
    assert contacts[-1] > contacts[3] + 1


def test_the_sky_hides_what_lies_wholly_within_it_and_no_part_of_the_rest():
    picture = np.zeros((60, 400), np.uint8)
    picture[2:18, 100:120] = picture[10:30, 200:240] = 255
    ray = Ray(RaySpec(kind="ray", area=(0, 0, 400, 60), sky=20), Context(None, {"ink": Masker(InkMask())}))
    seen = ray.read(Frame(0, {ray.area: picture}), {})
    assert seen == {"distance": 200, "width": 40, "height": 50, "clearance": 30}


def ray_after(nears, width=None):
    """Return a ray that has seen blocks at these places, in frames a tenth of a second apart."""
    ray = Ray(RaySpec(kind="ray", area=(0, 0, 400, 60)), Context(None, {"ink": Masker(InkMask())}))
    for step, blocks in enumerate(nears):
        picture = np.zeros((60, 400), np.uint8)
        for near in blocks:
            picture[30:, near : near + 20] = 255
        ray.read(Frame(step / 10, {ray.area: picture}, width), {})
    return ray


def test_between_frames_an_obstacle_keeps_its_course_until_it_has_passed():
    ray = ray_after([[100], [80], [60], [40]])
    assert ray.extrapolate(0.4, {})["distance"] == pytest.approx(20)
    assert ray.extrapolate(0.7, {}) == pytest.approx({"speed": 200})


@pytest.mark.parametrize(("width", "seconds"), [(None, 0.5), (240, 0.3)])
def test_a_frame_is_due_before_obstacles_have_come_a_quarter_of_the_way(width, seconds):
    ray = ray_after([[200], [180], [160], [140]], width)
    assert ray.can_extrapolate(0.3 + seconds - 0.01)
    assert not ray.can_extrapolate(0.3 + seconds + 0.01)


def test_a_new_obstacle_is_read_again_at_once_if_it_is_close_or_its_speed_is_unknown():
    followed = [[260], [240], [220], [200]]
    assert ray_after([*followed, [180, 370]]).can_extrapolate(0.45)
    assert not ray_after([*followed, [180, 50]]).can_extrapolate(0.45)
    assert not ray_after([[370]]).can_extrapolate(0.05)


def test_one_slow_obstacle_does_not_set_the_speed_that_is_expected_of_the_next():
    def passing(step):
        return [[near] for near in range(370, 0, -step)] + [[]] * 4

    ray = ray_after([*passing(20), *passing(20), *passing(12), [370]])
    assert ray.extrapolate(8.1, {})["speed"] == pytest.approx(200)
