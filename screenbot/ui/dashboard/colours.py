"""The dashboard's colours."""

from textual.theme import Theme

BLUE, ORANGE, GREEN, RED, YELLOW = "#6cb0ff", "#ffa657", "#4cd694", "#ff7b72", "#e9c46a"
GREY, DIM, DARK = "#9aa3b2", "#474f5e", "#2b313c"

THEME = Theme(
    name="screenbot",
    primary=BLUE,
    accent=ORANGE,
    success=GREEN,
    warning=YELLOW,
    error=RED,
    foreground="#e2e6ec",
    background="#12151b",
    surface="#12151b",
    panel=DARK,
    variables={"quiet": GREY, "block-cursor-background": "#2f5d94", "footer-background": DARK},
)
LEVEL_COLOURS = {"info": "", "warning": YELLOW, "error": RED}
