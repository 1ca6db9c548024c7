"""The training settings: those that all learners share, and those of each learner."""

from typing import Annotated, Literal

from pydantic import Field

from screenbot.spec.base import DecideSeconds, Model, Name, Share, ValueName, Weight
from screenbot.spec.network import Decoding

Positive = Annotated[float, Field(gt=0, le=1e6)]
Episodes = Annotated[int, Field(ge=1, le=1000)]


class Round(Model):
    """One round of a race."""

    share: Annotated[float, Field(gt=0, le=1)] = 1
    """The share of the population that takes part: the best so far."""
    episodes: Episodes = 1
    seconds: Positive | None = None
    """A shorter time limit for this round, so that poor candidates cost little."""


class NetworkShape(Model):
    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=256)], ...], Field(max_length=8)] = ()
    """The sizes of the hidden layers. NEAT grows its own."""
    activation: Literal["tanh", "logistic", "relu"] = "tanh"
    decoding: Decoding = "strongest"
    """How outputs become buttons: `strongest`, `each` or `band`."""
    leanings: dict[Name, dict[ValueName, Weight]] = {}
    """For each action, the weights of some inputs from which `cma` starts, in place of 0. They apply to a
    network with no hidden layer and one output for each action."""


class CmaSettings(Model):
    sigma: Positive = 1
    """The spread of the first generation's weights."""
    refine: Positive = 0.2
    """The share of that spread to use when training starts from `--genome`."""


class GaSettings(Model):
    elite: Share = 0.25
    """The share that stays unchanged, and are the parents."""
    crossover: Share = 0.5
    """The share made by crossover and mutation. The rest are made by mutation alone."""
    mutation_rate: Share = 0.2
    mutation_size: Positive = 0.5


class NeatSettings(Model):
    """The settings of NEAT, which are named as in neat-python."""

    compatibility_threshold: Positive = 3
    conn_add_prob: Share = 0.3
    conn_delete_prob: Share = 0.1
    node_add_prob: Share = 0.1
    node_delete_prob: Share = 0.05
    weight_mutate_rate: Share = 0.6
    weight_mutate_power: Positive = 0.4
    bias_mutate_rate: Share = 0.6
    bias_mutate_power: Positive = 0.4
    survival_threshold: Annotated[float, Field(gt=0, le=1)] = 0.2
    elitism: Annotated[int, Field(ge=0, le=100)] = 2
    max_stagnation: Annotated[int, Field(ge=1, le=1000)] = 15


class ImitateSettings(Model):
    actions: Annotated[tuple[Name, ...], Field(min_length=1)] | None = None
    """The actions to learn. By default all of the game's, and the recordings must show each."""
    hidden: Annotated[tuple[Annotated[int, Field(ge=1, le=256)], ...], Field(max_length=8)] = (12,)
    """The sizes of the hidden layers."""
    reaction_seconds: Annotated[float, Field(ge=0, le=5)] | None = None
    """The delay between a frame and the recorded player's response to it. By default, it is fitted."""


class KeysSettings(Model):
    """The genetic algorithm over key strings."""

    seeds: Annotated[tuple[str, ...], Field(max_length=1000)] = ()
    """Key strings to start from, in place of random ones."""
    exclusive: tuple[Annotated[tuple[Name, ...], Field(min_length=2)], ...] = ()
    """Groups of actions of which only one counts at a time: the first that is held."""
    grain_ms: Annotated[float, Field(ge=5, le=10_000)] = 1000 / 30
    """Every delay is a multiple of this. A game's frame is the best choice."""
    shortest_loop_ms: Annotated[float, Field(ge=5, le=60_000)] = 400
    """The shortest loop of a random string."""
    longest_loop_ms: Annotated[float, Field(ge=5, le=60_000)] = 1200
    """The longest loop of a random string."""
    viable_score: float | None = None
    """A string is viable if it reaches this score, and at most half of its games end as `over`."""
    founders: Annotated[int, Field(ge=1, le=1000)] = 4
    """Random strings are tried until so many are viable."""
    pool: Annotated[int, Field(ge=1, le=1000)] = 8
    """How many of the best are kept as parents."""
    retried: Annotated[int, Field(ge=0, le=1000)] = 2
    """How many of those are evaluated again in each generation, which averages out lucky results."""
    crossover: Share = 0.2
    """The share of children that have two parents."""


