"""Each kind of policy, fitted to random play of a small game, beats that play."""

import functools
import itertools
from statistics import median

import numpy as np
import pytest

from screenbot.env.study import study_area
from screenbot.learning.model import boards, bubbles, holding, maze, objects, timing
from screenbot.policies.objects.state import PlayerState
from screenbot.spec.descriptions import describe
from screenbot.spec.genome import Genome
from screenbot.spec.objects import Outcomes, Tactics
from screenbot.spec.policies import RandomSpec
from screenbot.spec.protocols import Action
from screenbot.world.board.fit import fit_boards
from screenbot.world.board.snake import SnakeTracker
from tests.toys import (
    Bridge,
    Cannon,
    Catcher,
    Climber,
    Flapper,
    Gunship,
    Moles,
    Muncher,
    Popper,
    Runner,
    Ship,
    Snake,
    Stacker,
    Tiles,
    Tower,
    Turret,
    play,
    studied,
)


@pytest.fixture(autouse=True)
def shorter_search(monkeypatch):
    monkeypatch.setattr("screenbot.world.objects.motion_fit._GENERATIONS", 50)


@functools.cache
def fitted(toy, steps):
    def film(policy):
        return [play(toy, policy, seed, 6)[1] for seed in (50, 51)]

    area, rollouts = studied(toy, steps)
    on_board = boards.first_policies(toy.actions, area, rollouts, film, 1)
    return (on_board or objects.first_policies(toy.calibration(), area, rollouts, film, 1))[0]


def assert_beats_chance(toy, policy, least):
    stored = Genome.model_validate_json(
        Genome(game="toy", actions=toy.actions, controller=policy).model_dump_json()
    )
    chance = median(play(toy, RandomSpec(), seed, 12)[0] for seed in range(5))
    assert play(toy, stored.controller, 1, 12)[0] >= max(least, 2 * chance)
    return " ".join(describe(stored))


def test_a_flapper_gets_its_physics_and_passes_every_pipe():
    policy = fitted(Flapper, 900)
    across, down = policy.player.axes
    assert not across.is_steered and down.ends == ("loss", "loss")
    assert down.gravity == pytest.approx(Flapper.gravity, rel=0.15)
    assert down.kicks["space"].speed == pytest.approx(Flapper.flap, rel=0.15)
    assert "the yellow thing of 8x8 pixels. It falls, and space sends it up" in assert_beats_chance(
        Flapper, policy, 9
    )


def test_a_flight_that_is_no_parabola_is_measured_and_played_with_single_taps():
    class Hopper(Flapper):
        """It hovers while the button is held, and then rises at a steady speed."""

        gravity, course, age = 0, (-4, -4, -4, 0, 0.5, 1, 1.5), 3

        def advance(self, action, pressed):
            self.age = -1 if action.buttons else self.age + 1
            self.speed = 0 if action.buttons else self.course[min(self.age, len(self.course) - 1)]
            super().advance(action, set())

    policy = fitted(Hopper, 1800)
    flight = policy.player.axes[1].flight
    assert flight[:8] == pytest.approx((0, *Hopper.course), abs=0.3)
    assert_beats_chance(Hopper, policy, 9)


def test_a_runner_jumps_from_the_floor_at_full_height_and_fears_only_the_hurdles():
    policy = fitted(Runner, 1800)
    down = policy.player.axes[1]
    assert down.kicks["space"].needs_floor
    assert down.gravity == pytest.approx(Runner.gravity, rel=0.15)
    assert "keeps clear of the green thing of 10x16 pixels, and of" in assert_beats_chance(Runner, policy, 6)


def test_a_ship_that_only_turns_is_found_by_its_shots_and_aims():
    policy = fitted(Turret, 1200)
    gun = policy.player.gun
    assert gun.button == "space"
    assert gun.turns == pytest.approx({"left": -Turret.turn, "right": Turret.turn}, abs=0.01)
    assert_beats_chance(Turret, policy, 8)


def test_a_gun_in_the_middle_is_held_and_pointed_at_what_comes():
    policy = fitted(Cannon, 600).model_copy(update={"holds": True})
    assert "It holds mouse" in assert_beats_chance(Cannon, policy, 7)


def test_the_thrust_of_a_ship_is_fitted_and_its_path_is_predicted():
    player = fitted(Ship, 2400).player
    assert (player.thrust.button, player.thrust.push) == ("up", pytest.approx(Ship.push, rel=0.2))
    assert player.thrust.inertia == pytest.approx(Ship.inertia, abs=0.015)
    ship, held = Ship(0), [{"right"}] * 8 + [{"up"}] * 12 + [set()] * 10
    for buttons in held:
        ship.advance(Action(frozenset(buttons)), set())
    plan = np.array([[[name in buttons for name in player.steering]] for buttons in held])
    x, y = np.array(PlayerState(player).predict(plan).places)[:, -1, 0] - player.start
    assert abs(complex(x, y) - ship.place) < 0.25 * abs(ship.place)


