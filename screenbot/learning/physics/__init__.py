"""Fit a game's physics for the Flappy planner."""
