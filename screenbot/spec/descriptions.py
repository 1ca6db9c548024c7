"""Says in words what a policy attends to, and what its model says of the game."""

import math
from collections.abc import Iterable, Iterator

from screenbot.spec.base import Colour
from screenbot.spec.boards import FallingSpec, Lattice, SlidingSpec, SnakeSpec
from screenbot.spec.bubbles import BubblesSpec
from screenbot.spec.genome import Genome
from screenbot.spec.holding import HoldSpec
from screenbot.spec.maze import MazeSpec
from screenbot.spec.objects import AimSpec, AxisSpec, Look, ObjectKind, PathSpec
from screenbot.spec.planner import PlannerSpec
from screenbot.spec.policies import RandomSpec
from screenbot.spec.q_policy import QPolicySpec
from screenbot.spec.timing import TimingSpec

_COLOURS = {
    "black": (15, 15, 15),
    "dark grey": (80, 80, 80),
    "grey": (150, 150, 150),
    "white": (235, 235, 235),
    "red": (200, 40, 40),
    "orange": (235, 135, 45),
    "brown": (135, 90, 50),
    "yellow": (225, 215, 70),
    "green": (90, 175, 60),
    "dark green": (20, 90, 30),
    "light blue": (100, 190, 225),
    "blue": (45, 70, 200),
    "purple": (135, 70, 160),
    "pink": (240, 150, 185),
}
_MOST_KINDS = 3


def describe(genome: Genome) -> list[str]:
    """Return a few sentences."""
    match policy := genome.controller:
        case SlidingSpec():
            return [
                f"It sees {_board(policy.lattice)}, on which tiles slide and merge.",
                "It makes the move that leaves the board which lasts longest in games that it imagines.",
            ]
        case FallingSpec():
            return [
                f"It sees {_board(policy.lattice)}, into which {len(policy.pieces)} shapes of piece fall.",
                "It steers each piece to where it leaves the best stack.",
            ]
        case SnakeSpec():
            return [
                f"It sees {_board(policy.lattice)}, with a snake whose head is {_colour(policy.head)}.",
                "It takes the shortest way to the food that leaves room for the body.",
            ]
        case MazeSpec(maze=maze):
            return [
                f"It sees a maze of {len(maze.columns)}x{len(maze.rows)} tiles, with pellets in it.",
                f"It takes the {_colour(maze.player)} player to the nearest pellet, ahead of all that moves.",
            ]
        case BubblesSpec(launcher=launcher):
            x, y = (round(each * policy.step) for each in launcher.place)
            return [
                f"It sees a launcher at {x}, {y}, whose bubbles vanish in groups of one colour.",
                "It aims where the shot joins the largest such group.",
            ]
        case PathSpec():
            return list(_path(policy))
        case HoldSpec(button=button):
            return [
                f"It waits until all stands still, and holds {button} for as long as the next target is far."
            ]
        case TimingSpec(button=button, column=column):
            return [f"It presses {button} as what goes to and fro passes x = {column * policy.step:.0f}."]
        case AimSpec(holds=True, button=button):
            return [f"It holds {button}, and points at what moves nearest the middle."]
        case AimSpec():
            rewarding = (kind for kind in policy.kinds if kind.outcomes.points > 0)
            return [f"It clicks on {_things(rewarding, policy.step) or 'nothing yet'}."]
        case QPolicySpec(scene=scene) if scene:
            found = ", and follows the player" if scene.player else ", and found no single player"
            return [
                f"It tells {scene.kind_count - 1} kinds of object apart by their colours{found}.",
                "It takes the action that has paid best among objects in such places.",
            ]
        case PlannerSpec():
            return ["It sees the bird and the gaps, and plans its flaps by the physics that it measured."]
        case RandomSpec():
            return ["It sees nothing, and presses at random."]
    if genome.sensors:
        return [f"It sees {_listed(each.value for each in genome.sensors)}."]
    return ["It sees nothing, and presses its keys in a fixed rhythm."]


def _path(policy: PathSpec) -> Iterator[str]:
    player, step = policy.player, policy.step
    yield f"The player is the {_look(player.look, step)}."
    effects = [*_effects(player.axes[0], "left", "right"), *_effects(player.axes[1], "up", "down")]
    if gun := player.gun:
        effects += [f"{name} turns it {'right' if turn > 0 else 'left'}" for name, turn in gun.turns.items()]
        effects.append(f"{gun.button} shoots" if gun.button else "it shoots by itself")
    if player.thrust:
        effects.append(f"{player.thrust.button} thrusts")
    yield f"{'It falls, and ' if player.axes[1].gravity > 0 else 'As for its controls, '}{_listed(effects)}."
    sought = [
        kind
        for number, kind in enumerate(policy.kinds)
        if number in policy.tactics.sought
        or (kind.outcomes.points > 0 and 2 * kind.outcomes.losses < kind.outcomes.contacts)
    ]
    if player.bounce:
        platforms = (kind for number, kind in enumerate(policy.kinds) if number in player.bounce.kinds)
        yield f"It falls, and lands on {_things(platforms, step)} to bounce higher."
    if sought:
        yield f"It goes for {_things(sought, step)}."
    deadly = [
        kind
        for kind in policy.kinds
        if 2 * kind.outcomes.losses > kind.outcomes.contacts and kind not in sought
    ]
    if policy.tactics.meets != "rewarding":
        has_exceptions = deadly and policy.tactics.meets == "harmless"
        yield f"It meets whatever comes{f', but for {_things(deadly, step)}' if has_exceptions else ''}."
        return
    known = f"{_things(deadly, step)}, and of " if deadly else ""
    yield f"It plans a path that keeps clear of {known}anything that it has not touched unharmed."


def _effects(axis: AxisSpec, backward: str, forward: str) -> Iterator[str]:
    if axis.pointing:
        yield f"the pointer moves it {backward} and {forward}"
        return
    moves = axis.pushes | {name: kick.speed + kick.leap for name, kick in axis.kicks.items()}
    for name, move in moves.items():
        yield f"{name} {'sends' if name in axis.kicks else 'moves'} it {forward if move > 0 else backward}"


def _things(kinds: Iterable[ObjectKind], step: int) -> str:
    commonest = sorted(kinds, key=lambda kind: -kind.outcomes.contacts)[:_MOST_KINDS]
    return _listed(f"the {_look(kind.look, step)}" for kind in commonest)


def _look(look: Look, step: int) -> str:
    width, height = (round(side * step) for side in look.size)
    return f"{_colour(look.colour)} thing of {width}x{height} pixels"


def _board(lattice: Lattice) -> str:
    return f"a board of {lattice.columns}x{lattice.rows} cells"


def _colour(colour: Colour) -> str:
    return min(_COLOURS, key=lambda name: math.dist(_COLOURS[name], colour))


def _listed(parts: Iterable[str]) -> str:
    words = list(parts)
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
