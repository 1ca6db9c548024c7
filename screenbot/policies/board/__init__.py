"""Policies that play on a board, by valuing the board after each move."""