def test_a_climber_lands_on_platforms_while_the_view_scrolls():
    policy = fitted(Climber, 900)
    assert policy.player.bounce.gravity == pytest.approx(0.35, rel=0.2)
    assert "lands on the green thing" in assert_beats_chance(Climber, policy, 300)


def test_clicks_go_to_what_scores_and_not_to_what_loses():
    assert "clicks on the brown thing" in assert_beats_chance(Moles, fitted(Moles, 900), 16)


def test_a_player_that_follows_the_pointer_collects_and_dodges():
    policy = fitted(Catcher, 1800)
    across, down = policy.player.axes
    assert (across.inertia, down.is_steered) == (pytest.approx(0.7, abs=0.1), False)
    assert "It goes for the yellow thing" in assert_beats_chance(Catcher, policy, 9)


def test_a_paddle_that_follows_the_pointer_is_told_from_the_opponents():
    class Mirrored(Catcher):
        def boxes(self):
            yield from super().boxes()
            yield (90, 160, 250), 50 + 45 * np.sin(self.steps / 9), 4, 20, 6

    player = fitted(Mirrored, 1200).player
    assert player.start[1] == pytest.approx(106.5, abs=1)
    assert player.axes[0].pointing.scale == pytest.approx(1, abs=0.15)


def test_a_curious_policy_collects_what_it_has_never_touched_and_dodges_what_kills():
    policy = fitted(Catcher, 1800)
    untouched = {"outcomes": Outcomes()}
    kinds = (each.model_copy(update=untouched) if each.outcomes.points > 0 else each for each in policy.kinds)
    wary = policy.model_copy(update={"kinds": tuple(kinds)})
    curious = wary.model_copy(update={"tactics": Tactics(meets="harmless")})
    scores = [sum(play(Catcher, each, seed, 6)[0] for seed in range(4)) for each in (wary, curious)]
    assert scores[0] <= 1 and scores[1] >= 5


def test_a_player_that_follows_the_pointer_only_while_the_button_is_held_is_played_so():
    class Touched(Catcher):
        def advance(self, action, pressed):
            self.touch = action.pointer or getattr(self, "touch", (60, 0))
            super().advance(Action(pointer=self.touch if action.buttons else (self.x, 0)), pressed)

    policy = fitted(Touched, 1400)
    assert policy.player.axes[0].pointing.needs_button
    assert (policy.tactics.tapped, policy.tactics.tap_steps) == (("mouse",), 1)
    assert_beats_chance(Touched, policy, 9)


def test_a_player_that_follows_the_pointer_is_not_lost_when_it_changes_its_colour():
    class Tinted(Catcher):
        def boxes(self):
            (_, *basket), *things = super().boxes()
            return [((250, 250, 250) if self.steps > 30 else (90, 160, 250), *basket), *things]

    assert_beats_chance(Tinted, fitted(Catcher, 1800), 9)


def test_a_gun_that_fires_by_itself_is_aimed_among_stars_that_hide_none_of_its_shots():
    class Starry(Gunship):
        actions = ("left", "right")

        def advance(self, action, pressed):
            super().advance(action, {"space"} if self.steps % 8 == 0 else set())

        def boxes(self):
            for star in range(60):
                yield (200, 200, 200), star * 37 % 120, (star * 53 + self.steps * (1 + star % 3)) % 120, 1, 1
            yield from super().boxes()

    policy = fitted(Starry, 700)
    assert policy.scenery.has_specks
    assert "it shoots by itself" in assert_beats_chance(Starry, policy, 9)


def test_the_keys_of_a_heavy_ship_are_found_though_the_pointer_moves_it_too():
    class Heavy(Gunship):
        actions, pointer, push, inertia = (*Gunship.actions, "mouse"), True, 0.12, 0.97

        def advance(self, action, pressed):
            if action.pointer:
                self.speed += 0.004 * (action.pointer[0] - self.x) * self.random.random()
            super().advance(action, pressed)

    player = fitted(Heavy, 2100).player
    assert player.axes[0].pushes == pytest.approx({"left": -Heavy.push, "right": Heavy.push}, rel=0.35)
    assert (player.gun.button, player.gun.turns) == ("space", {})


def test_a_launcher_is_found_and_its_bubbles_go_to_groups_of_their_colour():
    policy, _ = bubbles.first_policies(Popper.calibration(), *studied(Popper, 2400))
    assert policy.launcher.place == pytest.approx((60, 140), abs=1)
    assert policy.launcher.walls == pytest.approx((6, 114), abs=2)
    assert "a launcher at 60, 140" in assert_beats_chance(Popper, policy, 30)

    damaged = policy.model_dump()
    damaged["launcher"]["walls"] = (60, 60)
    with pytest.raises(ValueError, match="between its walls"):
        type(policy).model_validate(damaged)


@pytest.mark.parametrize("toy", [Moles, Cannon])
def test_other_games_with_clicks_have_no_launcher(toy):
    assert not bubbles.first_policies(toy.calibration(), *studied(toy, 900))


