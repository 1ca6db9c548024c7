import contextlib

import pytest

from screenbot.spec.launch import Launch
from screenbot.stages.sources import game_address
from screenbot.stages.stepped.link import Link
from screenbot.stages.stepped.opening import BrowserNeeds, start_stepped_browser
from screenbot.stages.stepped.stage import SteppedStage


@pytest.fixture(scope="module")
def link():
    with contextlib.closing(Link()) as link:
        yield link


@pytest.fixture(scope="module")
def browser(link):
    with start_stepped_browser(Launch(stage="stepped"), link, BrowserNeeds()) as browser:
        yield browser


@pytest.fixture
def open_page(browser, link):
    """Opens a page in a browser that the tests share, as starting one takes longer than any of them."""
    with contextlib.ExitStack() as stack:

        def open_(page, source=None):
            stage = SteppedStage(
                page,
                browser,
                link,
                game_address(page, Launch(stage="stepped", source=source), stack, link.origin),
            )
            stack.callback(stage.close)
            stage.find_game()
            return stage

        yield open_
