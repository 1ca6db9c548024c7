import json
import math
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from screenbot.policies.network import evaluate, scaled
from screenbot.spec.errors import BadInputError
from screenbot.store.games import load_game
from screenbot.store.genomes import incompatibility, read_genome
from screenbot.store.importers import import_genomes, read_foreign

NINJA = Path(os.environ.get("SCREENBOT_SAMPLES", "samples"), "iamdinosaur", "ninja.json").absolute()
numbers = st.floats(-5, 5)


def synaptic(hidden=(2,), draw=lambda: 0.5, index=int):
    """Build a layered network in IAMDinosaur's format."""
    names = ["input", *range(len(hidden)), "output"]
    neurons, connections, below = [], [], []
    for name, size in zip(names, [3, *hidden, 1], strict=True):
        layer = range(len(neurons), len(neurons) + size)
        neurons += [{"bias": draw(), "layer": name, "squash": "LOGISTIC", "old": 0} for _ in layer]
        connections += [
            {"from": index(a), "to": index(b), "weight": draw(), "gater": None} for a in below for b in layer
        ]
        below = layer
    return {"neurons": neurons, "connections": connections}


def activated(network, inputs):
    levels = list(inputs)
    for index, neuron in list(enumerate(network["neurons"]))[3:]:
        sources = [each for each in network["connections"] if int(each["to"]) == index]
        total = neuron["bias"] + sum(each["weight"] * levels[int(each["from"])] for each in sources)
        levels.append(1 / (1 + math.exp(-total)))
    return levels[-1]


def saved(*networks, encoding="utf-8"):
    Path("bot.json").write_text(json.dumps(networks, indent=1), encoding, newline="\r\n")
    return Path("bot.json")


@given(st.data(), st.lists(st.integers(1, 4), max_size=3), st.sampled_from([int, str]))
def test_a_network_of_any_shape_gives_the_same_output(data, hidden, index):
    network = synaptic(hidden, lambda: data.draw(numbers), index)
    inputs = data.draw(st.tuples(numbers, numbers, numbers))
    [genome] = read_foreign(saved(network))
    assert evaluate(genome.controller, inputs) == pytest.approx([activated(network, inputs)], abs=1e-9)


@pytest.mark.skipif(not NINJA.exists(), reason="needs iamdinosaur/ninja.json under $SCREENBOT_SAMPLES")
def test_the_published_genomes_give_their_stored_outputs():
    genomes = read_foreign(NINJA)
    assert len(genomes) == 12
    assert evaluate(genomes[0].controller, [0.5, 0.2, 1]) == pytest.approx([0.5537097458667491], abs=1e-9)
    for genome, network in zip(genomes, json.loads(NINJA.read_text()), strict=True):
        levels = [neuron["activation"] for neuron in network["neurons"]]
        assert evaluate(genome.controller, levels[:3]) == pytest.approx(levels[-1:], abs=1e-9)


def test_an_imported_genome_fits_the_game_and_sees_the_inputs_that_it_was_trained_on():
    [genome] = read_foreign(saved(synaptic(), encoding="utf-8-sig"))
    assert incompatibility(genome, load_game("dino")) is None
    assert scaled(genome.sensors, {}) == [1, 0, 0]
    seen = {"beam.distance": 90, "beam.size": 20, "beam.speed": 4 * 180}
    assert scaled(genome.sensors, seen) == pytest.approx([0.5, 0.2, 4 - 1.5])


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("neurons", {"squash": "TANH"}, "neurons.5.squash"),
        ("neurons", {"bias": None}, "neurons.5.bias"),
        ("neurons", {"layer": "input"}, "its neurons must be 3 inputs"),
        ("connections", {"gater": 3}, "connections.7.gater"),
        ("connections", {"to": 4}, "the connection from 4 to 4"),
        ("connections", {"to": 99}, "the connection from 4 to 99"),
    ],
)
def test_a_network_that_would_play_differently_is_refused_and_nothing_is_written(part, change, message):
    odd = synaptic()
    odd[part][-1] |= change
    with pytest.raises(BadInputError, match=f"bot.json: network 2: {message}"):
        import_genomes(saved(synaptic(), odd), Path("out"))
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("[]", "holds no genome"),
        ("[1]", "network 1"),
        ('[{"neurons": [', "cut short"),
        ("[" * 100_000, "nested"),
        ("hello", "It reads IAMDinosaur's JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named(text, message):
    Path("bad.json").write_text(text)
    with pytest.raises(BadInputError, match=f"bad.json: .*{message}"):
        read_foreign(Path("bad.json"))


def test_importing_again_is_harmless_but_never_replaces_another_genome():
    first = import_genomes(saved(synaptic(), synaptic()), Path("out"))
    assert import_genomes(Path("bot.json"), Path("out")) == first
    with pytest.raises(BadInputError, match=r"bot-2\.json exists"):
        import_genomes(saved(synaptic(), synaptic([3])), Path("out"))
    assert {path: read_genome(path) for path in Path("out").iterdir()} == first


def test_the_command_prints_each_path_and_the_genomes_are_then_listed(cli):
    done = cli("genomes", "import", saved(synaptic(), synaptic()), "--out", "genomes", "--json")
    paths = [json.loads(line)["path"] for line in done.stdout.splitlines()]
    assert [Path(path).name for path in paths] == ["bot-1.json", "bot-2.json"]
    assert "bot-2" in cli("genomes", "list", "dino").stdout
