"""Small games that are drawn with numpy, and a loop that plays one as an episode does."""

import math
import random

import cv2
import numpy as np

from screenbot.env.rollouts import IMAGE, RolloutBuilder
from screenbot.env.study import DECIDE_SECONDS, random_players, study_area
from screenbot.policies.factory import build_policy
from screenbot.spec.calibration import Calibration
from screenbot.spec.genome import Genome
from screenbot.spec.protocols import Observation

WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


class Toy:
    size, actions, pointer = (120, 120), tuple(WAYS), False

    def __init__(self, seed):
        self.random, self.score, self.steps, self.is_over = random.Random(seed), 0, 0, False
        self.start()

    @classmethod
    def calibration(cls):
        table = {
            "title": "toy",
            "size": cls.size,
            "source": {"window": "toy"},
            "phases": [{"phase": "playing"}],
        }
        buttons = {name: name for name in cls.actions}
        return Calibration(**table, buttons=buttons, actions=cls.actions, pointer=cls.pointer)

    def picture(self):
        picture = np.full((self.size[1], self.size[0], 3), (20, 30, 60), np.uint8)
        for colour, *box in self.boxes():
            cv2.rectangle(picture, [round(each) for each in box], colour, cv2.FILLED)
        return picture


def play(toy, controller, seed, seconds):
    """Return the score and the rollout."""
    game, calibration = toy(seed), toy.calibration()
    policy = build_policy(Genome(game="toy", actions=toy.actions, controller=controller), calibration)
    builder, held = RolloutBuilder(toy.actions), frozenset()
    policy.reset(seed)
    while not game.is_over and game.steps * DECIDE_SECONDS < seconds:
        picture, before = game.picture(), game.score
        observation = Observation(game.steps * DECIDE_SECONDS, {}, {"game": picture, IMAGE: picture})
        action = policy.act(observation)
        builder.add_decision(observation, action)
        game.steps += 1
        game.advance(action, action.buttons - held)
        builder.add_reward(game.score - before)
        held = action.buttons
    return game.score, builder.build(terminated=game.is_over)


def studied(toy, steps):
    """Return the area and the rollouts of random play."""
    rollouts = []
    for seed, player in enumerate(random_players(toy.calibration())):
        if sum(map(len, rollouts)) < steps:
            rollouts.append(play(toy, player, 100 + seed, 12)[1])
    return study_area(toy.calibration()), rollouts


class Flapper(Toy):
    actions, gravity, flap = ("space",), 0.3, -2.8

    def start(self):
        self.y, self.speed, self.pipes = 60, 0, []

    def advance(self, action, pressed):
        self.speed = self.flap if pressed else self.speed + self.gravity
        self.y += self.speed
        self.pipes = [(x - 2, gap) for x, gap in self.pipes if x > -14]
        if self.steps % 35 == 10:
            self.pipes.append((120, self.random.randint(35, 85)))
        self.score += any(x == 10 for x, _ in self.pipes)
        has_hit = any(12 < x < 34 and abs(self.y - gap) > 14 for x, gap in self.pipes)
        self.is_over = has_hit or not 4 < self.y < 116

    def boxes(self):
        for x, gap in self.pipes:
            yield (60, 200, 60), x, 0, 14, gap - 18
            yield (60, 200, 60), x, gap + 18, 14, 120
        yield (250, 220, 40), 26, self.y - 4, 8, 8


class Turret(Toy):
    """A ship that turns on the spot and shoots at rocks which close in on it."""

    size, actions, turn = (160, 160), ("left", "right", "space"), 0.15

    def start(self):
        self.heading, self.shots, self.rocks = 0, [], []

    def advance(self, action, pressed):
        self.heading += self.turn * (("right" in action.buttons) - ("left" in action.buttons))
        way = complex(math.cos(self.heading), math.sin(self.heading))
        self.shots = [(place + 4 * going, going) for place, going in self.shots if abs(place) < 80]
        self.shots += [(8 * way, way)] * ("space" in pressed)
        self.rocks = [place * (1 - 0.7 / abs(place)) for place in self.rocks]
        if self.steps % 40 == 1:
            self.rocks.append(75 * np.exp(1j * self.random.uniform(0, math.tau)))
        left = [rock for rock in self.rocks if all(abs(rock - place) > 6 for place, _ in self.shots)]
        self.score, self.rocks = self.score + len(self.rocks) - len(left), left
        self.is_over = any(abs(rock) < 9 for rock in left)

    def boxes(self):
        if self.steps > 45 or self.steps % 8 < 4:  # It blinks at first, as ships do.
            yield (240, 240, 240), 76, 76, 8, 8
        yield from (((200, 120, 60), 75 + rock.real, 75 + rock.imag, 10, 10) for rock in self.rocks)
        yield from (((250, 250, 90), 79 + place.real, 79 + place.imag, 2, 2) for place, _ in self.shots)


