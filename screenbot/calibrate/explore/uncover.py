"""Finds the buttons that a site puts before its game: a banner's refusal, and "Run game".

Their words only propose them. One counts if pressing it takes its banner away, or brings the game.
"""

import logging
import re
from collections.abc import Sequence

from screenbot.calibrate import boxes
from screenbot.calibrate.explore.layout import HARMFUL, Layout, read_layout
from screenbot.spec.geometry import holds
from screenbot.spec.inputs import NO_INPUT
from screenbot.stages.browser.elements import Element, is_pressable, page_elements
from screenbot.stages.stepped.stage import SteppedStage

log = logging.getLogger(__name__)

# A banner is refused if it can be, or else closed. It is accepted only if there is no other way past it.
_BANNER_ANSWERS = (
    r"reject|declin|refus|deny|disagree|necessary|essential|do not|don.t|no,? thanks|without"
    r"|ablehnen|rechaz|rifiut",
    r"^\W*$|^x$|close|dismiss|continue|got it|^ok|understand|schließen|fermer|cerrar",
    r"accept|agree|allow|consent|akzeptieren|zustimmen|acept|accett",
)
_RUNS_A_GAME = re.compile(
    r"\W*((click|tap) (here )?to )?(run|play|load|launch|start|jouer|jugar|spielen)"
    r"( (the |this )?(game|now|for free|in browser))*\W*|[▶►⏵]\W*",
    re.IGNORECASE,
)
_MOST_TRIES = 8
_SHOW_SECONDS = 2


def uncover_game(stage: SteppedStage) -> tuple[str, ...]:
    """Have the stage press what uncovers the game after each load, and return those buttons' words."""
    pressed: tuple[str, ...] = ()
    tried: set[str] = set()
    elements = _settled_elements(stage)
    while len(tried) < _MOST_TRIES:
        if not (
            button := next((each for each in _proposals(stage, elements) if each.words not in tried), None)
        ):
            break
        tried.add(button.words)
        stage.uncover((*pressed, button.words))
        after = _settled_elements(stage)
        if _has_uncovered(stage, button, elements, after):
            log.info('Pressed "%s", which uncovers the game.', button.words)
            pressed, elements = (*pressed, button.words), after
        else:
            log.debug('Pressed "%s", which uncovers nothing.', button.words)
            stage.uncover(pressed)
            elements = _settled_elements(stage)
    return pressed


def _settled_elements(stage: SteppedStage) -> list[Element]:
    stage.step(NO_INPUT, _SHOW_SECONDS, ())
    return page_elements(stage.devtools)


def _proposals(stage: SteppedStage, elements: Sequence[Element]) -> list[Element]:
    buttons = [each for each in elements if each.kind == "button" and not HARMFUL.search(each.words)]
    controls = [each for each in buttons if each.words and is_pressable(stage.devtools, each)]
    in_banner = [each for each in controls if each.is_in_banner]
    answers = [each for words in _BANNER_ANSWERS for each in in_banner if re.search(words, each.words, re.I)]
    layout = _layout(stage, elements)
    # Where a canvas shows already, such a button is the game's own.
    is_hidden = layout.surface not in layout.canvases
    runners = [each for each in controls if is_hidden and _RUNS_A_GAME.fullmatch(each.words)]
    return [*answers, *sorted(runners, key=lambda each: -boxes.area(each.box))]


def _has_uncovered(
    stage: SteppedStage, button: Element, before: Sequence[Element], after: Sequence[Element]
) -> bool:
    if button.is_in_banner:
        return not any(each.words == button.words and each.is_in_banner for each in after)
    old, new = _layout(stage, before), _layout(stage, after)
    if not new.surface:
        return False
    # A game's own menu may show its canvas too. That brings no frame, and is a step of the game's start.
    is_framed = any(holds(frame, boxes.centre(new.surface)) for frame in new.frames)
    has_new_frame = len(new.frames) > len(old.frames) or button.frame == stage.devtools.top_frame
    return is_framed and has_new_frame and (new.surface != old.surface or new.canvases != old.canvases)


def _layout(stage: SteppedStage, elements: Sequence[Element]) -> Layout:
    return read_layout(elements, (0, 0, *stage.view.size))
