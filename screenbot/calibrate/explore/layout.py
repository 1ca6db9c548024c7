"""Tells from a page's elements where its game may lie, and where exploring may click."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from screenbot.calibrate import boxes
from screenbot.calibrate.frame_log import Rectangle
from screenbot.spec.geometry import holds
from screenbot.spec.inputs import Pixel
from screenbot.stages.browser.elements import Element

_STARTING = (
    r"(let'?s |(click|tap|press) (here )?to )?"
    r"(start|play|begin|restart|replay|retry|try|go|new|continue|resume|ok|easy|normal|jouer|jugar|spielen|开始)"
    r"( (the |a |new )*(game|again|now|over|playing))?"
)
# A control's whole text must match, so that "Continue for $0.99" does not. One may do two jobs in turn.
STARTS_A_GAME = re.compile(
    rf"\W*{_STARTING}(( ?[/|&] ?| or )({_STARTING}|(pause|stop|reset)( game)?))?\W*", re.IGNORECASE
)
HARMFUL = re.compile(
    r"[$€£¥₹]|\b(buy|pay|purchase|shop|store|order|checkout|premium|subscribe|donate|delete|erase|wipe|remove"
    r"|submit|post|send|share|tweet|report|rate|vote|sign|log ?(in|out)|register|install|download|watch)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]{3}")
_MARGIN = 3
# A smaller canvas or frame is more likely a preview or an advertisement than the game.
_LEAST_CANVAS_SHARE, _LEAST_FRAME_SHARE = 0.04, 0.15


@dataclass(frozen=True)
class Layout:
    """The boxes of a page's visible elements, in the window."""

    canvases: list[Rectangle]
    frames: list[Rectangle]
    buttons: list[Rectangle]
    boxes: list[Rectangle]
    """Every other large element."""
    surface: Rectangle | None
    """The canvas or frame that seems to be the game. A game of plain elements has none."""
    starters: list[Rectangle]
    """The buttons that say no more than that they start a game."""
    forbidden: list[Rectangle]
    """The links, the forms, and the buttons that are not the game's."""

    def may_click(self, point: Pixel) -> bool:
        """Return whether a point is part of the game. Beside a canvas, only a button that starts it is."""
        if any(holds(_grown(box), point) for box in self.forbidden):
            return False
        return not self.surface or any(holds(box, point) for box in (self.surface, *self.starters))

    def may_play_at(self, point: Pixel) -> bool:
        """Return whether a point is part of the game, and none of its small buttons."""
        on_button = any(holds(box, point) for box in self.buttons if box not in self.boxes)
        return self.may_click(point) and not on_button


def read_layout(elements: Sequence[Element], window: Rectangle) -> Layout:
    shown = [(each, box) for each in elements if boxes.area(box := boxes.common(each.box, window))]

    def of_kind(*kinds: str) -> list[Rectangle]:
        return [box for each, box in shown if each.kind in kinds]

    surface = _surface(of_kind("canvas"), of_kind("frame"), window)
    starters, forbidden = [], of_kind("link", "form")
    for each, box in shown:
        if each.kind != "button":
            continue
        is_on_game = surface is not None and holds(surface, boxes.centre(box))
        # A whole board may be one thing to click, and what it says is then no label.
        is_labelled = bool(_WORD.search(each.words)) and min(box[2:]) < window[3] / 3
        if STARTS_A_GAME.fullmatch(each.words):
            starters.append(box)
        elif is_labelled and (HARMFUL.search(each.words) or each.is_in_banner or not is_on_game):
            forbidden.append(box)
    large_buttons = [box for box in of_kind("button") if min(box[2:]) >= 100]
    others = [*of_kind("box"), *large_buttons]
    return Layout(
        of_kind("canvas"), of_kind("frame"), of_kind("button"), others, surface, starters, forbidden
    )


def _surface(canvases: list[Rectangle], frames: list[Rectangle], window: Rectangle) -> Rectangle | None:
    """Return the largest canvas, or else the innermost of the largest frames."""
    frames = [box for box in frames if boxes.area(box) >= _LEAST_FRAME_SHARE * boxes.area(window)]
    canvases = [box for box in canvases if boxes.area(box) >= _LEAST_CANVAS_SHARE * boxes.area(window)]
    if not (largest := max([*canvases, *frames], key=boxes.area, default=None)):
        return None

    def inside(listed: list[Rectangle]) -> list[Rectangle]:
        return [box for box in listed if holds(largest, boxes.centre(box))]

    return max(inside(canvases), key=boxes.area, default=None) or min(inside(frames), key=boxes.area)


def _grown(box: Rectangle) -> Rectangle:
    left, top, width, height = box
    return left - _MARGIN, top - _MARGIN, width + 2 * _MARGIN, height + 2 * _MARGIN
