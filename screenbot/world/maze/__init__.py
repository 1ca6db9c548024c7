"""Mazes: corridors with pellets in them, a player and enemies."""