class Cannon(Turret):
    """It points at the pointer, and fires while the button is held."""

    actions, pointer = ("mouse",), True

    def advance(self, action, pressed):
        if action.pointer:
            self.heading = math.atan2(action.pointer[1] - 80, action.pointer[0] - 80)
        super().advance(action, {"space"} if action.buttons and self.steps % 6 == 0 else set())


class Ship(Turret):
    """It also thrusts, glides and wraps. It has no rocks."""

    actions, push, inertia = ("left", "right", "up", "space"), 0.12, 0.97

    def start(self):
        self.heading, self.shots, self.place, self.velocity = 0, [], 0j, 0j

    def advance(self, action, pressed):
        self.heading += self.turn * (("right" in action.buttons) - ("left" in action.buttons))
        way = complex(math.cos(self.heading), math.sin(self.heading))
        self.velocity = self.inertia * self.velocity + self.push * way * ("up" in action.buttons)
        place = self.place + self.velocity + 80 + 80j
        self.place = complex(place.real % 160 - 80, place.imag % 160 - 80)
        self.shots = [(place + 6 * going, going) for place, going in self.shots if abs(place) < 120]
        self.shots += [(self.place + 8 * way, way)] * ("space" in pressed)

    def boxes(self):
        yield (240, 240, 240), 76 + self.place.real, 76 + self.place.imag, 8, 8
        yield from (((250, 250, 90), 79 + place.real, 79 + place.imag, 2, 2) for place, _ in self.shots)


class Climber(Toy):
    """It bounces on platforms, and the view follows it up."""

    size, actions = (100, 160), ("left", "right")

    def start(self):
        self.x, self.y, self.speed = 50, 120, 0
        self.platforms = [(50, 140), *((self.random.randint(15, 85), 140 - 28 * n) for n in range(1, 80))]

    def advance(self, action, pressed):
        self.x = min(max(self.x + 3 * (("right" in action.buttons) - ("left" in action.buttons)), 5), 95)
        self.speed += 0.35
        if any(abs(self.x - x) < 15 and self.y + 5 <= y < self.y + 5 + self.speed for x, y in self.platforms):
            self.speed = -5.5
        self.y += self.speed
        self.score = max(self.score, round(70 - self.y))
        self.is_over = self.y + self.score > 160

    def boxes(self):
        yield from (((60, 200, 60), x - 12, y + self.score, 24, 4) for x, y in self.platforms)
        yield (250, 120, 200), self.x - 5, self.y + self.score - 5, 10, 10


class Moles(Toy):
    """A click on a brown thing scores, and one on a red thing loses."""

    actions, pointer = ("mouse",), True

    def start(self):
        self.things = {}

    def advance(self, action, pressed):
        for (x, y), is_mole in list(self.things.items()):
            if pressed and max(abs(action.pointer[0] - x), abs(action.pointer[1] - y)) < 12:
                self.score, self.is_over = self.score + is_mole, not is_mole
                del self.things[x, y]
        if self.steps % 20 == 1:
            places = self.random.sample([(x, y) for x in (20, 60, 100) for y in (20, 60, 100)], 2)
            self.things = dict(zip(places, (True, False), strict=True))

    def boxes(self):
        for (x, y), is_mole in self.things.items():
            yield (170, 120, 60) if is_mole else (240, 30, 60), x - 12, y - 12, 24, 24


