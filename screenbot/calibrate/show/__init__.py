"""Calibrates a game from a minute in which a person plays it."""
