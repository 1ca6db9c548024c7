"""`python -m screenbot`."""

from screenbot.ui.cli import main

main()