class Tiles(Toy):
    def start(self):
        self.board = np.zeros((4, 4), int)
        self.spawn()

    def spawn(self):
        self.board[tuple(self.random.choice(np.argwhere(self.board == 0)))] = 1

    def advance(self, action, pressed):
        for way in pressed:
            before = self.board.copy()
            for line in np.rot90(self.board, ("left", "up", "right", "down").index(way)):
                ranks, merged = [each for each in line if each], []
                while ranks:
                    is_pair = len(ranks) > 1 and ranks[0] == ranks[1]
                    merged.append(ranks[0] + is_pair)
                    self.score += int(is_pair) * 2 ** merged[-1]
                    ranks = ranks[1 + is_pair :]
                line[:] = merged + [0] * (4 - len(merged))
            if (self.board != before).any():
                self.spawn()
        self.is_over = self.board.all() and all(np.diff(self.board, axis=axis).all() for axis in (0, 1))

    def boxes(self):
        for (row, column), rank in np.ndenumerate(self.board):
            colour = (
                (90 + 15 * int(rank), 200 - 17 * int(rank), 60 * (int(rank) % 4)) if rank else (70, 70, 70)
            )
            yield colour, 14 + 24 * column, 14 + 24 * row, 20, 20


class Stacker(Toy):
    actions, shapes = ("left", "right", "up", "down"), ([[1, 1, 1]], [[1, 0], [1, 1]])

    def start(self):
        self.stack = np.zeros((14, 6), bool)
        self.deal()

    def deal(self):
        self.piece, self.left, self.top = np.array(self.random.choice(self.shapes), bool), 2, 0
        self.is_over = not self.fits(self.piece, 2, 0)

    def fits(self, piece, left, top):
        under = self.stack[top : top + piece.shape[0], max(left, 0) : left + piece.shape[1]]
        return under.shape == piece.shape and not (under & piece).any()

    def advance(self, action, pressed):
        piece = np.rot90(self.piece) if "up" in pressed else self.piece
        left = self.left + ("right" in pressed) - ("left" in pressed)
        if self.fits(piece, left, self.top):
            self.piece, self.left = piece, left
        if "down" in pressed or self.steps % 10 == 0:
            if self.fits(self.piece, self.left, self.top + 1):
                self.top += 1
                return
            self.stack = self.filled()
            is_full = self.stack.all(axis=1)
            self.score += int(is_full.sum())
            self.stack = np.vstack([self.stack[is_full] & False, self.stack[~is_full]])
            self.deal()

    def filled(self):
        cells = self.stack.copy()
        cells[self.top : self.top + self.piece.shape[0], self.left : self.left + self.piece.shape[1]] |= (
            self.piece
        )
        return cells

    def boxes(self):
        yield from (((230, 160, 40), 30 + 8 * x, 4 + 8 * y, 8, 8) for y, x in np.argwhere(self.filled()))


class Snake(Toy):
    def start(self):
        self.body, self.way, self.food = [(5, 7), (4, 7), (3, 7)], (1, 0), (9, 7)

    def advance(self, action, pressed):
        for x, y in map(WAYS.get, pressed):
            if (self.body[0][0] + x, self.body[0][1] + y) != self.body[1]:
                self.way = x, y
        if self.steps % 4 == 0:
            head = self.body[0][0] + self.way[0], self.body[0][1] + self.way[1]
            self.is_over = head in self.body or not 0 <= min(head) <= max(head) < 15
            self.body = [head, *(self.body if head == self.food else self.body[:-1])]
            self.score += head == self.food
            while self.food in self.body:
                self.food = self.random.randrange(15), self.random.randrange(15)

    def boxes(self):
        yield (240, 40, 40), 8 * self.food[0], 8 * self.food[1], 8, 8
        yield from (((80, 230, 80), 8 * x, 8 * y, 8, 8) for x, y in self.body)


class Bridge(Toy):
    """A stick grows while the button is held, and must then reach the next platform."""

    actions, speed = ("space",), 2

    def start(self):
        self.left, self.length = self.random.randint(25, 85), 0

    def advance(self, action, pressed):
        if action.buttons:
            self.length += self.speed
        elif self.length:
            self.is_over = not self.left <= 15 + self.length <= self.left + 24
            self.score += not self.is_over
            self.start()

    def boxes(self):
        yield from (((240, 240, 240), left, 100, width, 20) for left, width in ((0, 16), (self.left, 24)))
        yield (240, 200, 40), 15, 100 - self.length, 1, self.length


