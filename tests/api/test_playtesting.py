"""`play` and `replay` as checks in a game's own tests."""

from pathlib import Path

import av
import pytest

import screenbot
from screenbot.store.genomes import write_genome
from tests.support import BREEZE, breeze_genome, copy_of_breeze, json_lines

STEPPED = ("--stage", "stepped", "--seconds", 3)


def test_an_episodes_seed_plays_that_game_again(cli, in_memory):
    games = json_lines(cli("play", BREEZE, "--genome", "random", *STEPPED, "--episodes", 3, "--json").stdout)
    assert len({each["score"] for each in games}) > 1
    for game in games:
        [again] = screenbot.play(BREEZE, genome="random", stage="stepped", seconds=3, seed=game["seed"])
        assert (again.score, again.seed) == (game["score"], game["seed"])


@pytest.mark.parametrize(("goal", "bar", "status"), [(1, 2.5, 0), (1, 3.5, 1), (-1, 2.5, 1), (-1, 3.5, 0)])
def test_fail_under_compares_the_median_in_the_games_own_direction(cli, in_memory, goal, bar, status):
    table = copy_of_breeze() / "game.toml"
    table.write_text(table.read_text().replace("[training]", f"[training]\nfitness = {{ score = {goal} }}"))
    write_genome(Path("steady.json"), breeze_genome())
    assert (
        cli("play", "breeze", "--genome", "steady.json", *STEPPED, "--fail-under", bar).returncode == status
    )


@pytest.mark.browser
def test_errors_are_reported_and_one_that_stops_the_game_fails():
    page = copy_of_breeze() / "game.html"
    script = """<script>
        setTimeout(() => { throw new Error("no adverts"); });
        addEventListener("keydown", ({ key }) => key === "ArrowRight" && setTimeout(() => {
            window.requestAnimationFrame = () => { throw new TypeError("block is null"); };
        }, 200));
    </script>"""
    page.write_text(page.read_text() + script)
    [harmless] = screenbot.play("breeze", keys="L100l100", stage="stepped", seconds=1)
    assert harmless.errors == ("Error: no adverts",)
    with pytest.raises(
        screenbot.NotFoundError, match="has stopped, as its script failed with TypeError: block is"
    ):
        screenbot.play("breeze", keys="R40rL100l", stage="stepped", seconds=3)


def test_a_replay_is_checked_against_its_recording(cli, in_memory):
    write_genome(Path("steady.json"), breeze_genome())
    write_genome(Path("other.json"), breeze_genome(bias=0.5))
    screenbot.play(BREEZE, genome="steady.json", stage="stepped", seconds=2, record="recorded")
    assert [each.matches for each in screenbot.replay("recorded")] == [True]
    assert cli("replay", "recorded", "--check").returncode == 0
    assert cli("replay", "recorded", "--genome", "other.json").returncode == 0
    done = cli("replay", "recorded", "--check", "--genome", "other.json")
    assert (done.returncode, done.stderr) == (
        1,
        "Error: The replay differs from the recording in episode 1.\n",
    )


def test_a_film_follows_its_extension_and_may_leave_the_overlays_out(cli, in_memory):
    write_genome(Path("steady.json"), breeze_genome())
    screenbot.play(BREEZE, genome="steady.json", stage="stepped", seconds=1, record="recorded")
    for _ in range(2):
        assert cli("replay", "recorded", "--gif", "play.mp4").returncode == 0
    with av.open("play.mp4") as film:
        frames = list(film.decode(video=0))
        assert (film.streams.video[0].codec_context.name, frames[0].width) == ("h264", 240)
        assert frames[-1].time == pytest.approx(1, abs=0.15)
    cli("replay", "recorded", "--film", "with.gif")
    cli("replay", "recorded", "--film", "without.gif", "--no-overlays")
    assert Path("with.gif").read_bytes() != Path("without.gif").read_bytes()
    assert cli("replay", "recorded", "--film", "play.avi").returncode == 2
