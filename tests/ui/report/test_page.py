"""`screenbot report`, read in a real browser."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from screenbot.learning.review import Reviewer, with_play
from screenbot.spec.errors import BadInputError
from screenbot.spec.policies import KeySequenceSpec
from screenbot.stages.browser.find import find_browser
from screenbot.store.genomes import write_genome
from screenbot.store.plays import Play, note_play
from screenbot.ui.commands.report import report
from screenbot.ui.report.page import render
from tests.made_up import MARKUP, add_generation, episode, install_breeze, made_up_run
from tests.support import breeze_genome


@pytest.mark.browser
def test_the_page_holds_all_its_parts_and_names_stay_text(cli):
    install_breeze()
    run = made_up_run(MARKUP, fitness_function=MARKUP)
    write_genome(run.champion_file(1), breeze_genome(bias=5))
    for score in (7, 9):
        note_play(run.champion_path(), Play(stage="virtual", limit=3, episode=episode(score)))
    written = json.loads(cli("report", "latest", "--csv=games.csv", "--json").stdout)
    assert len(Path(written["csv"]).read_text().splitlines()) == 8

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=find_browser()).new_page()
        page.set_default_timeout(120_000)
        requests, complaints, address = [], [], Path(written["report"]).absolute().as_uri()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(address)
        assert (len(requests), complaints) == (1, [])
        assert MARKUP in page.title()
        assert MARKUP in page.inner_text("#fitness code")
        assert "best candidate" in page.text_content("#fitness svg")
        assert all(name in page.text_content("#champion svg") for name in ("block.x", "left", "right"))
        by_chance, own = page.locator("#film .halves span").all_inner_texts()
        assert ("Random input" in by_chance, "cut off after 3.0 s" in own) == (True, True)
        page.set_viewport_size({"width": 1280, "height": 800})
        assert page.inner_text("#verdict") == "It is not clear yet that it has learned the game."
        assert page.evaluate("document.querySelector('#film').getBoundingClientRect().bottom") <= 800
        assert "It sees block.x." in page.inner_text("#attention")
        assert "The film is another game" in page.inner_text("#ending")
        assert page.locator("#ending img").count() == 7
        assert page.evaluate("[...document.images].every(image => image.naturalWidth >= 240)")
        *champion, chance = (row.split("\t") for row in page.locator("#scores tr").all_inner_texts()[1:])
        assert champion == [
            ["stepped, 3 s limit", "1", "0", "0", "20", "20", "20"],
            ["live, 3 s limit", "2", "0", "0", "7", "8", "9"],
        ]
        assert chance[0] == "random input, stepped, 3 s limit"
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    good = Path(written["report"]).read_bytes()
    assert cli("report", "latest", "--source", "missing.html").returncode == 1
    assert Path(written["report"]).read_bytes() == good


def test_the_scores_are_the_reigning_champions_trials_and_a_stepped_game_counts_once():
    run = made_up_run()
    add_generation(run, crowned=False)
    note_play(run.champion_file(1), Play(stage="virtual", limit=3, episode=episode(4)))
    for _ in range(2):
        note_play(run.champion_file(2), Play(stage="stepped", limit=3, episode=episode(5)))
    assert [game.episode.score for game in Reviewer(run).review().games] == [20, 30, 5]


def test_without_its_game_a_report_says_why_it_has_no_pictures():
    run = made_up_run()
    blind = {"observation": None, "sensors": (), "controller": KeySequenceSpec(keys="L+l")}
    write_genome(run.champion_path(), breeze_genome().model_copy(update=blind))
    page = render(with_play(Reviewer(run).review(), None, {}, videos=True))
    assert "There is no game &#39;breeze&#39;" in page
    assert "L+l" in page


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("run.json", "", "empty"),
        ("checkpoint.json", '{"format": "screenbot-checkpoint", "version": 2}', "newer"),
        ("generations/000001.json", '{"format"', "cut short"),
        ("champions/000002.json", "[" * 100_000, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_a_spoiled_file_is_named_and_nothing_is_written(file, text, words):
    run = made_up_run()
    (run.folder / file).write_text(text)
    with pytest.raises(BadInputError, match=f"{re.escape(str(Path(file)))}: .*{words}"):
        report(folder=run.folder, csv=Path("games.csv"))
    assert not [*Path().rglob("*.csv"), *Path().rglob("*.html")]


def test_a_run_with_no_generation_has_no_report():
    with pytest.raises(BadInputError, match="no finished generation"):
        report(folder=made_up_run(generations=0).folder)


@pytest.mark.parametrize("flag", ["out", "csv"])
def test_a_slip_does_not_replace_the_checkpoint(flag):
    run = made_up_run()
    with pytest.raises(BadInputError, match="Choose another name"):
        report(folder=run.folder, **{flag: run.folder / "checkpoint.json"})
    assert run.checkpoint()