def timed(toy):
    def film(policy):
        return [play(toy, policy, seed, 8)[1] for seed in range(2)]

    return timing.first_policies(toy.calibration(), study_area(toy.calibration()), film)


def test_a_block_that_goes_to_and_fro_is_set_down_on_the_last():
    policy = timed(Tower)[-1]
    assert "presses space as what goes to and fro passes x = 60" in assert_beats_chance(Tower, policy, 12)
    assert not timed(Flapper)


def test_a_maze_gets_its_corridors_and_its_pellets_are_eaten_ahead_of_the_enemy():
    policy, _ = maze.first_policies(Muncher.actions, *studied(Muncher, 1200))
    is_open = [[each != "#" for each in row[1:-1]] for row in Muncher.plan[1:-1]]
    assert (policy.maze.exits.decode() > 0).tolist() == is_open
    assert policy.keys == {way: way for way in Muncher.actions}
    assert "a maze of 11x9 tiles" in assert_beats_chance(Muncher, policy, 45)

    damaged = policy.model_dump()
    damaged["maze"]["rows"] = (15,) * 9
    with pytest.raises(ValueError, match="must rise"):
        type(policy).model_validate(damaged)


def test_an_arrow_ahead_of_a_mazes_player_is_no_enemy_and_no_pellet():
    class Guided(Muncher):
        def boxes(self):
            yield from super().boxes()
            arrow = self.place + 9 * self.wanted
            yield (250, 250, 250), arrow.real + 2, arrow.imag + 2, 5, 5

    policy, _ = maze.first_policies(Muncher.actions, *studied(Muncher, 1200))
    assert_beats_chance(Guided, policy, 45)


def test_a_game_with_no_pellets_is_no_maze():
    assert not maze.first_policies(Snake.actions, *studied(Snake, 600))


def test_the_length_of_a_press_is_fitted_to_the_distance():
    seeds = itertools.count(50)

    def film(policy):
        return [play(Bridge, policy, next(seeds), 6)[1] for _ in range(10)]

    policy = holding.first_policies(Bridge.calibration(), study_area(Bridge.calibration()), film)[0]
    assert policy.reach.speed == pytest.approx(30 * Bridge.speed, rel=0.15)
    assert_beats_chance(Bridge, policy.model_copy(update={"decide_seconds": 1 / 30}), 8)


@pytest.mark.parametrize(
    ("toy", "kind", "board", "least"),
    [(Tiles, "sliding", "4x4", 900), (Stacker, "falling", "6x14", 4), (Snake, "snake", "15x15", 6)],
)
def test_a_board_gets_its_lattice_and_its_rule(toy, kind, board, least, monkeypatch):
    monkeypatch.setattr(boards, "_PRACTICE_MOVES", 100_000)
    monkeypatch.setattr("screenbot.world.board.stack_values._GENERATIONS", 4)
    policy = fitted(toy, 1500)
    assert policy.kind == kind
    assert f"a board of {board} cells" in assert_beats_chance(toy, policy, least)


def test_a_snake_that_is_drawn_a_move_late_is_played():
    class Late(Snake):
        drawn = None

        def advance(self, action, pressed):
            if self.steps % 4 == 0:
                self.drawn = list(super().boxes())
            super().advance(action, pressed)

        def boxes(self):
            return self.drawn or super().boxes()

    policy = fitted(Late, 1500)
    assert policy.is_late and (policy.lattice.columns, policy.lattice.rows) == (15, 15)
    assert_beats_chance(Late, policy, 6)


def test_a_snakes_board_ends_where_its_games_did_on_a_page_of_the_floors_colour():
    class Inset(Snake):
        size = 136, 152

        def boxes(self):
            return ((colour, x, y + 16, *size) for colour, x, y, *size in super().boxes())

    [rule] = fit_boards(studied(Inset, 2400)[1], Snake.actions)
    assert (rule.lattice.columns, rule.lattice.rows) == (15, 15)


def test_food_that_appears_under_a_snake_is_a_thing_once_the_tail_has_passed():
    tracker = SnakeTracker(np.zeros((1, 12, 3), np.float32), (0, 200, 0))
    for head in range(2, 12):
        colours = np.zeros((1, 12, 3), np.float32)
        colours[0, 4] = (200, 0, 0) if head >= 4 else 0
        colours[0, head - 2 : head] = (0, 100, 0)
        colours[0, head] = (0, 200, 0)
        tracker.read(colours)
    assert np.flatnonzero(tracker.body).tolist() == [9, 10, 11]
    assert tracker.things().middles[1].tolist() == [4]


def test_the_keys_of_falling_pieces_are_found_if_they_act_as_they_go_up():
    class OnRelease(Stacker):
        held = frozenset()

        def advance(self, action, pressed):
            released, self.held = self.held - action.buttons, action.buttons
            super().advance(action, released)

    [rule] = fit_boards(studied(OnRelease, 1500)[1], Stacker.actions)
    assert (rule.keys["left"], rule.keys["right"], rule.keys["turn"]) == ("left", "right", "up")