class Catcher(Toy):
    """A basket glides toward the pointer. Yellow things that fall into it score, and red ones lose."""

    actions, pointer = ("mouse",), True

    def start(self):
        self.x, self.goal, self.things = 60, 60, []

    def advance(self, action, pressed):
        self.goal = action.pointer[0] if action.pointer else self.goal
        self.x = min(max(self.x + 0.3 * (self.goal - self.x), 10), 110)
        falling = [(x, y + 2, is_good) for x, y, is_good in self.things if y < 120]
        self.things = [each for each in falling if abs(each[0] - self.x) > 12 or not 98 < each[1] < 108]
        for *_, is_good in set(falling) - set(self.things):
            self.score, self.is_over = self.score + is_good, not is_good
        if self.steps % 18 == 1:
            self.things.append((self.random.randint(10, 110), 0, self.steps % 54 != 1))

    def boxes(self):
        yield (90, 160, 250), self.x - 10, 104, 20, 6
        for x, y, is_good in self.things:
            yield (250, 220, 40) if is_good else (230, 40, 40), x - 3, y - 3, 6, 6


class Runner(Toy):
    """It jumps over hurdles, and a release cuts its jump short. Pebbles pass under its feet."""

    size, actions, gravity = (200, 80), ("space",), 0.4

    def start(self):
        self.height, self.speed, self.hurdles, self.pebbles = 0, 0, [], []

    def advance(self, action, pressed):
        self.speed = 5 if pressed and not self.height else self.speed - self.gravity
        self.speed = self.speed if action.buttons else min(self.speed, 1)
        self.height = max(0, self.height + self.speed)
        self.hurdles = [x - 3 for x in self.hurdles if x > -12] + [200] * (self.steps % 50 == 1)
        self.pebbles = [x - 3 for x in self.pebbles if x > -4] + [200] * (self.random.random() < 0.1)
        self.score += any(x == 2 for x in self.hurdles)
        self.is_over = self.height < 16 and any(10 < x < 30 for x in self.hurdles)

    def boxes(self):
        yield from (((60, 200, 60), x, 54, 10, 16) for x in self.hurdles)
        yield from (((160, 160, 160), x, 71, 3, 2) for x in self.pebbles)
        yield (250, 120, 200), 20, 60 - self.height, 10, 10


class Muncher(Toy):
    """It eats the pellets of a maze, through which a slower enemy hunts it."""

    size = (130, 110)
    plan = (
        "#############",
        "#...........#",
        "#.###.#.###.#",
        "#.....#.....#",
        "#.#.#####.#.#",
        "#.#.......#.#",
        "#.#.#####.#.#",
        "#.....#.....#",
        "#.###.#.###.#",
        "#...........#",
        "#############",
    )

    def start(self):
        self.tiles = {complex(x, y) for y, row in enumerate(self.plan) for x, c in enumerate(row) if c == "."}
        self.pellets = set(self.tiles)
        self.place, self.heading, self.wanted = 10 * (6 + 9j), 0, 0
        self.enemy, self.enemy_heading = 10 * (6 + 1j), 1

    def advance(self, action, pressed):
        self.wanted = next((complex(*WAYS[each]) for each in sorted(pressed)), self.wanted)
        if (tile := self.place / 10) in self.tiles:
            self.score += tile in self.pellets
            self.pellets.discard(tile)
            self.heading = next((way for way in (self.wanted, self.heading) if tile + way in self.tiles), 0)
        elif self.wanted == -self.heading:
            self.heading = self.wanted
        if (tile := self.enemy / 10) in self.tiles:
            ways = [
                way for way in (1, -1, 1j, -1j) if tile + way in self.tiles and way != -self.enemy_heading
            ]
            self.enemy_heading = min(ways, key=lambda way: abs(self.enemy + way - self.place))
        self.place += 2.5 * self.heading
        self.enemy += 1.25 * self.enemy_heading
        self.is_over = abs(self.enemy - self.place) < 6

    def boxes(self):
        for y, row in enumerate(self.plan):
            yield from (((40, 60, 240), 10 * x, 10 * y, 10, 10) for x, c in enumerate(row) if c == "#")
        yield from (((250, 240, 220), 10 * each.real + 4, 10 * each.imag + 4, 2, 2) for each in self.pellets)
        yield (250, 220, 40), self.place.real + 1, self.place.imag + 1, 8, 8
        yield (240, 50, 50), self.enemy.real + 1, self.enemy.imag + 1, 8, 8


