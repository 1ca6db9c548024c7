"""Pixels to phase, score, sensor values and measures."""
