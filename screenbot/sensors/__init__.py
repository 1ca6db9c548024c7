"""Sensors, which turn pixels into a phase, a score and named values."""