class Popper(Toy):
    """A bubble flies toward each click and sticks. A group of three of one colour vanishes."""

    size, actions, pointer = (120, 150), ("mouse",), True
    colours, launcher = ((230, 40, 40), (250, 220, 40), (60, 200, 60), (90, 160, 250)), 60 + 140j

    def start(self):
        self.slots = [
            complex(6 + 12 * column + 6 * (row % 2), 6 + 10.4 * row)
            for row in range(11)
            for column in range(10 - row % 2)
        ]
        self.bubbles = {slot: self.random.choice(self.colours) for slot in self.slots[:38]}
        self.loaded, self.place, self.velocity = self.random.choice(self.colours), self.launcher, 0

    def advance(self, action, pressed):
        if pressed and not self.velocity:
            way = complex(action.pointer[0] - 60, min(action.pointer[1] - 140, -20))
            self.velocity = way / abs(way)
        for _ in range(9 if self.velocity else 0):
            self.place += self.velocity
            if not 6 <= self.place.real <= 114:
                self.velocity = -self.velocity.conjugate()
            if self.place.imag <= 6 or any(abs(self.place - each) < 11 for each in self.bubbles):
                self.stick()
                break

    def stick(self):
        slot = min(
            (each for each in self.slots if each not in self.bubbles), key=lambda each: abs(each - self.place)
        )
        self.bubbles[slot], group = self.loaded, [slot]
        for member in group:
            near = (each for each in self.bubbles if abs(each - member) < 13 and each not in group)
            group += [each for each in near if self.bubbles[each] == self.loaded]
        if len(group) >= 3:
            self.score += len(group)
            self.bubbles = {each: colour for each, colour in self.bubbles.items() if each not in group}
        self.is_over = any(each.imag > 105 for each in self.bubbles)
        self.loaded, self.place, self.velocity = self.random.choice(self.colours), self.launcher, 0

    def boxes(self):
        return ()

    def picture(self):
        picture = super().picture()
        for place, colour in (*self.bubbles.items(), (self.place, self.loaded)):
            cv2.circle(picture, (round(place.real), round(place.imag)), 5, colour, cv2.FILLED)
        return picture


class Tower(Toy):
    """A block slides to and fro on top of a tower. A press sets it down, and what overhangs is cut off."""

    actions = ("space",)

    def start(self):
        self.left, self.width, self.x, self.speed = 45, 30, 0, 3

    def advance(self, action, pressed):
        if pressed:
            self.left, self.width = max(self.left, self.x), self.width - abs(self.x - self.left)
            self.is_over = self.width <= 0
            self.score, self.x, self.speed = self.score + (not self.is_over), 0, 3
        self.x += self.speed
        if not 0 < self.x < 120 - self.width:
            self.speed = -self.speed

    def boxes(self):
        yield (200, 120, 60), self.left, 70, self.width, 50
        yield (200, 120, 60), self.x, 60, self.width, 10


class Gunship(Toy):
    """It slides along the bottom, and shoots up at what comes down."""

    actions, push, inertia = ("left", "right", "space"), 3, 0

    def start(self):
        self.x, self.speed, self.shots, self.enemies = 60, 0, [], []

    def advance(self, action, pressed):
        self.speed = self.inertia * self.speed + self.push * (
            ("right" in action.buttons) - ("left" in action.buttons)
        )
        self.speed *= 6 <= self.x + self.speed <= 114
        self.x += self.speed
        self.shots = [(x, y - 5) for x, y in self.shots if y > 0] + [(self.x, 100)] * ("space" in pressed)
        flying = [(x, y + 1) for x, y in self.enemies if y < 80]
        self.enemies = [
            (x, y) for x, y in flying if all(max(abs(x - a), abs(y - b)) > 5 for a, b in self.shots)
        ]
        self.score += len(flying) - len(self.enemies)
        if self.steps % 30 == 1:
            self.enemies.append((self.random.randint(10, 110), 0))

    def boxes(self):
        yield (90, 160, 250), self.x - 5, 105, 10, 10
        yield from (((60, 200, 60), x - 5, y - 4, 10, 8) for x, y in self.enemies)
        yield from (((230, 40, 40), x - 1, y - 1, 2, 2) for x, y in self.shots)
