"""A live game that a click would start is given the focus without one."""

from pathlib import Path

import pytest

from screenbot.spec.inputs import InputState
from screenbot.spec.launch import Launch
from screenbot.spec.page import PageSpec
from screenbot.stages.live.launchers import live_stage
from tests.support import eventually

PAGE = """<body style="margin:0" onmousedown="heard.push('click')"><script>heard = []</script>
<canvas tabindex=0 width=400 height=300 onkeydown="heard.push(event.code)"></canvas>"""


@pytest.mark.parametrize("name", ["virtual", "window"])
def test_the_game_hears_keys_and_no_click(desktop, name):
    Path("game.html").write_text(PAGE)
    launch = Launch(stage=name, source="game.html", muted=True)
    with live_stage(PageSpec.whole_window("game", (400, 300)), launch) as stage:
        stage.step(InputState.holding("w"), 0, ())
        heard = eventually(lambda: stage._tab.browser.devtools.evaluate("heard"))
        assert set(heard) == {"KeyW"}
