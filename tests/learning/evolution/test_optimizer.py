"""The contract of the optimizers that evolve networks."""

import json
import random

import neat
import numpy as np
import pytest

from screenbot.learning.evolution import neat as neat_genomes
from screenbot.learning.evolution.optimizer import OptimizerConfig
from screenbot.learning.learners import OPTIMIZERS
from screenbot.policies.network import NetworkPolicy, evaluate
from screenbot.spec.network import Input, NetworkSpec
from screenbot.spec.protocols import Observation
from screenbot.spec.training import Training

INPUTS = tuple(Input(value=f"sensor.{name}", range=(-1, 1), missing=0) for name in "ab")
POINTS = np.random.default_rng(0).uniform(-1, 1, (20, 2)).tolist()
each_learner = pytest.mark.parametrize("name", ["cma", "ga", "neat"])


def make(name, seed=1, parent=None, actions=("go",), aims=False, **settings):
    training = Training.model_validate({"learner": name, "population": 20, **settings})
    return OPTIMIZERS[name](OptimizerConfig(INPUTS, actions, training, seed, parent, aims))


def fitness(network):
    return -float(
        np.mean([(evaluate(network, point)[0] - 0.5 * (point[0] - point[1])) ** 2 for point in POINTS])
    )


def advance(learner, generations):
    for _ in range(generations):
        learner.tell([fitness(each) for each in learner.ask()])
    return learner


def test_cma_starts_round_the_leanings():
    first = make("cma", network={"leanings": {"go": {"sensor.b": -20}}}).ask()
    assert np.mean([each.nodes[0].weights for each in first], axis=0) == pytest.approx([0, -20], abs=1)


@each_learner
def test_it_learns(name):
    first = np.median([fitness(each) for each in make(name).ask()])
    assert max(map(fitness, advance(make(name), 30).ask())) > first / 20


@each_learner
def test_its_state_as_json_resumes_it_exactly(name):
    resumed = make(name)
    resumed.restore(json.loads(json.dumps(advance(make(name), 7).state())))
    assert advance(resumed, 8).ask() == advance(make(name), 15).ask()


@each_learner
def test_only_its_seed_decides_what_it_proposes(name):
    random.seed(1)
    before, first = random.getstate(), advance(make(name), 3).ask()
    assert random.getstate() == before
    random.seed(2)
    assert advance(make(name), 3).ask() == first != advance(make(name, seed=2), 3).ask()


@each_learner
@pytest.mark.parametrize("source", ["ga", "neat"])
def test_it_goes_on_from_any_network_which_is_its_first_candidate(name, source):
    parent = advance(make(source, network={"hidden": [3]}, neat={"node_add_prob": 0.9}), 4).ask()[-1]
    child = make(name, parent=parent)
    assert fitness(child.ask()[0]) == pytest.approx(fitness(parent))
    assert len(advance(child, 3).ask()) == 20


@each_learner
def test_it_outlasts_generations_that_all_score_the_same(name):
    learner = make(name, population=4, neat={"compatibility_threshold": 0.1, "max_stagnation": 2})
    for _ in range(40):
        candidates = learner.ask()
        learner.tell([1.0] * len(candidates))
    assert all(NetworkSpec.model_validate(each.model_dump()) for each in candidates)


def test_a_neat_genome_gives_the_outputs_that_neat_python_gives():
    learner = advance(
        make("neat", neat={"node_add_prob": 0.5, "conn_delete_prob": 0, "node_delete_prob": 0}), 10
    )
    for genome in learner._population.population.values():
        theirs = neat.nn.FeedForwardNetwork.create(genome, learner._config)
        ours = neat_genomes.to_network(genome, learner._config, "each")
        assert evaluate(ours, POINTS[0]) == pytest.approx(theirs.activate(POINTS[0]))


def test_neats_state_does_not_grow_with_the_generations():
    learner = make("neat", neat={"node_add_prob": 0, "conn_add_prob": 0, "conn_delete_prob": 0})
    early, late = (len(json.dumps(advance(learner, count).state())) for count in (10, 100))
    assert late < 1.3 * early


@each_learner
@pytest.mark.parametrize("actions", [("go",), ()])
def test_it_learns_to_aim(name, actions):
    def miss(network):
        """Return the mean distance in pixels from the pointer to a target that the inputs locate."""
        assert network.incompatibility(INPUTS, actions) is None
        policy, points = NetworkPolicy(network, INPUTS, actions, (201, 101)), POINTS[:8]
        aimed = [policy.act(Observation(0, {"sensor.a": a, "sensor.b": b})).pointer for a, b in points]
        return np.linalg.norm(aimed - (np.array(points) * (60, 30) + (100, 50)), axis=1).mean()

    optimizer = make(name, actions=actions, aims=True)
    first = np.median([miss(each) for each in optimizer.ask()])
    for _ in range(40):
        optimizer.tell([-miss(each) for each in optimizer.ask()])
    assert min(map(miss, optimizer.ask())) < first / 4
