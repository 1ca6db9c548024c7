import json
from pathlib import Path

import pytest

import screenbot
from screenbot.api.compare import compare
from screenbot.store.games import load_game
from screenbot.store.genomes import find_genome


@pytest.fixture
def idle():
    """A genome that presses nothing."""
    genome = json.loads(find_genome("champion", load_game("lander")).read_text())
    for node in genome["controller"]["nodes"]:
        node.update(bias=-1, weights=[0] * len(node["weights"]))
    Path("idle.json").write_text(json.dumps(genome))
    return "idle.json"


@pytest.mark.browser
def test_genomes_are_ranked_on_the_games_that_play_gives(idle):
    standings = compare("lander-random", [idle, "champion", idle], {}, episodes=1, seed=4, workers=1)
    assert [(each.rank, each.genome, each.won) for each in standings] == [
        (1, "champion", 1),
        (2, idle, 0),
        (2, idle, 0),
    ]
    (played,) = screenbot.play("lander-random", stage="stepped", seed=4, fitness="score=2")
    assert (standings[0].measures, 2 * standings[0].score) == (played.measures, played.fitness)


@pytest.mark.browser
def test_the_fitness_decides_the_ranks(idle, cli):
    done = cli(
        "compare", "lander", "champion", idle, "--fitness=fuel", "--episodes=1", "--workers=1", "--json"
    )
    best, second = map(json.loads, done.stdout.splitlines())
    assert (best["genome"], best["fitness"], second["genome"]) == (idle, 1, "champion")


def test_a_genome_of_another_game_is_refused():
    with pytest.raises(screenbot.BadInputError, match="it is for the game dino"):
        compare("lander", ["champion", find_genome("champion", load_game("dino"))], {})
