"""Runs a game in real time, on a display."""