class QSettings(Model):
    """Learning from each step."""

    sees: Literal["picture", "observation"] = "picture"
    """What the network is given: the objects that it finds itself, or the values of `observation`."""
    choices: Annotated[tuple[tuple[Name, ...], ...], Field(max_length=64)] = ()
    """The sets of actions to choose among. By default, each action alone and in likely pairs."""
    decide_seconds: DecideSeconds | None = None
    """The time from one choice to the next. By default, `timing.decide_seconds`."""
    memory_seconds: Annotated[float, Field(gt=0, le=60)] | None = None
    """With an observation, also give the network how much it took each choice in about this many seconds."""
    prefers_rule: bool = True
    """Whether the network must value a choice higher than the base rule's by a margin."""
    rewards: Literal["logarithmic", "linear"] = "logarithmic"
    """`logarithmic` keeps a rare bonus from outweighing all other points. `linear` suits a distance."""
    hidden: Annotated[tuple[Annotated[int, Field(ge=8, le=512)], ...], Field(min_length=1, max_length=4)] = (
        96,
        64,
    )
    """The sizes of the hidden layers."""
    horizon_seconds: Annotated[float, Field(ge=0.1, le=600)] = 3
    """A reward this much later counts 1/e as much."""
    trace_decay: Share = 0.9
    """The λ of the returns."""
    loss_penalty: Annotated[float, Field(ge=0, le=100)] = 1
    """What losing the game costs, where 1 is about the reward of `horizon_seconds` of play."""
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.001
    weight_decay: Annotated[float, Field(ge=0, le=10)] = 0.1
    replay_ratio: Annotated[float, Field(gt=0, le=1000)] = 28
    """How many stored steps are learned from for each step that is played."""
    replay_steps: Annotated[int, Field(ge=1000, le=1_000_000)] = 300_000
    """How many steps are stored."""
    batches: Annotated[int, Field(ge=1, le=1000)] = 8
    """How many batches of games a generation plays, each with a newer network."""
    batch_steps: Annotated[int, Field(ge=100, le=1_000_000)] = 2500
    """About how many steps a batch has."""


class Training(Model):
    learner: Name = "cma"
    observation: Name | None = None
    """The observation that networks see. By default, the calibration's first."""
    population: Annotated[int, Field(ge=4, le=100_000)] = 24
    rounds: Annotated[tuple[Round, ...], Field(min_length=1, max_length=10)] = (
        Round(),
        Round(share=0.25, episodes=2),
    )
    trials: Episodes = 3
    """The number of new games on which a generation's winner is compared with the champion."""
    seconds: Positive = 60
    """The time limit of an episode, at first."""
    longest_seconds: Positive | None = None
    """The limit doubles, up to this, whenever the champion reaches it in every trial."""
    stall_seconds: Positive | None = None
    """End an episode whose score has not risen for this long, or for 15% of its time if that is longer."""
    lag_ms: Annotated[float, Field(ge=0, le=2000)] = 0
    """On the stepped stage, keys act up to this much later during random periods, as on a busy desktop."""
    fitness: Annotated[dict[Name, Weight], Field(min_length=1)] = {"score": 1}
    """The weight of each measure. `score`, `seconds` and `won` always exist."""
    network: NetworkShape = NetworkShape()
    imitate: ImitateSettings = ImitateSettings()
    cma: CmaSettings = CmaSettings()
    ga: GaSettings = GaSettings()
    neat: NeatSettings = NeatSettings()
    keys: KeysSettings = KeysSettings()
    q: QSettings = QSettings()
